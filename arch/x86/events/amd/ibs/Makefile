# SPDX-License-Identifier: GPL-2.0
obj-y := attr.o branch.o cpus.o debugfs.o decode.o deliver.o event.o filter.o \
	 forward.o init.o lvt.o nmi.o output.o pmu.o rate.o sampler.o share.o \
	 sysfs.o watchdog.o

obj-$(CONFIG_PERF_EVENTS_AMD_IBS_KUNIT_TEST) += tests/
