#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh COMMAND | --shell: boot a guest and run one shell command in it.
#
# The exit status is the command's, or 124 if TIMEOUT passed, or 125 if the
# guest died or its kernel complained. Options come from the environment: see
# Documentation/arch/x86/amd-ibs/testing.rst.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"

COMPLAINTS='(^|] )WARNING:|BUG:|kernel BUG|Oops|KASAN:|UBSAN:|Kernel panic|unchecked MSR access'
COMPLAINTS+='|NMI received for unknown reason|rcu: INFO|hard LOCKUP'

choose_machine() {
	local icount=(-icount 'shift=0,sleep=off') cpu

	[[ ${SMP:=1} =~ ^[1-9][0-9]*(,|$) ]] || die "SMP=$SMP: give a number of CPUs"
	[[ ${TIMEOUT:=600} =~ ^[0-9]+$ ]] || die "TIMEOUT=$TIMEOUT: give a number of seconds"
	cpu=$(cpu_argument "${CPU:-zen3}")
	qemu=("$PUB/qemu/qemu-system-x86_64" -L "$PUB/qemu" -nodefaults -display none -no-reboot
	      -machine 'pc,hpet=off' -cpu "$cpu" -smp "$SMP" -m "${MEM:-1G}")
	cmdline="console=ttyS0 loglevel=5 panic=-1 oops=panic nmi_watchdog=0 tsc=reliable"
	# Two steps of the boot that are slow under TCG and that no test needs.
	cmdline+=" no_timer_check initcall_blacklist=trace_eval_init"

	one_of ACCEL "${ACCEL:=icount}" icount step threads
	case $ACCEL in
	icount)		qemu+=(-accel tcg "${icount[@]}") ;;
	step)		qemu+=(-accel 'tcg,one-insn-per-tb=on' "${icount[@]}") ;;
	threads)	qemu+=(-accel 'tcg,thread=multi') ;;
	esac
	# An instruction is a nanosecond, so there is nothing to calibrate.
	[[ $ACCEL == threads ]] || cmdline+=" tsc_early_khz=1000000"
}

# export_dir TAG DIR [OPTIONS]: offer a host directory to the guest over 9p.
export_dir() {
	qemu+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:-}"
	       -device "virtio-9p-pci,fsdev=$1,mount_tag=$1,ioeventfd=off")
}

# share TAG DIR: the guest sees DIR read-only, at the same path.
share() {
	export_dir "$1" "$2" ,readonly=on
	printf '%s %s\n' "$1" "$2" >>"$ctl/mounts"
}

# Write what guest/init reads.
describe_job() {
	export_dir job "$ctl"
	export_dir out "$OUT"
	share usr /usr
	share alternatives /etc/alternatives
	share checkout "$TOP"
	share cache "$CACHE"
	[[ -z ${SHARE:-} ]] || share extra "$(realpath "$SHARE")"

	printf '%s\n' "PATH=/rig/bin:$PROGRAMS:/usr/bin:/usr/sbin:/rig/busybox" \
		"RIG_TOP=$TOP" "RIG_PUB=$PUB" "RIG_VMLINUX=$vmlinux" \
		"RIG_CPU=${CPU:-zen3}" "RIG_KERNEL=${KERNEL:-7.3}" \
		"RIG_DRIVER=${DRIVER:-ours}" "RIG_DEBUG=${DEBUG:-0}" "RIG_ACCEL=$ACCEL" >"$ctl/env"
	[[ $1 == --shell ]] || printf '%s\n' "$1" >"$ctl/command"
	touch "$ctl"/{stdout,stderr,console,monitor.out}

	# The guest's second serial port leads to QEMU's monitor.
	mkfifo "$ctl/monitor.in"
	qemu+=(-chardev "pipe,id=monitor,path=${ctl//,/,,}/monitor" -mon monitor
	       -chardev "file,id=port,path=${ctl//,/,,}/monitor.in"
	       -device 'isa-serial,chardev=port,index=1')
}

# Take the kernel from the package DEB, and add the modules that a guest needs to the initramfs.
use_package() {
	local root=$ctl/package release modules

	dpkg-deb -x "$DEB" "$root"
	vmlinux=$(compgen -G "$root/boot/vmlinuz-*") || die "DEB=$DEB has no kernel"
	release=${vmlinux##*/vmlinuz-}
	mapfile -t modules < <(tail -n+2 "$RIG/config/guest.lsmod")
	mkdir -p "$root/added/rig/modules"
	/sbin/depmod -b "$root" "$release"
	/sbin/modprobe -d "$root" -S "$release" -a --show-depends "${modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" "$root/added/rig/modules"
			echo "${module##*/}"
		done >"$root/added/rig/modules/order"
	(cat "$initramfs" && cd "$root/added" && find . | cpio --quiet -o -H newc) >"$root/initramfs"
	initramfs=$root/initramfs
}

# Boot, and pass the command's output on as it comes. Returns timeout's status.
boot() {
	local pid

	timeout --foreground -k5 "$TIMEOUT" "${qemu[@]}" -serial "file:$ctl/console" \
		</dev/null 2>"$ctl/qemu.log" &
	pid=$!
	trap 'kill $pid; exit 130' INT TERM
	tail -c+1 -f -s0.1 --pid=$pid "$ctl/stderr" >&2 &
	tail -c+1 -f -s0.1 --pid=$pid "$ctl/stdout" &
	wait $pid || qemu_status=$?
	wait
}

fail() {
	printf '%s\n' "$2" "Kernel log: $ctl/console" "QEMU command: $ctl/qemu.cmd" >&2
	exit "$1"
}

verdict() {
	local complaints

	((qemu_status != 124)) || fail 124 "The guest did not finish in $TIMEOUT seconds."
	complaints=$(grep -aE "$COMPLAINTS" "$ctl/console" | grep -avE "${ALLOW:-^$}" || true)
	[[ -z $complaints ]] || fail 125 "The kernel complained:"$'\n'"$(head -n5 <<<"$complaints")"
	[[ -s $ctl/status && $qemu_status == 0 ]] ||
		fail 125 "The guest died:"$'\n'"$(tail -qn8 "$ctl/console" "$ctl/qemu.log")"
	status=$(<"$ctl/status")
}

[[ $# == 1 && -n $1 ]] || die "Give the guest a command: make run CMD='perf list'"
[[ -z ${SHARE:-} || -d $SHARE ]] || die "SHARE=$SHARE is not a directory"
[[ -z ${DEB:-} || -f $DEB ]] || die "DEB=$DEB is not a file"
vmlinux=${VMLINUX:-$PUB/$(kernel_name)/vmlinux}
initramfs=$PUB/initramfs/initramfs
choose_machine
"$RIG/build.sh"
for file in "${qemu[0]}" "$vmlinux" "$initramfs"; do
	[[ -f $file ]] || die "$file has never been built: run without BUILD="
done

keep=${OUT:-}
mkdir -p "${OUT:-$CACHE/runs}"
OUT=$(realpath "${OUT:-$(mktemp -d "$CACHE/runs/XXXXXX")}")
ctl=$OUT/.rig
rm -rf "$ctl"
mkdir "$ctl"
[[ -z ${DEB:-} || ${DRIVER:-} == stock ]] || use_package
describe_job "$1"
read -ra extra <<<"${QEMU_ARGS:-}"
qemu+=(-kernel "$vmlinux" -initrd "$initramfs" -append "$cmdline ${APPEND:-}" "${extra[@]}")
echo "${qemu[*]@Q}" >"$ctl/qemu.cmd"

qemu_status=0
if [[ $1 == --shell ]]; then
	"${qemu[@]}" -chardev "stdio,id=console,signal=off,logfile=${ctl//,/,,}/console" \
		-serial chardev:console
else
	boot
fi
verdict
[[ -n $keep ]] || rm -rf "$OUT"
exit "$status"
