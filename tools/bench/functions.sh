#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "functions" beside the installed perf and libipt, each with its start, on traces that the
# test VM records once. They are kept in $BUILD/bench-traces.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"

: "${LARGE_MB:=2000}" "${TRACES:=python loop kernel}"
traces=$BUILD/bench-traces

# In the guest. MTC is off: an emulated CPU is so slow that it would be most of the trace.
record_all() {
	record() {
		perf-hwclock record -q -m ,128M --per-thread -o "$1.data" "${@:2}" >/dev/null
	}
	record python -e intel_pt/mtc=0/u /usr/bin/python3 -SIc 'sum(len(str(i * i)) for i in range(600000))'
	record loop -e intel_pt/mtc=0/u stacks 6000000
	record kernel -e intel_pt/mtc=0/ --kcore cat /proc/kallsyms{,,,,,,,}{,,}
}

if [ ! -d "$traces" ]; then
	(cd "$dir" && "$ROOT/selftests/vm/run.sh" "$(declare -f record_all); set -e
		mkdir /tmp/out; cd /tmp/out; HOME=/tmp/out record_all; tar -b 512 -cf '$dir/files' .")
	mkdir "$traces"
	tar -xf "$dir/files" --no-same-owner -C "$traces"
fi
export HOME=$traces

speed() {
	local data=$traces/$1.data size

	size=$(perf-hwclock report --json -i "$data" | jq '[.queues[].bytes] | add / 1e5 | round / 10')
	best=()
	for _ in 1 2; do
		for _ in {1..5}; do
			run one "$size" perf-hwclock functions -j1 -i "$data"
			run two "$size" perf-hwclock functions -j2 -i "$data"
			run pair "$size" twice perf-hwclock functions -j1 -i "$data"
		done
		run ipt "$size" libipt-flow -b "$data" "$HOME"/.debug/\[vdso\]/*/vdso 2>/dev/null
		run decode "$size" perf script --itrace=e -i "$data"
		run calls "$size" perf script --itrace=cr -i "$data"
	done
	best[pair]=$(jq -n "2 * ${best[pair]}")

	printf '%-46s %7s %7s %8s\n' "$1, $size MB" MB/s peer ratio
	row "functions -j1, perf script --itrace=e" one decode
	row "functions -j1, perf script --itrace=cr" one calls
	row "functions -j1, libipt's block decoder" one ipt
	row "functions -j2, functions -j1" two one
	row "two of functions -j1 at once, one" pair one
}

memory() {
	make-flow 1 20000000 "$dir/image" "$dir/part" >/dev/null
	for ((i = 0; i <= LARGE_MB / $(du -m "$dir/part" | cut -f1); i++)); do
		cat "$dir/part"
	done >"$dir/trace"
	echo "functions on $(du -m "$dir/trace" | cut -f1) MB of a generated trace:" \
		"$(peak perf-hwclock functions --raw -i "$dir/trace" --image "$dir/image@0x400000" 2>/dev/null) MB"
}

for name in $TRACES; do
	speed "$name"
done
((!LARGE_MB)) || memory
