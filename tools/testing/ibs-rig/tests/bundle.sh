#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The bundle builds, runs on both drivers, and explains a machine without IBS.

# shellcheck source=tools/testing/ibs-rig/tests/tap.sh
. "$(dirname "$0")/tap.sh"

BUNDLE=$PWD/amd-ibs-bundle

# contact [TEST...]: run the bundle in a guest, and leave its report in ./out.
contact() {
	SHARE=$BUNDLE OUT=out "$RIG_RUN" "cd /out && $BUNDLE/first-contact.sh $*"
}

reported() {
	grep -E "$1" out/amd-ibs-report.txt
}

test_our_driver() {
	CPU=zen4 contact bpf
	reported 'Capabilities: +0xbff'
	reported '^pass bpf\.'
	reported '^2 passed, 0 failed'
	reported '^raw +[0-9]+'
	# The model's NMI comes 4 to 64 instructions late, and its cycles stop in a halt.
	reported 'to its NMI.*least [45], .*most 6[0-5],'
	reported ' 1[0-9]{3} busy, [0-9]{1,2} idle'
}

test_stock_driver() {
	CPU=zen6 DRIVER=stock KERNEL=7.3 contact abi
	reported 'Driver: +stock'
	reported '^pass abi\.'
	reported '^FAIL abi\.global\.aliases'
	reported 'DcLinAd not zero.*: [1-9]'
	reported 'Least fetch latency'
}

test_no_ibs_and_why() {
	CPU=noibs fails 1 'virtual machine' contact
	CPU=zen1-off fails 1 'firmware has switched it off' contact
	CPU=skylake fails 1 'does not support it' contact
}

set -e
O=$PWD "$RIG_TOP/tools/testing/ibs-rig/bundle/build.sh" >&2
tar -xf amd-ibs-bundle.tar.gz
run_tests
