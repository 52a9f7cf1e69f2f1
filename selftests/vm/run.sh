#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run a shell command in the test VM, in the current directory, and pass on its
# output and exit status. Without a command, give a shell.
# Usage: [KVER=] [KSRC=] [CLOCK=paravirt|native|unstable] [APPEND=]
#        [KERNEL=patched|stock|disabled|PATH] [TIMEOUT=seconds] run.sh [COMMAND]
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/../../tools/scripts/common.sh"

command=$*
: "${CLOCK:=paravirt}" "${KERNEL:=patched}" "${TIMEOUT:=600}"
: "${BUILD:=$ROOT/build}" "${CORPUS:=$ROOT/../shared/traces}"
[[ $CLOCK =~ ^(paravirt|native|unstable)$ ]] ||
	die "CLOCK is paravirt, native or unstable, not '$CLOCK'"
[ "$(uname -m)" = x86_64 ] || die "the VM runs the host's programs, so the host must be x86-64"

export KVER
kernel=$KERNEL
[[ $KERNEL == */* ]] || kernel=$("$ROOT/tools/scripts/artifact.sh" "$KERNEL-kernel")
perf=$("$ROOT/tools/scripts/artifact.sh" patched-perf)
init=$("$ROOT/tools/scripts/artifact.sh" vm-init)

job=$(mktemp -d)
trap 'rm -rf "$job"' EXIT

# share TAG DIR [OPTIONS]
share() {
	qemu+=(-virtfs "local,id=$1,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:-}")
}

# The writable directories, and those that the guest's /tmp would hide.
list_shares() {
	local dir last=

	{
		realpath -qe "$ROOT" "$BUILD" "$PWD" | grep -vxE '/|/tmp' || true
		realpath -qe "$CACHE" "$CORPUS" | grep ^/tmp/ || true
	} | sort -u | while read -r dir; do
		[[ -z $last || $dir != "$last"/* ]] || continue
		last=$dir
		echo "$dir"
	done
}

write_script() {
	printf 'export PATH=%q HOME=/tmp TERM=%q\n' \
		"${perf%/*}:$BUILD:$BUILD/tests/programs:$PATH" "${TERM:-dumb}"
	printf 'cd %q || exit\n' "$(pwd -P)"
	echo "${command:-PS1='vm:\w\$ ' exec bash --norc}"
}

# /dev/kvm can exist and yet hang every guest, and perf wants an Intel CPU.
if [[ -w /dev/kvm && ${ACCEL:-kvm} == kvm ]] && grep -qw vmx /proc/cpuinfo; then
	qemu=(-accel kvm -cpu 'host,pmu=off,-intel-pt')
else
	qemu=(-accel tcg -cpu 'Skylake-Server,check=off')
fi

# The guest's TSC is the host's, whose rate is half its BogoMIPS. Measuring it
# against emulated timers fails when the host is busy.
khz=$(awk '/^bogomips/ { printf "%d", $3 * 500; exit }' /proc/cpuinfo)
append="console=ttyS1 panic=-1 panic_on_warn=1 oops=panic reboot=t mitigations=off
	no_timer_check no-kvmclock tsc=reliable tsc_early_khz=$khz testvm.clock=$CLOCK
	root=host rootfstype=9p rootflags=trans=virtio,msize=262144,cache=loose
	init=\"$init\" ${APPEND:-}"
# On the default machine, routing each share's interrupt takes half a second.
qemu+=(-machine 'q35,sata=off,smbus=off,smm=off' -nodefaults -display none -no-reboot -smp 2 -m 2G
	-kernel "$kernel" -append "${append//[$'\n\t']/ }")

share host / ,readonly=on
share job "$job"
list_shares >"$job/shares"
count=0
while read -r dir; do
	share "share$((count++))" "$dir"
done <"$job/shares"
write_script >"$job/script"
touch "$job"/{stdout,stderr,console}

status=0
if [ -z "$command" ]; then
	touch "$job/interactive"
	qemu-system-x86_64 "${qemu[@]}" -chardev stdio,id=tty,signal=off \
		-serial chardev:tty -serial "file:$job/console" || status=$?
else
	timeout --foreground "$TIMEOUT" qemu-system-x86_64 "${qemu[@]}" \
		-serial null -serial "file:$job/console" </dev/null 2>"$job/qemu" &
	vm=$!
	trap 'kill $vm 2>/dev/null || true; rm -rf "$job"' EXIT
	tail -c +1 -f -s 0.05 --pid=$vm "$job/stdout" &
	tail -c +1 -f -s 0.05 --pid=$vm "$job/stderr" >&2 &
	wait $vm || status=$?
	wait
fi

[ -s "$job/status" ] && exit "$(cat "$job/status")"
tail -qn 40 "$job/console" "$job/qemu" >&2 || true
((status != 124)) || die "the VM did not finish in $TIMEOUT s; TIMEOUT=SECONDS allows more"
die "the VM stopped before the command did; its last messages are above"
