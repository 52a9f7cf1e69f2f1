#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "functions" beside the installed perf and libipt, each with its start, on traces that the
# test VM records once with the default options. They are kept in $BUILD/bench-traces.
# CALLS=0 leaves out perf's list of calls, which takes most of the time.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"
# shellcheck source=tools/bench/lib/median.sh
. "$(dirname "$0")/lib/median.sh"

: "${LARGE_MB:=2000}" "${RUNS:=5}" "${CALLS:=1}" "${TRACES:=start dynamic starts python loop kernel}"
traces=$BUILD/bench-traces
readonly STARTS_MB=20

# These three run in the guest. libipt reads one stream, so each program stays on one CPU.
record() {
	taskset -c 1 perf-hwclock record -q -m ,128M -o "$1.data" "${@:2}" >/dev/null
}

# The first run's time is mostly the emulator's, which translates the code.
record_short() {
	for _ in 1 2; do
		record "start$1" -e "intel_pt/$1/u" "$BUILD/bench/hello"
		record "dynamic$1" -e "intel_pt/$1/u" "$BUILD/bench/hello-dynamic"
	done
}

record_long() {
	record "python$1" -e "intel_pt/$1/u" /usr/bin/python3 -SIc 'sum(len(str(i * i)) for i in range(100000))'
	record "loop$1" -e "intel_pt/$1/u" stacks 1500000
	record "kernel$1" -e "intel_pt/$1/" --kcore cat /proc/kallsyms{,,,,}
}

# in_guest SPEEDUP FUNCTION: the guest's clock is that much slower than the host's. Its CPU then
# seems as fast as a real one, and its traces have as many timing packets for their branches.
in_guest() {
	(cd "$dir" && APPEND=testvm.speedup=$1 "$ROOT/selftests/vm/run.sh" "
		$(declare -p BUILD && declare -f record "$2"); set -e; mkdir /tmp/out; cd /tmp/out
		export HOME=/tmp/out; $2 ''; $2 cyc; tar -b 512 -cf '$dir/files' .")
	tar -xf "$dir/files" --no-same-owner -C "$dir/traces"
}

if [ ! -d "$traces" ]; then
	mkdir "$dir/traces"
	# Hardware has about 40 instructions for each MTC in a program's start, where the kernel
	# takes most of the time, and one or two thousand in a loop.
	in_guest 50 record_short
	in_guest 30 record_long
	for terms in '' cyc; do
		repeat-trace -k "$dir/traces/start$terms.data" "$dir/traces/starts$terms.data" $STARTS_MB
	done
	mv "$dir/traces" "$traces"
fi
export HOME=$traces

# Of runs this short, the fastest is mostly luck.
is_short() {
	[[ $1 = @(start|dynamic) ]]
}

run_libipt() {
	run ipt "$1" libipt-flow -b "$2" "$HOME"/.debug/\[vdso\]/*/vdso 2>/dev/null
}

# speed NAME TERMS
speed() {
	local data=$traces/$1$2.data runs=$RUNS size mtcs instructions

	size=$(trace_mb "$data")
	mtcs=$(perf-hwclock report --json -i "$data" | jq '[.queues[].mtcs] | add')
	instructions=$(perf-hwclock functions --json -i "$data" | jq .instructions)
	! is_short "$1" || runs=$((40 * RUNS))
	best=()
	rm -f "$dir"/*.speeds
	while ((runs--)); do
		# The first to run finds the CPU's caches full of perf, so the two take turns at that.
		((runs % 2)) || run_libipt "$size" "$data"
		run one "$size" perf-hwclock functions -j1 -i "$data"
		((runs % 2 == 0)) || run_libipt "$size" "$data"
		run two "$size" perf-hwclock functions -j2 -i "$data"
		run timing "$size" perf-hwclock report -j1 -i "$data"
		run quick "$size" perf script --itrace=qe -i "$data" 2>/dev/null
		((!CALLS)) || run calls "$size" perf script --itrace=cr -i "$data" 2>/dev/null
	done

	printf '%s, intel_pt/%s/: %.3f MB, %d instructions for each MTC\n' "$1" "$2" "$size" \
		$((instructions / mtcs))
	printf '%-46s %7s %7s %8s\n' '' MB/s peer ratio
	row "functions -j1, libipt's block decoder" one ipt
	if is_short "$1"; then
		best[one_median]=$(median "$dir/one.speeds") best[ipt_median]=$(median "$dir/ipt.speeds")
		row "the same by their median runs" one_median ipt_median
	fi
	((!CALLS)) || row "functions -j1, perf script --itrace=cr" one calls
	row "functions -j2, functions -j1" two one
	row "report -j1, perf script --itrace=qe" timing quick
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
	speed "$name" ''
	speed "$name" cyc
done
((!LARGE_MB)) || memory
