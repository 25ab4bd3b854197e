# SPDX-License-Identifier: GPL-2.0
#
# Each C file becomes a program of the same name in O, on the selftests' library.

O ?= .
SELFTESTS := ../../selftests/amd_ibs
LIB := $(wildcard $(SELFTESTS)/lib/*.[cS])
LIB_OBJS := $(patsubst $(SELFTESTS)/lib/%,$(O)/%.o,$(LIB))
CFLAGS := -O2 -g -fno-omit-frame-pointer -Wall -D_GNU_SOURCE -pthread -MMD -MP \
	  -I$(SELFTESTS) $(KHDR_INCLUDES)

all: $(patsubst %.c,$(O)/%,$(wildcard *.c))

$(O)/%: %.c $(LIB_OBJS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIB_OBJS) -lm

$(LIB_OBJS): $(O)/%.o: $(SELFTESTS)/lib/%
	$(CC) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/*.d)
