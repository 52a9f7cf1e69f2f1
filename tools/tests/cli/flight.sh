#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --trigger and --overwrite.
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
	exits 0 perf-hwclock record --overwrite --backlog 64K -F 10000 -- planted compute 2000
	(($(stat -c %s perf.data) < 100000))
	equal "$(perf-hwclock functions --json | jq -r '.functions[0].name')" rare_path
	has <(perf script -F comm,ip,sym) 'planted .* rare_path'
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
check "wrong conditions and options" bad_options
finish
