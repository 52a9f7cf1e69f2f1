#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Our control flow, judged by libipt, by perf and by what the programs know.

# our_flow NAME: as programs/libipt-flow.c prints it.
our_flow() {
	perf-hwclock script -i "$guest/$1.data" --csv --kind call,return --fields kind,ip |
		sed '1d; s/,0x/ /'
}

as_libipt() {
	HOME=$guest
	libipt-flow "$guest/$1.data" "$HOME"/.debug/\[vdso\]/*/vdso >libipt 2>instructions
	lacks libipt '^error'
	our_flow "$1" | identical - <(grep -E '^(call|return)' libipt)
	exits 0 perf-hwclock functions -i "$guest/$1.data" --json -j2
	same "$(jq -r '"\(.instructions) \(.errors)"' out)" "$(<instructions) 0"
	perf-hwclock functions -i "$guest/$1.data" --json -j1 | cmp - out
}

threads_as_perf() {
	"$stock" script -i "$guest/stacks-user.data" --itrace=cr -F tid,flags,ip |
		awk '/ call / { print $1 ",call,0x" $NF } / return / { print $1 ",return,0x" $NF }' |
		sort -st, -k1,1 >theirs
	equal "$(cut -d, -f1 theirs | uniq | wc -l)" 3
	perf-hwclock script -i "$guest/stacks-user.data" --csv --kind call,return --fields tid,kind,ip |
		sed 1d | sort -st, -k1,1 | cmp - theirs
}

aux_samples() {
	"$stock" script -i "$guest/aux-samples.data" --itrace=c -F flags,ip |
		awk '$1 == "call" { print "call", $NF }' | sort >theirs
	[ -s theirs ]
	our_flow aux-samples | grep ^call | sort | cmp - theirs
}

# Each has two instructions for a turn of its loop, and a return.
jit_code() {
	equal "$(jq -r '.errors, (.functions[] | select(.name | startswith("jitted_")) |
		"\(.name) \(.calls) \(.self_instructions)")' "$guest/jit.json" | sort | xargs)" \
		"0 jitted_first 1 2001 jitted_second 1 2001"
}

# Both are compiled and run between two TSC packets, unless the thread is interrupted.
untimed_jit_code() {
	jq -e '.functions | map(select(.name | startswith("jitted_"))) |
		all(.calls == 1 and .self_instructions <= 2001)' "$guest/jit-untimed.json"
	jq -e '.errors == 0' "$guest/jit-untimed.json" || has "$guest/jit-untimed.log" 'was replaced between'
}

true_stacks() {
	exits 0 perf-hwclock functions -i "$guest/$1.data" --folded
	lacks err warning
	# Frames inside libc are left out, since their names depend on its debug files.
	sed -nE '/;at_[a-z_]+ /!d; s/ [0-9]+$//; s/.*;(main|wanderer);/\1;/
		s/;.*(;compare)/\1/; s/;raise;.*handler;/;raise;handler;/; s/(recurse;){101}/recurse*101;/; p' out |
		sort -u >stacks
	diff - stacks <<-END
		main;catcher;at_catch
		main;catcher;passes_on;at_cleanup
		main;compare;at_callback
		main;has_cold_part;rare;at_cold
		main;jumper;jumper;jumper;at_longjmp
		main;recurse*101;at_deep
		main;signalled;at_after_siglongjmp
		main;signalled;at_after_signal
		main;signalled;raise;handler;at_handler
		main;tail_callee;at_tail
		main;through_thunk;at_retpoline
		wanderer;migrate;at_migrated
	END
	perf-hwclock functions -i "$guest/$1.data" --csv >table
	lacks table '\.cold|@plt|indirect_thunk|return_thunk'
	lacks out '.;_start;'
}

# With cyc, each call of timed() lies inside the two TSC reads around it.
inside_brackets() {
	local data=$guest/stacks-user.data

	awk 'BEGIN { print "tsc,end,tid,name" } { print $1 "," $2 "," $3 ",bracket" }' "$guest/stacks-user.calls" >m.csv
	perf-hwclock script -i "$data" --csv --kind call --fields tsc,name | grep ',timed$' |
		paste -d, - <(sed 1d m.csv) | awk -F, '$1 >= $3 && $1 <= $4' >inside
	equal "$(wc -l <inside)" 20
	equal "$(perf-hwclock functions -i "$data" --json --marks m.csv --name bracket |
		jq -c '.functions[] | select(.name == "timed") | [.calls, .whole_calls]')" '[20,20]'
	equal "$(perf-hwclock explain -i "$data" --json --marks m.csv | jq -c '[.spans[].causes[] |
		select(.function == "timed") | .estimated] | [length, any]')" '[10,false]'
}

kernel_not_at_hand() {
	cp "$guest/stacks-all.data/data" perf.data
	exits 0 perf-hwclock functions --json
	equal "$(grep -c -- --kcore err)" 1
	equal "$(jq -c '[.errors > 0, (.functions[] | select(.name == "timed") | .calls)]' out)" '[true,20]'
}

short_calls_have_no_duration() {
	exits 0 perf-hwclock functions --json -i "$guest/stacks-all.data"
	equal "$(jq '.resolution_ns as $least | [.functions[].median_ns] |
		any(. == null) and all(. == null or . >= $least)' out)" true
}

flight_recorder() {
	HOME=$guest
	has "$guest/flight.log" 'slow took .*; saving'
	exits 0 perf-hwclock explain -i "$guest/flight.data" --json --top 1
	equal "$(jq -c '.spans[0] | [.name, .unknown_ns, .causes[0].state,
		(.causes | map(select(.state == "running" and .stack != null)) |
		any(.stack | index("rare_function")) and all(.estimated | not))]' out)" '["slow",0,"blocked",true]'
	(($(perf-hwclock script -i "$guest/flight.data" --kind mark | wc -l) < 800))
	exits 0 perf-hwclock report -i "$guest/flight.data"
	has out '^Lost +nothing'
	has out ' not recorded +[0-9]'
	lacks err lost
	# No call lasts from one save to the next.
	equal "$(perf-hwclock functions -i "$guest/flight.data" --json | jq '[.functions[] |
		select(.name == "usleep" or .name == "rare_function") | .max_ns] | .[0] - .[1] | fabs < 5000000')" true
}

our_filter() {
	identical <(our_flow our-filter) <(our_flow filter)
	same "$(calls_to "$stock" "$guest/our-filter.data" descend)" "$(calls_to "$stock" "$guest/filter.data" descend)"
}

check "functions: 64-bit and 32-bit code, instruction for instruction as libipt" as_libipt plain
check "with an overflow and long TNT packets" as_libipt overflow-flow
check "with an address filter" as_libipt filter
check "from a snapshot" as_libipt one-page
check "in the kernel" as_libipt kernel
check "and in python3" as_libipt python
check "AUX samples have the calls that perf finds" aux_samples
check "two functions of a JIT at one address are told apart" jit_code
check "and with mtc=0 neither has the other's name" untimed_jit_code
check "threads that migrate have the calls that perf gives them" threads_as_perf
check "stacks survive tail calls, exceptions, longjmp, signals and retpolines" true_stacks stacks-user
check "also with the kernel traced" true_stacks stacks-all
check "calls lie inside their rdtsc brackets, and explain measures them" inside_brackets
check "without the kernel's code, user calls are all there" kernel_not_at_hand
check "calls shorter than the resolution get no duration" short_calls_have_no_duration
check "the flight recorder saves the trace of one slow request" flight_recorder
check "our --filter gives the trace that perf's does" our_filter
