#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "explain" at its hardest: THREADS=10000 threads pass a token round, and each wait is a span
# whose path goes through all the others. It needs root. TURNS=300000 is about 200 MB, and
# LARGE=10 adds a file of so many times that, which takes minutes to record.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"

: "${THREADS:=10000}" "${TURNS:=300000}" "${LARGE:=10}"
export HOME=$dir
cd "$dir"

# measure TURNS
measure() {
	local size options

	perf-hwclock record -q --waits -m 64M -- hand-offs ring "$THREADS" "$1"
	size=$(du -m perf.data | cut -f1)
	printf '%-46s %7s %7s %8s\n' "$size MB and $1 spans, in MB a second" ours perf ratio
	for options in '' --json --requests --threads; do
		best=()
		# shellcheck disable=SC2086
		run ours "$size" env time -o memory -f %M perf-hwclock explain $options
		run theirs "$size" perf sched timehist 2>/dev/null
		row "explain $options, in $(($(<memory) / 1024)) MB" ours theirs
	done
}

measure "$TURNS"
((!LARGE)) || measure $((TURNS * LARGE))
