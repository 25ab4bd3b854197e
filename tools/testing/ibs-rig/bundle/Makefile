# SPDX-License-Identifier: GPL-2.0
#
# The bundle's programs, linked statically into O so that they run anywhere.

O ?= $(CURDIR)
SELFTESTS := ../../selftests/amd_ibs
# Not those that suspend the machine, unplug CPUs, flood it with NMIs or need the model throughout.
TESTS := abi sampling context bpf exclude privacy kvm share filter frequency branch bias \
	 fastpath ring wakeup
LIBRARY := $(O)/objects/libibs.a

all:
	mkdir -p $(O)/objects $(O)/bench
	$(MAKE) -C $(SELFTESTS) OUTPUT=$(O)/objects USERLDFLAGS='-static -s' \
		$(TESTS:%=$(O)/objects/%_test)
	$(MAKE) -C ../bench O=$(O)/bench LDFLAGS='-static -s' $(O)/bench/ibs-overhead
	for program in ibs-identify ibs-facts; do \
		$(CC) -O2 -fno-omit-frame-pointer -Wall -D_GNU_SOURCE -static -s -I$(SELFTESTS) \
			$(KHDR_INCLUDES) -o $(O)/$$program $$program.c $(LIBRARY) -lm || exit; \
	done
	install $(TESTS:%=$(O)/objects/%_test) $(O)/bench/ibs-overhead $(O)
	install first-contact.sh $(O)
