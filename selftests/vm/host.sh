#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run a shell command on a KVM host: the test VM with an AMD CPU and Debian's
# kernel. There, "guest COMMAND" is run.sh on that kernel's KVM. It boots $KERNEL,
# and takes CPUS and APPEND.
# Usage: [KVER=] [KERNEL=patched|stock] [TIMEOUT=seconds] host.sh [COMMAND]
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/../../tools/scripts/common.sh"

export KVER
RUN=$ROOT/selftests/vm/run.sh
modules=$(KVER=$DEFAULT_KVER "$ROOT/tools/scripts/source.sh" --binary)/kvm-modules
# Looking these up in the VM would be slow, and the cache is read-only there.
emulator=$("$ROOT/selftests/vm/qemu.sh")
kernel=$("$ROOT/tools/scripts/artifact.sh" "${KERNEL:-patched}-kernel")
perf=$("$ROOT/tools/scripts/artifact.sh" patched-perf)

# retry STATUS TIMES COMMAND...: run it again while it exits with that status.
retry() {
	local status attempt

	for ((attempt = 1; ; attempt++)); do
		status=0
		"${@:3}" || status=$?
		((status == $1 && attempt < $2)) || return $status
		echo "the emulator has failed; starting the VM again" >&2
	done
}

# The emulated XSAVE area confuses a nested kernel, and a console costs many exits.
# On the emulated SVM, a guest with two CPUs now and then stops early in its boot.
guest() {
	ACCEL=kvm MEMORY=256M APPEND="noxsave quiet ${APPEND:-}" retry 125 6 "$RUN" "$@"
}

load_kvm() {
	local module

	for module in "$1"/*; do
		/sbin/insmod "$module" || exit
	done
}

write_script() {
	printf 'export RUN=%q BUILD=%q KERNEL=%q EMULATOR=%q PERF=%q\n' \
		"$RUN" "${BUILD:-$ROOT/build}" "$kernel" "$emulator" "$perf"
	declare -f retry guest load_kvm
	printf 'export -f retry guest; load_kvm %q\n' "$modules"
	echo "${*:-PS1='host:\w\$ ' exec bash --norc}"
}

[ $# -gt 0 ] || export INTERACTIVE=1
# More rarely the emulated SVM takes the host down too, with no word from its kernel.
# As on hardware, the host's sched_clock() is native.
KVER=$DEFAULT_KVER KSRC='' KERNEL=debian ACCEL=tcg APPEND='' CPUS=2 CPU=amd CLOCK=native \
	PERF=$perf retry 113 $(($# ? 4 : 1)) "$RUN" "$(write_script "$@")" || exit
