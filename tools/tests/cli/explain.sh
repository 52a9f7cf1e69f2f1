#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "explain" on real programs whose slow request has a cause that the test planted.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# The priority keeps other tests from being the cause.
record() {
	need_root
	nice -n -20 perf-hwclock record -q "${@:2}" -- planted "$1"
	exits 0 perf-hwclock explain --json
}

# first_cause CAUSE JQ EXPECTED: in the slowest span, and against the typical ones.
first_cause() {
	local summary="[.state, .reason, .function, $2] | join(\" \")"

	record "$1" --waits
	equal "$(jq -r ".spans[0].causes[0] | $summary" out)" "$3"
	equal "$(jq '.spans | all(.running_ns + .runnable_ns + .blocked_ns + .unknown_ns -
		.duration_ns | fabs <= 4)' out)" true
	exits 0 perf-hwclock explain --json --top 1
	equal "$(jq -r ".comparisons[0].causes[0] | $summary" out)" "$3"
	exits 0 perf-hwclock explain --top 1
	has <(sed -n 2p out) "^ +\+.* $(perf-hwclock explain --json --top 1 | jq -r '.comparisons[0].path[0].function')"
}

# How long a disk takes is up to the machine, so this need not be the first cause.
disk() {
	record disk --waits
	equal "$(jq -r '.spans[0].causes | map(select(.state == "blocked"))[0] |
		"\(.reason) \(.function)"' out)" 'disk sync_file'
}

# perf sched timehist is the judge of the time for which the thread waited.
stock_sched_recording() {
	local theirs ours range

	need_root
	nice -n -20 perf sched record -q -g -m 16M -- planted mutex >/dev/null 2>&1
	perf-hwclock explain --json --comm planted | jq '.spans |= map(select(.comm == "planted"))' >out
	equal "$(jq -r '.spans[0].causes[0] | "\(.state) \(.reason) \(.by_comm)"' out)" 'blocked lock holder'
	read -r theirs range < <(perf sched timehist --no-call-graph 2>/dev/null | awk '
		$3 ~ /^planted\[/ && $4 - $5 > most { most = $4 - $5; end = $1 - $6 / 1e3; start = end - $4 / 1e3 }
		END { printf "%d %.6f,%.6f\n", most * 1e6, start, end }')
	ours=$(perf-hwclock explain --json --comm planted --time "$range" | jq '.spans[0].blocked_ns')
	((ours > 100000000 && ours - theirs < 200000 && theirs - ours < 200000)) || fail "$ours, $theirs"
}

only_switches() {
	record mutex --switch-events -g -e cpu-clock
	equal "$(jq -c '[.has_wakeups, (.spans[0].causes[0] | .state, .by_tid)]' out)" '[false,"blocked",null]'
	perf-hwclock explain >out 2>&1
	has out --waits
}

no_switches() {
	record sleep -e cpu-clock
	equal "$(jq -c '[.has_switches, (.spans[0] | .blocked_ns, .unknown_ns > 190000000)]' out)" '[false,0,true]'
}

no_tracepoints() {
	need_root
	unshare -m sh -ec 'mount -t tmpfs none /sys/kernel/tracing; mount -t tmpfs none /sys/kernel/debug
		setpriv --bounding-set -sys_admin perf-hwclock record --waits -- planted sleep' 2>err
	has err 'warning: .*tracepoints'
	exits 0 perf-hwclock explain --json
	equal "$(jq -r '.spans[0].causes[0] | "\(.state) \(.function)"' out)" 'blocked nap'
}

profile_of_samples() {
	record compute -g -e cpu-clock
	exits 0 perf-hwclock functions --json
	equal "$(jq -r '.source, .functions[0].name' out | xargs)" 'samples rare_path'
	same "$(jq '.functions[0].samples' out)" "$(perf script -G -F ip,sym | grep -cw rare_path)"
	same "$(jq '[.functions[].samples] | add' out)" "$(perf script -G -F event | grep -c cpu-clock)"
	has <(perf-hwclock functions --folded) ';main;rare_path [0-9]+$'
}

check "a rare slow path that computes" first_cause compute .by_comm 'running computing rare_path '
check "a sleep" first_cause sleep .by_comm 'blocked sleep nap timer'
check "a mutex, and its holder" first_cause mutex '.by_comm, .by_stack[-1]' \
	'blocked lock take_inner holder hold_inner'
check "a chain of two mutexes" first_cause chain '.by_comm, (.chain[0] | .function, .by_comm)' \
	'blocked lock take_outer middle take_inner holder'
check "a pipe, whose writer slept" first_cause pipe '.by_comm, .chain[0].function' \
	'blocked pipe read_pipe writer nap'
check "page faults" first_cause faults empty 'running page fault touch_pages'
check "a CPU hog" first_cause hog '.by_comm, .by_stack[-1]' 'runnable preempted share_cpu hog hog_cpu'
check "a disk" disk
check "a recording of perf sched record" stock_sched_recording
check "without wake-ups, the waker is unknown" only_switches
check "without switches, the wait is" no_switches
check "--waits records what it may" no_tracepoints
check "functions gives the usual profile of samples" profile_of_samples
finish
