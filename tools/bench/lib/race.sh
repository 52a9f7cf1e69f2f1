#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the benchmarks share: a directory $dir, and timing commands beside each other.
set -eu -o pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
: "${BUILD:=$ROOT/build}"
export BUILD PATH=$BUILD:$BUILD/bench:$BUILD/tests/programs:$PATH LC_ALL=C
dir=$(mktemp -d "$BUILD/bench.XXXXXX")
trap 'rm -rf "$dir"' EXIT

declare -A best

# run NAME WORK COMMAND...: keep the most WORK in a second under that name, and add this run's
# to the file $dir/NAME.speeds.
run() {
	local start=${EPOCHREALTIME/./} us

	"${@:3}" >/dev/null
	us=$((${EPOCHREALTIME/./} - start))
	best[$1]=$(awk -v size="$2" -v us=$us -v old="${best[$1]:-0}" -v all="$dir/$1.speeds" \
		'BEGIN { new = size * 1e6 / us; print new >>all; print (new > old ? new : old) }')
}

# What the machine's second core is worth at best.
twice() {
	"$@" &
	"$@"
	wait $!
}

# row WHAT OURS PEER
row() {
	awk -v what="$1" -v ours="${best[$2]}" -v peer="${best[$3]}" 'BEGIN {
		printf "  %-44s %7.1f %7.1f %7.2fx\n", what, ours, peer, ours / peer }'
}

# peak COMMAND...: in megabytes.
peak() {
	env time -o "$dir/time" -f %M "$@" >/dev/null
	awk '{ printf "%.0f", $1 / 1024 }' "$dir/time"
}

# trace_mb RECORDING: the size of its PT data.
trace_mb() {
	perf-hwclock report --json -i "$1" | jq '[.queues[].bytes] | add / 1e6'
}
