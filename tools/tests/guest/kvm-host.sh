#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run on the host of selftests/vm/host.sh. It records itself and a guest with two CPUs,
# and plants each CAUSE in turn for the program "hosted", which runs on the second.
# That vCPU has the host's CPU 1, and all else runs on CPU 0. The results go to the
# current directory.
# Usage: kvm-host.sh [neighbour|halt|quota|exits|device|memory|guest]...
set -eu

results=$PWD
causes=$*
# A guest reaches these files faster than the ones outside.
mkdir -p /tmp/work /tmp/debug /tmp/cgroup
cd /tmp/work
mount -t debugfs none /tmp/debug
mount -t cgroup2 none /tmp/cgroup
echo +cpu >/tmp/cgroup/cgroup.subtree_control
mkdir /tmp/cgroup/monitor
# The recorder finds a new quota only after its first refill, so start with one that is never reached.
LOOSE='800000 100000'
[[ $causes != *quota* ]] || echo "$LOOSE" >/tmp/cgroup/monitor/cpu.max

# start_guest NAME CAUSE...: its output is the pipe NAME.out.
start_guest() {
	mkfifo "$1.out"
	guest "perf-hwclock record -qN --waits -F 500 -o $1.data -- hosted ${*:2}
		cat /proc/kallsyms >$1.kallsyms" >"$1.out" &
	guests+=($!)
}

# await FD: copy a guest's output until it is ready for a cause, and put that in $cause.
await() {
	local word

	while read -r -u "$1" word cause; do
		[ "$word" != ready ] || return 0
		echo "$word $cause" >>"guest$1.txt"
	done
	echo "a guest has ended early" >&2
	# By the guest's status, host.sh knows the emulator's failure and starts again.
	wait "${guests[$1 - 3]}"
	exit 1
}

# vcpu_threads N: the threads that run the vCPU N of each guest.
vcpu_threads() {
	cat /tmp/debug/kvm/*-*/"vcpu$1"/pid
}

# start_recorder NAME OPTION...: return once it records, with its PID in $recorder.
start_recorder() {
	mkfifo "$1.err"
	perf-hwclock record -N --kvm -F 200 -m 32M -o "$1.data" "${@:2}" 2>"$1.err" &
	recorder=$!
	exec {log}<"$1.err"
	read -r -u "$log"
	cat <&"$log" >"$1.txt" &
}

stop() {
	kill -TERM "$1"
	wait "$1" || true
}

# It takes its name once it has been loaded, which is slow here.
await_neighbour() {
	neighbour=$!
	until [ "$(<"/proc/$neighbour/comm")" = neighbour ]; do sleep 0.1; done
}

plant() {
	case $1 in
	neighbour)
		taskset -c 1 nice -n -5 hosted --neighbour &
		await_neighbour
		;;
	halt)
		taskset -c 1 chrt -f 1 hosted --neighbour --bursts &
		await_neighbour
		;;
	quota) echo '20000 100000' >/tmp/cgroup/monitor/cpu.max ;;
	memory) echo never >/sys/kernel/mm/transparent_hugepage/enabled ;;
	guest)
		taskset -pc 1 "$other" >/dev/null
		renice -n -10 "$other" >/dev/null
		# A second recorder keeps only our guest, and only in memory.
		start_recorder flight -p "$monitor" --trigger signal --window 60s
		;;
	esac
}

remove() {
	case $1 in
	neighbour | halt) stop "$neighbour" ;;
	quota) echo "$LOOSE" >/tmp/cgroup/monitor/cpu.max ;;
	memory) echo always >/sys/kernel/mm/transparent_hugepage/enabled ;;
	guest)
		kill -USR2 "$recorder"
		await 4
		stop "$recorder"
		;;
	esac
}

start_guest guest "$causes"
exec 3<guest.out
if [[ $causes == *guest* ]]; then
	CPUS=1 start_guest other guest
	exec 4<other.out
	await 4
fi
await 3
taskset -pc 0 $$ >/dev/null
vcpu=$(vcpu_threads 1)
monitor=$(awk '$1 == "Tgid:" { print $2 }' "/proc/$vcpu/status")
first_vcpu=$(cat /tmp/debug/kvm/"$monitor"-*/vcpu0/pid)
other=$(vcpu_threads 0 | grep -vx "$first_vcpu" || true)
echo "$monitor $first_vcpu $vcpu $other" >tids.txt
[ -z "$other" ] || taskset -pc 0 "$other" >/dev/null
echo "$monitor" >/tmp/cgroup/monitor/cgroup.procs
taskset -apc 0 "$monitor" >/dev/null
taskset -pc 1 "$vcpu" >/dev/null

start_recorder host
main_recorder=$recorder
for planted in $causes; do
	plant "$planted"
	touch "go.$planted"
	await 3
	remove "$planted"
done
touch go.end
for pid in "${guests[@]}"; do
	wait "$pid"
done
stop "$main_recorder"
wait
cat /proc/kallsyms >host.kallsyms
cp ./*.data ./*.txt ./*.kallsyms "$results"
