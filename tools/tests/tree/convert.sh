#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What convert writes, in this tree's unpatched perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

use_stock_perf

# accepted INPUT: perf reads both units, and injects into them, with no warning.
accepted() {
	local unit

	for unit in ticks ns; do
		perf-hwclock convert --to $unit -i "$1" -o $unit
		same_as_perf $unit 2>warnings
		perf inject -b -i $unit -o injected 2>>warnings
		lacks warnings .
		same "$(ours injected)" "$(ours $unit)"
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
	same "$(perfs flat 2>warnings)" "$(perfs data)"
	# On a busy machine perf can lose samples, and then says so of both files.
	sed '/^Warning:$/d; /^Processed .* and lost /d' warnings | silent
}
check "a compressed directory becomes one plain file" flattened -z --threads

finish
