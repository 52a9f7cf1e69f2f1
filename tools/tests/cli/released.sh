#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Programs and files of each release work today, with the same results.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/released/outputs.sh
. "$ROOT/tools/tests/released/outputs.sh"

# build SOURCE: against the release's headers, for today's shared library.
build() {
	cc -D_GNU_SOURCE -pthread -I"$release/include" -o "$SCRATCH/$(basename "$1" .c)" "$1" \
		-L"$BUILD" -Wl,-rpath,"$BUILD" -lperf-hwclock
}

symbols() {
	nm -D --defined-only "$BUILD/libperf-hwclock.so.0" | awk '$2 == "T" { print $3 }' | sort >today
	has "$release/symbols" hwclock_timeline_open
	subset "$release/symbols" today
}

# JSON may have gained keys, but each one that was there has its value.
same_results() {
	local kind

	cp "$release/$1.csv" .
	zcat "$release/$1.data.gz" >"$1.data"
	outputs "$1" "$SCRATCH/reader"
	for kind in script api; do
		zcat "$release/$1.$kind.gz" | diff - "$1.$kind"
	done
	zcat "$release/$1.json.gz" | jq -c --slurpfile today "$1.json" '
		tostream | select(length == 2) | . as [$path, $value] |
		select(($today[0] | getpath($path)) != $value)' | silent
}

records_and_marks() {
	build "$ROOT/tools/examples/fault-time.c"
	exits 0 "$SCRATCH/fault-time"
	has out '^route '
	build "$ROOT/tools/examples/requests.c"
	"$SCRATCH/requests" m.csv
	equal "$(list-marks m.csv | grep -cw request)" 120
}

# From v2 on, a recording has the marks that its program also wrote to the table.
own_marks() {
	zcat "$release/requests.data.gz" >perf.data
	perf-hwclock script --csv >own
	zcat "$release/requests.script.gz" | identical own -
}

# From v2 on, a program has rings. Its table says what the recording should have.
program_is_recorded() {
	perf-hwclock record -q "$SCRATCH/requests" m.csv
	perf-hwclock script --csv --kind mark >own
	perf-hwclock script --csv --kind mark --marks m.csv | identical own -
	equal "$(grep -cw request own)" 120
}

for release in "$ROOT"/tools/tests/released/v*; do
	version=${release##*/}
	check "$version: every symbol is there, with its version" symbols
	check "$version: a reader builds on its headers" build "$ROOT/tools/tests/released/reader.c"
	check "$version: so do the clock's and the marks' examples, and they run" records_and_marks
	for file in "$release"/*.data.gz; do
		check "$version: ${file##*/} reads the same" same_results "$(basename "$file" .data.gz)"
	done
	[ "$version" != v1 ] || continue
	check "$version: so do the marks inside a recording" own_marks
	check "$version: a program that has its marks header is recorded" program_is_recorded
done
finish
