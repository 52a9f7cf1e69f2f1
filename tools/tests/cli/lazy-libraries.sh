#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The libraries that the command loads on first use. An empty file stands for a broken one.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

mapfile -t LIBRARIES < <(grep -E ' LIB(DW|PROTOBUF_C|TRACEEVENT|ZSTD|ZYDIS) ' \
	"$BUILD/gen/sonames.h" | cut -d '"' -f 2)

# without LIBRARY... -- ARG...
without() {
	rm -rf broken
	mkdir broken
	while [ "$1" != -- ]; do
		touch "broken/$1"
		shift
	done
	LD_LIBRARY_PATH=broken "$BUILD/perf-hwclock" "${@:2}"
}

not_needed() {
	perf-hwclock record -q -e cpu-clock:u -o perf.data -- phases >/dev/null
	exits 0 without "${LIBRARIES[@]}" -- script --fields tid,tsc
	perf-hwclock script --fields tid,tsc | identical out -
}
check "a run that calls none of them needs none" not_needed

# needed LIBRARY RECORDING
needed() {
	need_corpus
	exits 1 without "$1" -- script -i "$CORPUS/$2"
	has err "broken/$1"
	lacks out .
}
check "a compressed file names a broken libzstd" needed libzstd.so.1 \
	linux-perf-data/sleep.compressed.data
check "and tracepoints a broken libtraceevent" needed libtraceevent.so.1 linuxtracepoints/perf.data

nothing_starts() {
	equal ${#LIBRARIES[@]} 5
	echo old >perf.data
	for library in "${LIBRARIES[@]}"; do
		exits 1 without "$library" -- record -- touch started
		has err "broken/$library"
		[ ! -e started ]
		equal "$(cat perf.data)" old
	done
}
check "the recorder fails before it starts, and not halfway" nothing_starts

finish
