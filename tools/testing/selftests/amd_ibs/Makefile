# SPDX-License-Identifier: GPL-2.0

CFLAGS += -O2 -g -fno-omit-frame-pointer -Wall -pthread $(KHDR_INCLUDES)
LDLIBS += -lm

TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
LOCAL_HDRS := $(wildcard *.h lib/*.h)
LIB_OBJS = $(patsubst lib/%,$(OUTPUT)/%.o,$(wildcard lib/*.[cS]))
EXTRA_CLEAN = $(LIB_OBJS) $(OUTPUT)/libibs.a

include ../lib.mk

$(TEST_GEN_PROGS): $(OUTPUT)/libibs.a

$(OUTPUT)/libibs.a: $(LIB_OBJS)
	$(call msg,AR,,$@)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(OUTPUT)/%.o: lib/% $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@
