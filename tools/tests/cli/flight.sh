#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --trigger and --overwrite.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# spans NAME: how many the recording has.
spans() {
	perf-hwclock report --json | jq --arg name "$1" '[.spans[]? | select(.name == $name) | .count] | add // 0'
}

# Some kernels record no switch away from certain tasks, which leaves a moment unknown.
is_whole='.unknown_ns < .duration_ns / 10'

# one_in_thousands CAUSE EXPECTED
one_in_thousands() {
	need_root
	exits 0 nice -n -20 perf-hwclock record --waits --trigger 'span:request>150ms' --window 50ms -- planted "$1" 4000
	equal "$(grep -c 'request took' err)" 1
	lacks err warning
	(($(spans request) > 20 && $(spans request) < 400))
	exits 0 perf-hwclock explain --json --top 1
	equal "$(jq -r ".spans[0] | .comm, $is_whole" out | xargs)" 'planted true'
	equal "$(jq -r '.spans[0].causes[0] | "\(.state) \(.function) \(.by_comm)"' out)" "$2"
	perf script -F comm,ip,sym >out 2>err
	has out usual_work
	equal "$(cat err)" ''
}

goes_on_watching() {
	exits 0 perf-hwclock record --switch-events -F 1 --trigger 'span:slow>40ms' --window 20ms --max-triggers 2 -- \
		sh -c 'share-marks slow 3; echo finished'
	has out finished
	equal "$(spans slow)" 2
	(($(spans fast) < 400))
	equal "$(perf-hwclock explain --json --name slow | jq -c "[.spans[] | $is_whole]")" '[true,true]'
	# What lies between the two windows was not saved.
	perf-hwclock script --csv --kind mark --fields tsc,tid,name | awk -F, '
		$3 == "slow" { at[++count] = $1; tid = $2 }
		END { print "tsc,end,tid,name\n" at[1] "," at[2] "," tid ",between" }' >m.csv
	equal "$(perf-hwclock explain --json --marks m.csv | jq '.spans[0].unknown_ns > 100000000')" true
}

on_a_function() {
	need_root
	exits 0 perf-hwclock record --trigger function:rare_function --window 30ms -- share-marks slow 1
	has err 'function:rare_function; saving'
	(($(spans fast) > 0 && $(spans fast) < 200))
	exits 2 perf-hwclock record --trigger function:absent -- share-marks slow 1
	has err "share-marks has no function 'absent'; .*@FILE"
}

by_signal() {
	local size

	perf-hwclock record --trigger signal -- share-marks steady 100000 2>log &
	until grep -q USR2 log; do sleep 0.1; done
	size=$(stat -c %s perf.data)
	sleep 0.5
	equal "$(stat -c %s perf.data)" "$size"
	kill -USR2 $!
	until grep -q saving log; do sleep 0.1; done
	kill $!
	wait $! || true
	(($(spans steady) > 0 && $(spans steady) < 500))
}

too_small() {
	exits 0 perf-hwclock record -F 10000 -g --backlog 32K --trigger 'span:request>150ms' -- planted compute
	has err 'too small by [0-9.]+ ms.*--backlog [0-9]+M'
}

never() {
	exits 0 perf-hwclock record --trigger 'span:request>1s' -- true
	has err 'nothing triggered.*no program made any marks'
	perf script >out
	[ ! -s out ]
}

overwrite() {
	exits 0 perf-hwclock record --overwrite --backlog 64K -e cpu-clock:u -F 10000 -- planted compute 2000
	(($(stat -c %s perf.data) < 100000))
	equal "$(perf-hwclock functions --json | jq -r '.functions[0].name')" rare_path
	has <(perf script -F comm,ip,sym) 'planted .* rare_path'
}

# keeps_names MODE...: the process's records left the backlog long before its save.
keeps_names() {
	need_root
	exits 0 perf-hwclock record --waits --backlog 1M --window 10ms \
		--trigger 'span:request>50ms' --trigger 'span:first>50ms' -- watched "$@"
	equal "$(perf-hwclock explain --json --name request |
		jq -r '.spans[0] | "\(.comm) \(.causes | map(select(.reason == "sleep"))[0].function)"' |
		cut -d. -f1)" 'watched slow_request'
	perf script -F comm,ip,sym >out 2>err
	has out slow_request
	equal "$(cat err)" ''
}

# So many tasks come and go that the model of them starts afresh several times.
forgets_the_dead() {
	local turns

	need_root
	for turns in 6000 30000; do
		exits 0 env time -o "peak.$turns" -f %M perf-hwclock record -g -m 4M -e page-faults:u -c 1000 \
			--backlog 256K --window 10ms --trigger 'span:request>50ms' -- watched churn $turns
	done
	(($(<peak.30000) < $(<peak.6000) + 3000)) || fail "$(cat peak.*)"
	(($(stat -c %s perf.data) < 100000))
	equal "$(perf-hwclock explain --json | jq -r '.spans[0].comm')" watched
}

# The recorder is stopped while 200 tasks end, and its buffer is full.
forgets_after_a_loss() {
	cp "$(command -v sleep)" doomed
	# shellcheck disable=SC2016
	exits 0 perf-hwclock record -e page-faults:u -c 1 -m 32 --window 10ms \
		--trigger 'span:request>50ms' -- bash -c 'for i in {1..200}; do ./doomed 100 & done
			sleep 0.5; kill -STOP $PPID; for i in {1..200}; do /bin/true; done
			kill $(jobs -p); wait; kill -CONT $PPID; sleep 1.5; watched churn 0'
	has err 'lost [0-9]+ records'
	(($(perf script --show-task-events -F comm | grep -c 'COMM.*doomed' || true) < 100))
}

# longer_span OUTPUT
longer_span() {
	exits 0 perf-hwclock record --switch-events -e cpu-clock:u --window 20ms \
		--trigger 'span:request>50ms' -o "$1" -- sh -c 'sleep 0.3; watched two-spans; sleep 0.3'
	[ "$1" != - ] || mv out perf.data
	equal "$(grep -c saving err)" 2
	equal "$(perf-hwclock explain --json | jq -c "[.spans[] | $is_whole]")" '[true,true]'
	perf script --ns --show-switch-events 2>err | grep SWITCH | sort | uniq -d | silent
	equal "$(cat err)" ''

	exits 0 perf-hwclock report
	has out '^Recording .* ms not recorded'
	has out '^Lost +nothing'
	perf-hwclock script --kind lost | sed 1d | silent
	equal "$(perf-hwclock report --json | jq '.unrecorded_ns > 2e8 and
		.last_ns - .first_ns - .unrecorded_ns > 8e8')" true
}

bad_options() {
	exits 2 perf-hwclock record --trigger span:request true
	has err 'in quotes'
	exits 2 perf-hwclock record --trigger 'span:request>50' true
	has err 'units are'
	exits 2 perf-hwclock record --window 1s true
	has err 'needs --trigger'
}

check "one slow request among thousands, which waits for a lock" one_in_thousands mutex 'blocked take_inner holder'
check "and one that computes" one_in_thousands compute 'running rare_path null'
check "it goes on watching up to a count, and the time between is unknown" goes_on_watching
check "a function's call" on_a_function
check "SIGUSR2, before which nothing is written" by_signal
check "a backlog that is too small" too_small
check "a trigger that never fires" never
check "--overwrite keeps the end, with its names and maps" overwrite
check "a process keeps its names after its leader has exited" keeps_names leader-exits
check "and after a double fork" keeps_names double-fork
check "and after a thread has called exec" keeps_names thread-exec
check "and after many maps and forks" keeps_names churn 8000
check "tasks that have ended take no memory" forgets_the_dead
check "nor do those whose end was lost" forgets_after_a_loss
check "a save keeps what a longer span needs; the rest is not recorded, and not lost" longer_span perf.data
check "the same through a pipe" longer_span -
check "wrong conditions and options" bad_options
finish
