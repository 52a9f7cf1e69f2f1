#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks and "explain" beside the installed perf. It needs root.
# SAMPLES=1000000 is the size; a tenth of it is unwound, since each takes 4 kB.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"

: "${SAMPLES:=1000000}" "${LARGE:=10}"
export HOME=$dir
cd "$dir"

# Python compiles its own library, again and again, for as long as that many samples take.
sample() {
	perf record -q -e cpu-clock -c 25000 -m 16M -o "$1" "${@:3}" -- /usr/bin/python3 -SIc "
import argparse, time
source = open(argparse.__file__).read()
while time.process_time() < $2 * 25e-6: compile(source, '', 'exec')"
}

# switch FILE SAMPLES: two tasks wake each other through a pipe.
switch() {
	perf sched record -q -g -m 32M -o "$1" -- taskset -c 0 perf bench sched pipe -l $(($2 / 5)) >/dev/null 2>&1
}

# race WHAT FILE OURS THEIRS
race() {
	local thousands

	thousands=$(($(perf-hwclock script --kind sample --fields tid -i "$2" | wc -l) / 1000))
	best=()
	for _ in {1..5}; do
		# shellcheck disable=SC2086
		run ours $thousands perf-hwclock $3 -i "$2"
		# shellcheck disable=SC2086
		run theirs $thousands perf $4 -i "$2" 2>/dev/null
	done
	row "$1, ${thousands}k" ours theirs
}

printf '%-46s %7s %7s %8s\n' "thousands of samples a second" ours perf ratio
sample chains "$SAMPLES" -g
race "stacks, perf script" chains "script --fields tid,stack" "script -F tid,ip,sym"
sample dwarf $((SAMPLES / 10)) --call-graph dwarf,4096
race "DWARF stacks, the same" dwarf "script --fields tid,stack" "script -F tid,ip,sym --no-inline"
switch sched "$SAMPLES"
race "explain, perf sched timehist" sched explain "sched timehist"
rm chains dwarf

if ((LARGE)); then
	switch large $((SAMPLES * LARGE))
	for file in sched large; do
		best=()
		run rate "$(du -m $file | cut -f1)" perf-hwclock explain -i $file
		printf 'explain on %d MB: %.0f MB/s, %d MB of memory\n' "$(du -m $file | cut -f1)" \
			"${best[rate]}" "$(peak perf-hwclock explain -i $file)"
	done
	rm large
fi
