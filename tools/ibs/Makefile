# SPDX-License-Identifier: GPL-2.0
#
# make [O=dir]			build ibs-report
# make install			[PREFIX=/usr/local DESTDIR=]
# make check			test it on made-up recordings; needs perf and jq, but no IBS
# make bench			time it against perf report [SAMPLES='1000000 10000000']

PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

# As elsewhere in tools/, a relative O starts where make was called.
OUT := $(if $(O),$(if $(filter /%,$(O)),,$(PWD)/)$(O),.)
DRIVER := ../../arch/x86/events/amd/ibs

# perf_dlfilter.h comes from the kernel tree around us, or else from perf's
# package. Of the tree's uapi headers only amd_ibs.h is wanted, so they go last.
FLAGS := -std=gnu2x -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	 -D_GNU_SOURCE -I../perf/include -idirafter ../../include/uapi $(CPPFLAGS) $(CFLAGS)
HEADERS := $(wildcard *.h) $(DRIVER)/cpus.h $(DRIVER)/record.h ../../include/uapi/linux/amd_ibs.h
COMMON := quote.c util.c
FILTER := dict.c dlfilter.c $(COMMON)
PROGRAM := decode.c export.c input.c main.c oprofile.c perf.c report.c table.c text.c views.c \
	   $(COMMON) $(DRIVER)/cpus.c

.PHONY: all install check bench clean
.DELETE_ON_ERROR:

all: $(OUT)/ibs-report

$(OUT)/ibs-report.so: $(FILTER) $(HEADERS) Makefile | $(OUT)
	@$(CC) $(FLAGS) -E -include perf/perf_dlfilter.h -xc /dev/null >/dev/null || { \
		echo "perf/perf_dlfilter.h comes with perf: install linux-perf (Debian) or perf" >&2; \
		exit 1; }
	$(CC) $(FLAGS) -fPIC -fvisibility=hidden $(LDFLAGS) -shared -o $@ $(FILTER)

$(OUT)/ibs-report: $(PROGRAM) $(HEADERS) $(OUT)/ibs-report.so
	$(CC) $(FLAGS) -DDLFILTER='"$@.so"' $(LDFLAGS) -o $@ $(PROGRAM)

$(OUT)/ibs-synth: tests/synth.c $(HEADERS) | $(OUT)
	$(CC) $(FLAGS) $(LDFLAGS) -o $@ $<

$(OUT):
	mkdir -p $@

install: all
	install -D -m 755 $(OUT)/ibs-report "$(DESTDIR)$(PREFIX)/bin/ibs-report"
	install -D -m 644 ibs-report.1 "$(DESTDIR)$(PREFIX)/share/man/man1/ibs-report.1"

check bench: all $(OUT)/ibs-synth
	@PATH="$$(realpath $(OUT)):$$PATH" tests/$@.sh

clean:
	rm -f $(addprefix $(OUT)/,ibs-report ibs-report.so ibs-synth)
