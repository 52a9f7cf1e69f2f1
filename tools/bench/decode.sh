#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report and script beside stock perf and libipt, on two real PT streams that
# are repeated with time kept rising. The files are in the page cache.
# Each is also read at its own short size. MB=200 is the long one;
# perf's log is so slow that it gets LOG_MB=10 of it.

# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"

: "${CORPUS:=$BUILD/../../shared/traces}"
: "${MB:=200}" "${RUNS:=5}" "${LOG_MB:=10}" "${LARGE_MB:=2000}" "${STREAMS:=quipper cyc}"
if [ ! -d "$CORPUS/quipper" ]; then
	echo "There are no recordings in $CORPUS; set CORPUS." >&2
	exit 1
fi

# repeat STREAM OUTPUT MEGABYTES [-r]
repeat() {
	if [ "$1" = quipper ]; then
		repeat-trace "${@:4}" "$CORPUS/quipper/perf.data.intel_pt-4.14" "$2" "$3"
	else
		repeat-trace "${@:4}" "$CORPUS/dynamorio/pt.bin" "$2" "$3" 308 2 37
	fi
	sync "$2"
}

# The contenders take turns, so that a machine's slow spells hit them all.
speed() {
	local data=$dir/perf.data size

	repeat "$1" "$data" "$MB"
	repeat "$1" "$dir/bare" "$MB" -r
	repeat "$1" "$dir/short" "$LOG_MB"
	repeat "$1" "$dir/once" 0
	size=$(trace_mb "$dir/once")
	best=()
	for ((i = 0; i < RUNS; i++)); do
		run one "$MB" perf-hwclock report -j1 -i "$data"
		run two "$MB" perf-hwclock report -j2 -i "$data"
		run pair $((2 * MB)) twice perf-hwclock report -j1 -i "$data"
		HWCLOCK_NO_SIMD=avx512 run avx2 "$MB" perf-hwclock report -j1 -i "$data"
		HWCLOCK_NO_SIMD=1 run scalar "$MB" perf-hwclock report -j1 -i "$data"
		run csv "$MB" perf-hwclock script --csv -i "$data"
		run csv_one "$MB" perf-hwclock script --csv -j1 -i "$data"
		run perf "$MB" perf script --itrace=qe -i "$data"
		run ipt "$MB" libipt-loop "$dir/bare"
		run log "$LOG_MB" perf script --itrace=qd+o-a -i "$dir/short"
		run once "$size" perf-hwclock report -j1 -i "$dir/once"
		run perf_once "$size" perf script --itrace=qe -i "$dir/once"
	done

	printf '%-46s %7s %7s %8s\n' "$1 stream, $MB MB" MB/s peer ratio
	row "report -j1, perf script --itrace=qe" one perf
	row "the same on $size MB" once perf_once
	row "report -j1, libipt's packet loop" one ipt
	row "report -j1 without AVX-512, perf as above" avx2 perf
	row "report -j1 without vectors, perf as above" scalar perf
	row "report -j2, report -j1" two one
	row "two of report -j1 at once, one" pair one
	row "script --csv, perf's --itrace=qd log" csv log
	row "script --csv -j1, the same" csv_one log
}

# scaling COMMAND...: time is linear if the rate stays the same.
scaling() {
	local size

	printf '  %-28s' "$*"
	for size in "$MB" "$LARGE_MB"; do
		printf ' %7s' "$(peak "$@" -i "$dir/$size")"
		best=()
		for _ in 1 2; do
			run rate "$size" "$@" -i "$dir/$size"
		done
		printf ' %7.0f' "${best[rate]}"
	done
	echo
}

memory() {
	rm -f "${dir:?}"/*
	repeat quipper "$dir/$MB" "$MB"
	repeat quipper "$dir/$LARGE_MB" "$LARGE_MB"
	printf '%-30s %15s %15s\n' "quipper stream" "$MB MB" "$LARGE_MB MB"
	printf '%-30s %7s %7s %7s %7s\n' "" "peak MB" MB/s "peak MB" MB/s
	scaling perf-hwclock report -j1
	scaling perf-hwclock report
	scaling perf-hwclock script --csv
	printf '  %-28s %7s %7s %7s\n' "perf script --itrace=qe" \
		"$(peak perf script --itrace=qe -i "$dir/$MB")" "" "$(peak perf script --itrace=qe -i "$dir/$LARGE_MB")"
	one-span "$dir/$LARGE_MB"
	rm "$dir/$LARGE_MB"
	make-trace "$dir/samples" with-aux-samples random=1,1000 "samples=0,5,1100000,100000,$((LARGE_MB * 1000))"
	echo "report on $(du -m "$dir/samples" | cut -f1) MB of 1 kB AUX samples:" \
		"$(peak perf-hwclock report -i "$dir/samples" 2>/dev/null) MB"
}

for stream in $STREAMS; do
	speed "$stream"
done
((!LARGE_MB)) || memory
