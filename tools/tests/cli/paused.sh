#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings that stock perf paused in mid-run.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# record OPTION... COMMAND...: and explain the thread named $comm.
record() {
	need_root
	rm -f control
	mkfifo control
	nice -n -20 perf record -q -B -N --no-bpf-event --switch-events -e cpu-clock:u "$@"
	exits 0 perf-hwclock explain --json --threads --comm "${comm:-worker}"
}

# says JQ EXPECTED
says() {
	equal "$(jq -r ".spans[0] | [$1] | map(tostring) | join(\" \")" out)" "$2"
}

the_pause_is_unknown() {
	says '.unknown_ns > 200e6, .running_ns > 20e6' 'true true'
}

ranges() {
	local option

	for option in '-D 0-150,450-2000' -qD0-150,450-2000 --delay=0-150,450-2000 '--del 0-150,450-2000'; do
		# shellcheck disable=SC2086
		record $option -- busy 600
		the_pause_is_unknown
	done
}

commands() {
	record --control fifo:control -- sh -c 'busy 700 & sleep .15; echo disable >control; sleep .3; echo enable >control; wait'
	the_pause_is_unknown
}

# perf can pause the samples and leave the switches on, and then there is no silence.
missing_samples() {
	local comm=sched-pipe unseen='any(.causes[]; .reason == "unseen kernel")'

	record -- perf bench sched pipe -l 20000
	says "$unseen" true
	record --control fifo:control -- perf bench sched pipe -l 20000
	says "$unseen" false
}

slow_samples() {
	record --control fifo:control -F 99 -- busy 600
	says '.running_ns > .duration_ns / 5' true
}

options_of_the_workload() {
	record -F 1 -- sh -c 'busy 300' --control fifo:control -D 1-2
	says '.unknown_ns < .duration_ns / 2' true
}

check "the time between two ranges of --delay is unknown" ranges
check "so is the time between disable and enable" commands
check "missing samples do not show that a thread was in the kernel" missing_samples
check "the time between two samples is no pause" slow_samples
check "the workload's options are not perf's" options_of_the_workload
finish
