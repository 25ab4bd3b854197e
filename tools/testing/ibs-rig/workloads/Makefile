# SPDX-License-Identifier: GPL-2.0
#
# Programs for perf to look at: each C file becomes one of the same name in O.

O ?= .
CFLAGS := -O2 -g -fno-omit-frame-pointer -Wall -Wextra -Werror -D_GNU_SOURCE -pthread \
	  -I../../selftests/amd_ibs $(KHDR_INCLUDES)

all: $(patsubst %.c,$(O)/%,$(wildcard *.c))

$(O)/%: %.c
	$(CC) $(CFLAGS) -MMD -MP -o $@ $<

-include $(wildcard $(O)/*.d)
