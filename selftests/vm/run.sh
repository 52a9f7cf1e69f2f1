#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run a shell command in the test VM, in the current directory, and pass on its
# output and exit status, or 125 if it does not boot. Without a command, give a shell.
# Usage: [KVER=] [KSRC=] [CPU=intel|amd] [ACCEL=tcg|kvm|nested] [APPEND=] [CPUS=] [MEMORY=]
#        [CLOCK=paravirt|paravirt-unstable|native|unstable] [TIMEOUT=seconds]
#        [KERNEL=patched|stock|disabled|debian|PATH] run.sh [COMMAND]
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/../../tools/scripts/common.sh"

command=$*
: "${CLOCK:=paravirt}" "${KERNEL:=patched}" "${CPU:=intel}" "${ACCEL:=tcg}" "${TIMEOUT:=600}"
: "${APPEND:=}" "${CPUS:=2}" "${MEMORY:=2G}" "${BUILD:=$ROOT/build}" "${CORPUS:=$ROOT/../shared/traces}"
[ "$(uname -m)" = x86_64 ] || die "the VM runs the host's programs, so the host must be x86-64"

[[ $ACCEL != nested || -n $command ]] || die "ACCEL=nested needs a command; host.sh gives a shell"
[ "$ACCEL" != nested ] ||
	exec "$ROOT/selftests/vm/host.sh" "CPUS=$CPUS APPEND=${APPEND@Q} guest ${command@Q}"

# The guest's TSC runs at the host's rate, which is half its BogoMIPS.
khz=$(awk '/^bogomips/ { printf "%d", $3 * 500; exit }' /proc/cpuinfo)
hardware=testvm,tsc_khz=$khz
# A busy host makes the kernel's checks of its timers fail.
append="console=ttyS1 panic=-1 panic_on_warn=1 oops=panic reboot=t mitigations=off
	no_timer_check tsc=reliable"
# With no entropy, malloc() asks the vdso, which perf decodes with the host's code.
append+=' random.trust_cpu=on'

# Boot options that are meant for the emulated hardware.
read -ra options <<<"${APPEND:-}"
for option in "${options[@]}"; do
	case $option in
	testvm.clock=*) CLOCK=${option#*=} ;;
	testvm.overflow_after=* | testvm.pt_tsc_offset=* | testvm.speedup=*) hardware+=,${option#*.} ;;
	testvm.zero_ratios* | testvm.no_tsc_leaf* | testvm.deferred_tips* | testvm.long_tnt* | testvm.errata*)
		name=${option%%=*}
		[[ ${option#*=} =~ ^([0nN]|off) ]] && value=off || value=on
		hardware+=,${name#*.}=$value
		;;
	testvm.*) die "the VM has no option $option" ;;
	esac
done

case $CLOCK in
paravirt) ;;
paravirt-unstable) hardware+=,stable_kvmclock=off ;;
native | unstable)
	hardware+=,invariant_tsc=on append+=' no-kvmclock'
	[ "$CLOCK" = native ] || append=${append/tsc=reliable/tsc=unstable}
	# Where CPUID does not give the rate, measuring it fails on a busy host.
	[[ $CPU == intel && ! $hardware =~ (zero_ratios|no_tsc_leaf)=on ]] || append+=" tsc_early_khz=$khz"
	;;
*) die "CLOCK is paravirt, paravirt-unstable, native or unstable, not '$CLOCK'" ;;
esac

case $ACCEL-$CPU in
tcg-intel) qemu=(-accel tcg -cpu 'Skylake-Server,check=off' -device "$hardware") ;;
tcg-amd) qemu=(-accel tcg -cpu 'EPYC-Milan,check=off' -device "$hardware") ;;
kvm-*) qemu=(-accel kvm -cpu host) ;;
tcg-*) die "CPU is intel or amd, not '$CPU'" ;;
*) die "ACCEL is tcg, kvm or nested, not '$ACCEL'" ;;
esac

export KVER
emulator=${EMULATOR:-$("$ROOT/selftests/vm/qemu.sh")}
case $KERNEL in
*/*) kernel=$KERNEL ;;
debian) kernel=$("$ROOT/tools/scripts/source.sh" --binary)/bzImage ;;
patched | stock | disabled) kernel=$("$ROOT/tools/scripts/artifact.sh" "$KERNEL-kernel") ;;
*) die "KERNEL is patched, stock, disabled, debian or a path with a slash, not '$KERNEL'" ;;
esac
perf=${PERF:-$("$ROOT/tools/scripts/artifact.sh" patched-perf)}
init=$BUILD/vm-init
[ -e "$init" ] || make -sC "$ROOT" O="$BUILD" "$init"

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
	echo ': >/run/job/started'
	printf 'export PATH=%q HOME=/tmp TERM=%q\n' \
		"${perf%/*}:$BUILD:$BUILD/tests/programs:$PATH" "${TERM:-dumb}"
	printf 'cd %q || exit\n' "$(pwd -P)"
	echo "${command:-PS1='vm:\w\$ ' exec bash --norc}"
}

# Debian's kernel has 9p in modules, so there init mounts the root itself.
if [ "$KERNEL" = debian ]; then
	mkdir -p "$job"/initramfs/host
	cp -r "$init" "${kernel%/*}/modules" "$job/initramfs"
	(cd "$job/initramfs" && find . | cpio --quiet -o -H newc) >"$job/initrd"
	qemu+=(-initrd "$job/initrd")
	append+=" rdinit=/vm-init cryptomgr.notests"
else
	append+=" root=host rootfstype=9p rootflags=trans=virtio,msize=262144,cache=loose
		init=\"$init\""
fi
append+=" ${APPEND:-}"
# On the default machine, routing each share's interrupt takes half a second.
# Without ACPI the kernel learns of only one CPU in each socket.
qemu+=(-machine 'q35,sata=off,smbus=off,smm=off' -nodefaults -display none -no-reboot -m "$MEMORY"
	-smp "$CPUS,sockets=$CPUS"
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
if [[ -z $command || -n ${INTERACTIVE:-} ]]; then
	touch "$job/interactive"
	"$emulator" "${qemu[@]}" -chardev stdio,id=tty,signal=off \
		-serial chardev:tty -serial "file:$job/console" || status=$?
else
	timeout --foreground "$TIMEOUT" "$emulator" "${qemu[@]}" \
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
[ -e "$job/started" ] || { say "error: the VM did not boot; its last messages are above" && exit 125; }
say "error: the VM stopped before the command did; its last messages are above"
# host.sh tells the emulator's failure from the kernel's by this status, which no common tool uses.
grep -aq 'Kernel panic' "$job/console" || exit 113
exit 1
