#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A mark of perf-hwclock-marks.h against a bare rdtsc.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"

mark-cost "$dir/marks.csv"

awk 'BEGIN { print "tsc,end,tid,name"
	for (i = 1; i <= 1e7; i++) printf "%.0f,%.0f,%d,request\n", 1e6 + i * 100, 1e6 + i * 100 + i % 977, 1 + i % 2 }' >"$dir/marks.csv"
make-trace "$dir/perf.data" switches=0,1000000,1000000,1001
echo "report on ten million marks: $(peak perf-hwclock report -i "$dir/perf.data" --marks "$dir/marks.csv") MB"
