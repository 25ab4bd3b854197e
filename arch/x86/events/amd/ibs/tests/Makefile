# SPDX-License-Identifier: GPL-2.0
obj-y := consumer_kunit.o cpus_kunit.o decode_kunit.o drain_kunit.o filter_kunit.o rate_kunit.o
