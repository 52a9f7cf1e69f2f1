#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --span function: and usdt:.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/spans.sh
. "$ROOT/tools/tests/spans.sh"

orders=usdt:shop:order__start,order__done

# every_call SOURCE NAME LOST SCENARIO COUNT
every_call() {
	need_root
	exits 0 perf-hwclock record --span "$1" -- probed "${@:4}"
	all_spans "$2" out
	equal "$(lost_spans)" "$3"
	if (($3)); then
		has err "lost $3 spans of '$2'"
	else
		lacks err warning
	fi
}

# calls FUNCTION LOST SCENARIO COUNT
calls() {
	every_call "function:$1" "$1" "${@:2}"
}

planted_cause() {
	need_root
	exits 0 perf-hwclock record --waits --trigger 'function:shop::checkout>150ms' -- probed throws 9
	has err 'shop::checkout took [0-9.]+ m?s; saving'
	exits 0 perf-hwclock explain --json --top 1
	equal "$(jq -r '.spans[0] | .name, .open, .causes[0].reason, .causes[0].function' out | xargs)" \
		'shop::checkout false sleep shop::flush_ledger'
}

in_go() {
	need_root
	GOCACHE=$HWCLOCK_CACHE/runtimes/go-build go build -ldflags=-s -o goroutines "$ROOT/tools/tests/programs/goroutines.go"
	exits 0 perf-hwclock record --span function:main.handle -- ./goroutines
	equal "$(wc -l <out) $(lost_spans)" '36 4'
	# If each span lies within its call's bounds, it does so when all three are sorted.
	span_ms main.handle | awk '{ print int($1 * 1000) }' | sort -n >took
	equal "$(wc -l <took)" 36
	paste <(cut -d' ' -f1 out | sort -n) took <(cut -d' ' -f2 out | sort -n) |
		awk '$2 < $1 * 0.999 || $2 > $3 * 1.001' | silent
}

hangs() {
	need_root
	in_background probed hangs </dev/null >other
	await test -s other
	start_recorder --span function:hangs@"$BUILD/tests/programs/probed" -a -F 10 --no-buildid
	in_background probed hangs >said
	await test -s said
	stop_recorder
	equal "$(list_spans hangs | cut -d' ' -f3-)" "$! 1"
}

# inspect: have the program of start_inspected() make calls, and print its state.
inspect() {
	local line

	echo >&8
	while read -r line <&9 && [[ $line != semaphore* ]]; do
		echo "$line" >>stamps
	done
	echo "$line"
}

leaves_nothing() {
	local before

	need_root
	mkfifo input output
	exec 8<>input 9<>output
	cp "$BUILD/tests/programs/probed" .
	in_background ./probed inspect <&8 >&9
	before=$(inspect)
	start_recorder --span function:plain --span "$orders" -p $!
	inspect >during
	has during '^semaphore [1-9].* cc'
	kill -KILL "$recorder"
	wait "$recorder" || true
	same "$(inspect)" "$before"
}

# Its program exists only in there, and has been deleted even so.
in_a_container() {
	local inside

	need_root
	mkfifo input output
	exec 8<>input 9<>output
	mkdir root
	in_container "mount -t tmpfs none root; cp '$BUILD/tests/programs/probed' root
		exec root/probed inspect 7 <&8 >&9"
	inspect
	rm stamps "/proc/$inside/root/$PWD/root/probed"
	start_recorder --span work=function:plain -p "$inside"
	inspect
	stop_recorder
	all_spans work stamps
}

too_often() {
	need_root
	cp "$BUILD/tests/programs/probed" .
	exits 0 perf-hwclock record --span function:plain -m 2 -F 10 -- ./probed migrates 60000
	has err "lost $(lost_spans) spans, because the kernel's buffers were full"
	same $(($(true_spans plain out) + $(lost_spans))) 60000
	[ -s ended ]
}

# refused TEXT MESSAGE
refused() {
	exits 2 perf-hwclock record --span "$1" -- probed throws
	has err "$2"
	[ ! -e perf.data ]
}

wrong_names() {
	refused function:shop::chekout "probed has no function 'shop::chekout'; the nearest are 'shop::checkout'"
	refused function:checkout "the nearest are 'shop::checkout'"
	refused function:shop::price \
		"more than one function.*'0x[0-9a-f]+ shop::price\((int|char const\*)\)', '0x[0-9a-f]+ shop::price"
	refused function:getloadavg@libd "there is no file 'libd'"
	refused function:getloadav@libc "libc.so.6 has no function 'getloadav'; the nearest are 'getloadavg'"
	refused function:plain@/etc/passwd '/etc/passwd is no ELF program'
	refused function:strlen 'is an IFUNC'
	refused function: 'write function:FUNCTION'
	refused usdt:shop:order-start,order-done "no static probe 'shop:order-start'; the nearest are 'shop:order__start'"
	refused usdt:shop:order__start,order__dome "no static probe 'shop:order__dome'; the nearest are 'shop:order__done'"
	refused usdt:shop:order__start 'write usdt:PROVIDER:BEGIN,END'
}

# The offset of the first probe.
entry_of() {
	perf-hwclock record --dry-run --json --span "function:$1" -- probed |
		jq '[.events[].probes[]][0].offset'
}

other_spellings() {
	local address

	address=$(nm "$BUILD/tests/programs/probed" | awk '$3 == "_ZN4shop5priceEi" { print "0x" $1 }')
	same "$(entry_of 'shop::price(int)')" $((address))
	same "$(entry_of _ZN4shop5priceEi)" $((address))
	same "$(entry_of "$address")" $((address))
}

# The loader's path for a library mostly has a symbolic link in it.
other_paths() {
	local libc path

	libc=$(ldd "$BUILD/tests/programs/probed" | awk '$1 ~ /^libc\./ { print $3 }')
	ln -s "$libc" link
	for path in "$libc" "$(realpath "$libc")" link; do
		every_call "function:getloadavg@$path" getloadavg 0 library 5
	done
}

only_spans() {
	calls getloadavg 0 library 5
	perf evlist >events
	lacks events 'cycles|cpu-clock'
	exits 0 perf-hwclock record -F 100 --span function:getloadavg -- probed library 5
	perf evlist >events
	has events 'cycles|cpu-clock'
}

stripped() {
	need_root
	strip -o stripped "$BUILD/tests/programs/probed"
	exits 2 perf-hwclock record --span function:has_cold_part -- ./stripped cold-parts 7
	has err 'a stripped file needs its debug package'
	exits 0 perf-hwclock record --span "cold=function:$(nm "$BUILD/tests/programs/probed" |
		awk '$3 == "has_cold_part" { print "0x" $1 }')" -- ./stripped cold-parts 21
	all_spans cold out
}

without_permission() {
	local as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

	need_root
	cp "$BUILD/perf-hwclock" "$BUILD/tests/programs/probed" .
	chmod 777 .
	exits 1 "${as_nobody[@]}" ./perf-hwclock record --span function:getloadavg@libc -- /bin/true
	has err 'function:getloadavg: a probe in a program needs root'
	exits 1 "${as_nobody[@]}" ./perf-hwclock record --span port:1 -- /bin/true
	has err 'run as root|needs root'
}

without_uprobes() {
	mkdir -p sys/bus/event_source/devices
	SYSFS_PATH=$PWD/sys exits 1 perf-hwclock record --span function:plain -- probed spreads
	has err 'needs a kernel with CONFIG_UPROBE_EVENTS'
}

check "a C++ function that throws" calls shop::checkout 3 throws 9
check "and its planted cause, in the flight recorder" planted_cause
check "recursion, with longjmp() out of two levels" calls recurse 4 recursion 4
check "a tail call lasts until its callee returns" calls tail_call 0 tail-calls 10
check "also into a library" calls tail_call_to_libc 0 tail-calls-to-libc 10
check "a switch and a cold part, stripped and by address" stripped
check "a loop to the first instruction is one call" calls loops 0 loops 5
check "coroutines" calls yields 0 coroutines 5
check "a function of a library" calls getloadavg 0 library 5
check "threads and children that start later" calls plain 0 spreads 20
check "Go, stripped, with growing stacks and panics" in_go
check "a call that hangs is an open span, with -a" hangs
check "static probes behind semaphores, nested and with a missing end" \
	every_call "$orders" shop:order__start 1 orders 5
check "after kill -9 the code and the semaphores are as before" leaves_nothing
check "a running program in a container" in_a_container
check "with full buffers, each call is a true span or a counted loss" too_often
check "wrong names get the nearest, and ambiguous ones their candidates" wrong_names
check "a function by its symbol, parameters or address" other_spellings
check "a library by any path to it" other_paths
check "--span alone takes no samples" only_spans
check "without permission" without_permission
check "without uprobes in the kernel" without_uprobes
finish
