#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What convert writes, in this tree's unpatched perf. The PT PMU is emulated.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/calls.sh
. "$ROOT/tools/tests/calls.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

use_stock_perf
guest=$SCRATCH/guest

# The PMU shows a wait of 32 MTC periods as a sleep, with a TSC packet. At the
# default period a slow host has so many of those that the ratio does not matter.
misplaced() {
	mkdir "$guest"
	APPEND=testvm.zero_ratios=1 vm "cd /tmp &&
		perf record -NB --no-bpf-event -m,8M -o perf.data -k perf_hw_clock \
			-e intel_pt/mtc_period=6/u calls >brackets && chmod a+r perf.data &&
		cp perf.data brackets '$guest'"
	list-records "$guest/perf.data" >list
	has list '^pt 20 0:0 '
	call_table perf "$guest/perf.data" "$guest/brackets" >table
	has table '^[0-9 ]+ wrong$'
}
check "unpatched perf misplaces the calls of a guest with ratio 0:0" misplaced

calls_right() {
	perf-hwclock convert --to "$1" -i "$guest/perf.data" -o data
	all_calls_right perf data "$guest/brackets"
}
check "after --to ns it gets all 200 right" calls_right ns
check "and after --to ticks" calls_right ticks

record_times() {
	list-records "$1" | awk '$1 == "record" && $2 { print $2 }'
}

round_trip() {
	local khz before after

	perf-hwclock convert --to ns -i "$guest/perf.data" -o ns
	perf-hwclock convert --to ticks -i ns -o ticks
	khz=$(list-records ticks | awk '$1 == "clock" { print $4 }')
	paste <(record_times "$guest/perf.data") <(record_times ticks) >pairs
	[ "$(wc -l <pairs)" -gt 10 ]
	while read -r before after; do
		((after <= before && before - after <= 2 * khz / 1000000)) ||
			fail "$before came back as $after"
	done <pairs
}
check "the kernel's ticks come back from ns to within 2 ns" round_trip

# accepted INPUT: perf reads both units, and injects into them, with no warning.
accepted() {
	local unit

	for unit in ticks ns; do
		perf-hwclock convert --to $unit -i "$1" -o $unit
		same_as_perf $unit 2>warnings
		perf inject -b -i $unit -o injected 2>>warnings
		lacks warnings .
		equal "$(ours injected)" "$(ours $unit)"
		set -- $unit
	done
}

own_recording() {
	perf-hwclock record -o data -g --switch-events -F 10000 -e cpu-clock:u \
		-- "${SPIN[@]}"
	accepted data
}
check "a converted recording of ours is an ordinary file" own_recording

other_perfs() {
	make-recording other-perfs >data
	perf-hwclock convert --to ticks -i data -o ticks
	same_as_perf ticks 2>warnings
	lacks warnings .
}
check "so is one with records that only older or newer perf takes" other_perfs

flattened() {
	record -o data "$@"
	perf-hwclock convert --to ns -i data -o flat
	equal "$(perfs flat 2>warnings)" "$(perfs data)"
	lacks warnings .
}
check "a compressed directory becomes one plain file" flattened -z --threads

finish
