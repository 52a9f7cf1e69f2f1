#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report and script beside stock perf and libipt, on two real PT streams that
# are repeated with time kept rising. The files are in the page cache.
# MB=200 is their size; perf's log is so slow that it gets LOG_MB=10 of it.
set -eu -o pipefail

: "${BUILD:=$(dirname "$0")/../../build}" "${CORPUS:=$BUILD/../../shared/traces}"
: "${MB:=200}" "${LOG_MB:=10}" "${LARGE_MB:=2000}" "${STREAMS:=quipper cyc}"
export PATH=$BUILD:$BUILD/bench:$BUILD/tests/programs:$PATH LC_ALL=C
if [ ! -d "$CORPUS/quipper" ]; then
	echo "There are no recordings in $CORPUS; set CORPUS." >&2
	exit 1
fi
dir=$(mktemp -d "$BUILD/bench.XXXXXX")
trap 'rm -rf "$dir"' EXIT

# repeat STREAM OUTPUT MEGABYTES [-r]
repeat() {
	if [ "$1" = quipper ]; then
		repeat-trace "${@:4}" "$CORPUS/quipper/perf.data.intel_pt-4.14" "$2" "$3"
	else
		repeat-trace "${@:4}" "$CORPUS/dynamorio/pt.bin" "$2" "$3" 308 2 37
	fi
	sync "$2"
}

# rate MEGABYTES RUNS COMMAND...: MB/s in the fastest run
rate() {
	local size=$1 runs=$2 best=0 start took

	shift 2
	while ((runs--)); do
		start=${EPOCHREALTIME/./}
		"$@" >/dev/null
		took=$((${EPOCHREALTIME/./} - start))
		((best && took >= best)) || best=$took
	done
	awk -v size="$size" -v us="$best" 'BEGIN { print size * 1e6 / us }'
}

# row WHAT OURS PEER
row() {
	awk -v what="$1" -v ours="$2" -v peer="$3" 'BEGIN {
		printf "  %-44s %7.0f %7.1f %7.2fx\n", what, ours, peer, ours / peer }'
}

speed() {
	local data=$dir/perf.data one two avx2 scalar csv csv_one peer ipt log

	repeat "$1" "$data" "$MB"
	repeat "$1" "$dir/bare" "$MB" -r
	repeat "$1" "$dir/short" "$LOG_MB"
	one=$(rate "$MB" 9 perf-hwclock report -j1 -i "$data")
	two=$(rate "$MB" 9 perf-hwclock report -j2 -i "$data")
	avx2=$(HWCLOCK_NO_SIMD=avx512 rate "$MB" 9 perf-hwclock report -j1 -i "$data")
	scalar=$(HWCLOCK_NO_SIMD=1 rate "$MB" 3 perf-hwclock report -j1 -i "$data")
	csv=$(rate "$MB" 2 perf-hwclock script --csv -i "$data")
	csv_one=$(rate "$MB" 2 perf-hwclock script --csv -j1 -i "$data")
	peer=$(rate "$MB" 2 perf script --itrace=qe -i "$data")
	ipt=$(rate "$MB" 2 libipt-loop "$dir/bare")
	log=$(rate "$LOG_MB" 1 perf script --itrace=qd+o-a -i "$dir/short")

	printf '%-46s %7s %7s %8s\n' "$1 stream, $MB MB" MB/s peer ratio
	row "report -j1, perf script --itrace=qe" "$one" "$peer"
	row "report -j1, libipt's packet loop" "$one" "$ipt"
	row "report -j1 without AVX-512, perf as above" "$avx2" "$peer"
	row "report -j1 without vectors, perf as above" "$scalar" "$peer"
	row "report -j2, report -j1" "$two" "$one"
	row "script --csv, perf's --itrace=qd log" "$csv" "$log"
	row "script --csv -j1, the same" "$csv_one" "$log"
}

# peak MEGABYTES COMMAND...
peak() {
	env time -o "$dir/time" -f %M "${@:2}" -i "$dir/$1" >/dev/null
	awk '{ printf "%.0f", $1 / 1024 }' "$dir/time"
}

# scaling COMMAND...: time is linear if the rate stays the same.
scaling() {
	local size

	printf '  %-28s' "$*"
	for size in "$MB" "$LARGE_MB"; do
		printf ' %7s' "$(peak "$size" "$@")"
		printf ' %7.0f' "$(rate "$size" 2 "$@" -i "$dir/$size")"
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
		"$(peak "$MB" perf script --itrace=qe)" "" "$(peak "$LARGE_MB" perf script --itrace=qe)"
}

for stream in $STREAMS; do
	speed "$stream"
done
((!LARGE_MB)) || memory
