#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Spans that never end. The program prints the stamp at which its hung span began.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# Lines of "TSC,COMM,NAME,DETAIL", into "marks".
list() {
	perf-hwclock script --csv --kind mark --fields tsc,comm,name,detail | sed 1d >marks
}

# only_hung_is_open FILE: apart from a span of the steady thread, which may be in one.
only_hung_is_open() {
	list
	same "$(grep ' open$' marks | grep -v ,steady, | cut -d, -f1-3)" "$(cat "$1"),stuck,hung"
}

# The span ends with its thread, and not when the recorder notices that.
dies() {
	local exit_ns

	exits 137 perf-hwclock record -q open-marks dies
	only_hung_is_open out
	equal "$(grep -cE ',(inner|outer|phase),' marks)" 401
	exit_ns=$(perf script --show-task-events --ns -F comm,time |
		awk '/stuck.*RECORD_EXIT/ { gsub(/[.:]/, "", $2); print $2 }')
	perf-hwclock report --json --name hung >json
	perf-hwclock script --csv --kind mark --fields ns,name | grep hung | cut -d, -f1 >start
	(((($(cat start) + $(jq .slowest_spans[0].duration_ns json) - 10#$exit_ns) / 10000) == 0))
	perf script >/dev/null 2>err
	equal "$(cat err)" ''
}

start_program() {
	"$@" open-marks hangs >begin &
	program=$!
	trap 'pkill -KILL -P $program || kill $program' EXIT
	until [ -s begin ]; do sleep 0.05; done
	target=$(pgrep -P $program || echo $program)
}

# attaches [WRAPPER...]
attaches() {
	[ $# = 0 ] || need_root
	start_program "$@"
	perf-hwclock record -q -p "$target" sleep 0.2
	only_hung_is_open begin
	lacks marks ',(inner|outer|phase),'
	# It lasts through the recording, so past the start of the middle steady span.
	awk -F'[,= ]' '$3 == "hung" { end = $5 } $3 == "steady" { starts[count++] = $1 }
		END { exit !(count && end >= starts[int((count - 1) / 2)]) }' marks
}

hands_over() {
	exits 0 perf-hwclock record -q open-marks hands-over
	only_hung_is_open out
	equal "$(grep -c ,request, marks)" 20000
	# A finished span hides its own open sample from our readers, but not from perf.
	same "$(perf script -F event | grep -c hwclock-marks)" "$(wc -l <marks)"
}

overflows() {
	exits 0 perf-hwclock record -q open-marks overflows
	has err 'lost [0-9]+ marks'
	only_hung_is_open out
}

abandons() {
	exits 0 perf-hwclock record -q open-marks abandons
	has err 'more than 65536 spans were open at once'
	list
	has marks ',hung,.* open$'
}

# Each save shows the span open, and readers give it once.
flight() {
	start_program
	perf-hwclock record -q --trigger 'span:steady>1ms' --max-triggers 3 -p "$target"
	only_hung_is_open begin
	(($(grep -c ,steady, marks) >= 3))
}

# A trigger on the hung span itself.
trigger() {
	exits "$1" perf-hwclock record --trigger 'span:hung>20ms' --window 1ms "${@:2}"
	equal "$(grep -c 'hung has not ended after' err)" 1
}

saved_at_the_end() {
	start_program
	trigger 0 -p "$target" sleep 0.2
	only_hung_is_open begin
}

saved_at_a_crash() {
	trigger 0 sh -c 'open-marks dies; sleep 0.2; share-marks threads 1'
	only_hung_is_open out
	has marks ',phase,'
}

# The steady spans fill the backlog. The phase is from the hung span's first moment.
saved_in_time() {
	perf-hwclock record --trigger 'span:hung>20ms' --window 1ms --backlog 64K --max-triggers 1 \
		open-marks hangs >begin 2>err &
	trap 'pkill -KILL -P $!' EXIT
	until grep -qs '^perf hwclock record: wrote' err; do sleep 0.1; done
	has err 'hung has not ended after'
	lacks err 'too small'
	list
	has marks "^$(cat begin),stuck,hung,.* open$"
	has marks ',phase,'
}

check "a span that is open when its program is killed" dies
check "one that began before -p" attaches
check "in a container" attaches unshare -pfn
check "spans that end in another thread are not open" hands_over
check "nor is one whose end was lost" overflows
check "abandoned starts take bounded memory" abandons
check "a flight recorder's saves have the open spans" flight
check "an open span triggers when the recording ends" saved_at_the_end
check "when its process does" saved_at_a_crash
check "and before the backlog loses its start" saved_in_time
finish
