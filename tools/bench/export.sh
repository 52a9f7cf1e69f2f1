#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The size of an export beside that of its recording, and its peak memory, for
# two real PT streams that are repeated to MB=1000 with time kept rising.
set -eu -o pipefail

: "${BUILD:=$(dirname "$0")/../../build}" "${CORPUS:=$BUILD/../../shared/traces}"
: "${MB:=1000}"
export PATH=$BUILD:$BUILD/tests/programs:$PATH LC_ALL=C
dir=$(mktemp -d "$BUILD/bench.XXXXXX")
trap 'rm -rf "$dir"' EXIT

# measure TITLE SOURCE [RATIO...]
measure() {
	repeat-trace "$CORPUS/$2" "$dir/perf.data" "$MB" "${@:3}" >/dev/null
	command time -o "$dir/time" -f '%M %U %S' \
		perf-hwclock export -i "$dir/perf.data" -o "$dir/trace" 2>"$dir/err" ||
		{ cat "$dir/err" >&2 && exit 1; }
	stat -c %s "$dir/perf.data" "$dir/trace" | cat - "$dir/time" | xargs |
		awk -v title="$1" '{ printf "%-10s %9.0f %9.1f %7.3f %9.0f %7.1f\n",
			title, $1 / 1e6, $2 / 1e6, $2 / $1, $3 * 1024 / 1e6, $4 + $5 }'
}

printf '%-10s %9s %9s %7s %9s %7s\n' export 'input MB' 'output MB' ratio 'peak MB' 'CPU s'
measure quipper quipper/perf.data.intel_pt-4.14
measure cyc dynamorio/pt.bin 308 2 37
