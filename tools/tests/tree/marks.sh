#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This tree's unpatched perf records with "--perf", and reads every kind of mark.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

use_stock_perf

# reads OPTION...: 401 finished spans and an open one.
reads() {
	exits 0 perf-hwclock record -q -N "$@" -- sh -c 'open-marks dies; true'
	perf-hwclock script --csv --kind mark --fields comm,name,detail >marks
	has marks '^stuck,hung,.* open$'
	{
		equal "$(perf script -F event | grep -c hwclock-marks)" 402
		perf report --stdio >/dev/null
		perf inject -b -i perf.data -o injected
	} 2>err
	equal "$(cat err)" ''
	perf-hwclock script --csv --kind mark --fields comm,name,detail -i injected | identical - marks
}

check "in a recording of ours" reads
check "added to its own" reads --perf --no-bpf-event -g
check "also compressed" reads --perf --no-bpf-event -z
finish
