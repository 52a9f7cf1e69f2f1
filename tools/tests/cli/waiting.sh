#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Threads that were waiting before a recording or a save began, and may never run.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

all_blocked() {
	[ "$(cat /proc/"$pid"/task/*/stat | grep -c ') [ST] ')" = 5 ] &&
		[ "$(cat /proc/"$pid"/task/*/wchan | grep -o 'futex\|pipe\|signal_stop' | wc -l)" -ge 5 ]
}

await() {
	for _ in $(seq 400); do
		"$@" && return
		sleep 0.05
	done
	fail "timed out: $*"
}

switches() {
	cat /proc/"$pid"/task/*/status | grep ctxt_switches
}

settled() {
	local before

	before=$(switches)
	sleep 0.2
	all_blocked && [ "$before" = "$(switches)" ]
}

# hang [PREFIX...]: sets $pid to a program whose threads are all stuck.
hang() {
	need_root
	cp "$BUILD/tests/programs/held-back" "$BUILD/perf-hwclock" .
	"$@" ./held-back hang &
	pid=$!
	trap 'kill -9 $pid' EXIT
	await settled
}

# For each thread but the first: its name, and what it did for longest.
waits() {
	exits 0 perf-hwclock explain --json --threads --top 20 --comm "${2:-transfer,audit,reader,listener}"
	jq -r ".spans[] | [.comm, (.causes[0] | $1)] | map(. // \"-\") | join(\" \")" out | sort | xargs -d '\n' printf '%s;'
}

deadlock() {
	local before

	hang
	before=$(switches)
	perf-hwclock record -q --waits -p $pid "$@" -- sleep 0.5
	same "$(switches)" "$before"
	equal "$(waits '.state, .reason, .function' transfer,audit,reader)" \
		'audit blocked lock audit;reader blocked pipe reader;transfer blocked lock transfer;'
	equal "$(jq '.spans | all(.blocked_ns > 450e6 and .blocked_ns > .unknown_ns)' out)" true
	equal "$(jq '.spans | all(.causes[0].stack | index("run_job"))' out)" true
	[ $# != 0 ] || lacks perf.data PASSWORD
}

stock_perf() {
	hang
	perf-hwclock record -q --waits -p $pid -- sleep 0.2
	perf script -F comm,event,ip,sym >out 2>err
	silent <err
	has <(grep -A 20 'transfer .*hwclock-sched' out | xargs) 'futex.* transfer [0-9a-f]+ run_job'
}

stopped() {
	hang
	kill -STOP $pid
	await settled
	perf-hwclock record -q --waits -p $pid -- sleep 0.2
	equal "$(waits '.reason, .function' reader)" 'reader stopped reader;'
}

one_thread() {
	local tid

	hang
	tid=$(grep -l audit /proc/$pid/task/*/comm | cut -d / -f 5)
	perf-hwclock record -q --waits -t "$tid" -- sleep 0.2
	equal "$(perf script -G -F tid,event | awk '/hwclock-sched/ && $1 > 0 { print $1 }' | sort -u)" "$tid"
}

# Its checkout may be out of that user's reach.
as_user() {
	local dir

	dir=$(mktemp -d)
	chmod 777 "$dir"
	cd "$dir"
	hang "${NOBODY[@]}"
	trap 'kill -9 $pid; rm -rf "$dir"' EXIT
	HOME=$dir "${NOBODY[@]}" ./perf-hwclock record -q --waits -p $pid -- sleep 0.5 2>/dev/null
	equal "$(waits '.state, .function' audit,reader)" 'audit blocked audit;reader blocked reader;'
	equal "$(jq '.spans | all(.blocked_ns > 450e6)' out)" true
	rm -rf "$dir"
}

# Without the right to trace it or to read the kernel's stack.
no_permission() {
	hang "${NOBODY[@]}" --inh-caps +dac_override --ambient-caps +dac_override
	setpriv --bounding-set -sys_ptrace,-sys_admin perf-hwclock record -q --waits -a -- sleep 0.3
	equal "$(waits '.state, .reason, .function' audit)" 'audit blocked - -;'
}

# With -D, the time before the events were switched on is not claimed.
delayed() {
	need_root
	exits 124 perf-hwclock record -q --waits -D 700 -- timeout 1.2 held-back hang
	equal "$(waits .function audit)" 'audit audit;'
	equal "$(jq '.spans[0] | .blocked_ns > 100e6 and .unknown_ns > 300e6' out)" true
}

starved() {
	need_root
	taskset -c 0 sh -c 'ulimit -t 10; while :; do :; done' &
	hog=$!
	taskset -c 0 chrt -i 0 sh -c 'ulimit -t 10; while :; do :; done' &
	pid=$!
	trap 'kill -9 $pid $hog' EXIT
	perf-hwclock record -q --waits -e page-faults -p $pid,$hog -- sleep 0.2
	kill $pid $hog
	trap - EXIT
	exits 0 perf-hwclock explain --json
	equal "$(jq ".spans[] | select(.tid == $pid) | .runnable_ns > 150e6" out)" true
	equal "$(jq ".spans[] | select(.tid == $hog) | .running_ns > 0" out)" true
}

# in_flight [PREFIX...]: the waits began in passes that were dropped.
in_flight() {
	need_root
	"$@" perf-hwclock record -q --waits --trigger 'span:request>100ms' --window 50ms --backlog 64M -- \
		held-back late 2>/dev/null
	equal "$(waits '.state, .function')" \
		'audit blocked audit;listener blocked listener;reader blocked reader;transfer blocked transfer;'
	equal "$(jq '.spans | all(.blocked_ns > 190e6)' out)" true
	perf script >/dev/null 2>err
	silent <err
}

# A followed task wakes a thread, which a real-time rival then keeps off the CPU.
woken_before_save() {
	need_root
	mkfifo go
	cat >script <<-'END'
		taskset -c 0 chrt -f 1 cat go &
		echo $! >woken
		until grep -qs 'wait_for_partner\|fifo_open' /proc/$!/wchan; do sleep 0.01; done
		taskset -c 0 chrt -f 2 sh -c 'ulimit -t 5; : >spins; while :; do :; done' &
		until [ -e spins ]; do sleep 0.01; done
		: >go
		for i in $(seq 30); do sleep 0.01; done
		kill -USR2 $PPID
		sleep 0.3
		kill $!
	END
	taskset -c 1 perf-hwclock record -q --waits --trigger signal --window 50ms -- sh script
	exits 0 perf-hwclock explain --json --tid "$(<woken)"
	equal "$(jq '.spans[0] | .runnable_ns > 40e6 and .runnable_ns > .blocked_ns' out)" true
}

check "a deadlocked program is not disturbed, and has each thread's function" deadlock
check "so it does with --call-graph dwarf" deadlock --call-graph dwarf
check "and in a flight recorder's save" deadlock --overwrite
check "stock perf shows those stacks" stock_perf
check "a stopped thread is not asleep" stopped
check "-t reads no other thread" one_thread
check "an ordinary user gets the functions of a program of their own" as_user
check "without permission the place is unknown" no_permission
check "a wait is known only from when the events were on" delayed
check "a thread that never gets the CPU is runnable" starved
check "a save has the waits that began before it" in_flight
check "also in a PID namespace" in_flight unshare -pfm --mount-proc
check "a thread that was woken before a save is runnable in it" woken_before_save
finish
