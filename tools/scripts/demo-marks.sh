#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Record a program that marks its requests, ask why some were slow, and export
# the timeline. The files stay in $BUILD/demo.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

BUILD=$(realpath "${BUILD:-$ROOT/build}")
out=${BUILD#"$ROOT"/}
make -s -C "$ROOT" O="$out" tools "$out/examples/requests"
export PATH=$BUILD:$BUILD/examples:$PATH
mkdir -p "$BUILD/demo"
cd "$BUILD/demo"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

record=(perf-hwclock record -o requests.data --waits -- requests)

echo "tools/examples/requests.c stamps its requests with rdtsc; a few are slow."
# Debian's kernels keep perf from ordinary users altogether.
if ((EUID && $(cat /proc/sys/kernel/perf_event_paranoid) > 2)); then
	echo "kernel.perf_event_paranoid is above 2, so this is recorded in the test VM."
	show "$ROOT/selftests/vm/run.sh" "PATH=$BUILD:$BUILD/examples ${record[*]}"
else
	show "${record[@]}"
fi
show perf-hwclock report -i requests.data
show perf-hwclock export -i requests.data -o requests.pftrace
printf '\nOpen %s in https://ui.perfetto.dev\n' "$BUILD/demo/requests.pftrace"
show perf-hwclock explain -i requests.data --name request --top 4
