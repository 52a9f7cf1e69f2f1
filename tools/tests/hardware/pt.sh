#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Intel PT on the kernel's own driver, judged by rdtsc reads, perf and libipt.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/machine.sh
. "$ROOT/tools/tests/machine.sh"
# shellcheck source=tools/tests/calls.sh
. "$ROOT/tools/tests/calls.sh"
# shellcheck source=tools/tests/flow.sh
. "$ROOT/tools/tests/flow.sh"

perf=$(judging_perf) || exit
HOME=$guest

record_all() {
	local pt=/sys/bus/event_source/devices/intel_pt

	# trace NAME NEEDS RECORDER ARG...: NEEDS are caps, "kernel" and "patches".
	trace() {
		local need

		for need in pt $2; do
			case $need in
			pt) [ -d $pt ] || echo "this machine has no Intel PT" ;;
			kernel) [ -r /proc/kcore ] || echo "needs root and /proc/kcore" ;;
			patches) [ -n "$patched" ] || echo "needs the patched kernel and perf" ;;
			*) [ "$(<$pt/caps/"$need")" = 1 ] || echo "this CPU lacks $need" ;;
			esac >"$1.skip"
			[ ! -s "$1.skip" ] || return 0
		done
		rm "$1.skip"
		"$3" record -m,32M -o "$1.data" "${@:4}" >"$1.out" 2>"$1.log"
	}

	perf-hwclock check --json >check.json
	patched=$(perf record -qNB --no-bpf-event -k perf_hw_clock -e dummy:u -o /dev/null \
		echo yes 2>/dev/null) || patched=

	trace calls mtc perf-hwclock -N -e intel_pt//u calls
	trace cyc psb_cyc perf-hwclock -N -e intel_pt/cyc/u calls
	trace kernel 'mtc kernel' perf-hwclock -N --kcore -e intel_pt// calls kernel
	trace perf 'mtc kernel patches' \
		perf -NB --no-bpf-event --kcore --clockid perf_hw_clock -e intel_pt// calls kernel
	trace flow '' perf-hwclock -N --per-thread -e intel_pt//u control-flow
	trace flow-kernel kernel perf-hwclock -N --per-thread --kcore -e intel_pt// control-flow
	trace ptwrite ptwrite perf-hwclock -N --per-thread -e intel_pt/ptw,fup_on_ptw/u control-flow ptwrite
	trace ls '' perf-hwclock --per-thread -e intel_pt//u ls -l /usr
}

calls_right() {
	recorded "$1"
	lacks "$guest/$1.log" 'truncated|lost'
	"${2:-all_calls_right}" "$perf" "$guest/$1".{data,out}
}

both_sides_right() {
	calls_right "$1"
	CALLEE=si_meminfo calls_right "$1"
}

flow_right() {
	recorded "$1"
	decoders_agree "$perf" "$guest/$1.data"
	[ "$1" = ls ] || equal "$(calls_to "$perf" "$guest/$1.data" leaf)" 400
	[ "$1" != flow-kernel ] || has flow '^call ffff'
}

ptwrites() {
	local round

	flow_right ptwrite
	for ((round = 0; round < 50; round++)); do
		printf 'ptwrite %x\n' $round $((1 << 40 | round))
	done >expected
	grep '^ptwrite' libipt | diff - expected
	equal "$(perf-hwclock script --kind ptw -i "$guest/ptwrite.data" | grep -c ptw)" 100
}

proved() {
	recorded calls
	jq -e '.intel_pt | .branches == 200 and .error_ns <= 1000' "$guest/check.json"
}

check "recording" on_machine record_all
check "200 calls on the right thread, within the MTC period" calls_right calls
check "with cyc, inside their brackets" calls_right cyc all_calls_inside
check "with --kcore, 200 more in the kernel" both_sides_right kernel
check "the same from 'perf record --clockid perf_hw_clock'" both_sides_right perf
check "perf and libipt agree on every kind of branch" flow_right flow
check "and through the kernel" flow_right flow-kernel
check "and on ls" flow_right ls
check "PTWRITE gives its values" ptwrites
check "check proves the trace's time" proved
finish
