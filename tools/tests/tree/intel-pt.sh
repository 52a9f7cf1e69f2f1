#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Patched perf records Intel PT in a guest on kvm-clock. Booting is slow, so the
# files under intel-pt/ all judge the same recordings.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/machine.sh
. "$ROOT/tools/tests/machine.sh"
# shellcheck source=tools/tests/calls.sh
. "$ROOT/tools/tests/calls.sh"

patched=$(artifact patched-perf) && stock=$(artifact stock-perf) || exit

# In the guest: record_pt NAME OPTION... [-- COMMAND], by default of "calls".
record_pt() {
	local command=(-- calls)

	[[ " $* " != *' -- '* ]] || command=()
	perf record -NB --buildid-mmap --no-bpf-event -m,16M -o "$1.data" "${@:2}" "${command[@]}" \
		>"$1.calls" 2>"$1.log"
}

# mtc_period=6 where perf's log is read, which the default makes 8 times as long.
with_ratios() {
	local pmu=/sys/bus/event_source/devices/intel_pt

	echo "$(<$pmu/tsc_art_ratio) $(<$pmu/max_nonturbo_ratio)" >ratios
	record_pt ticks-all -k perf_hw_clock -e intel_pt// --kcore
	record_pt ns-user -k perf_hw_clock_ns -e intel_pt//u
	! record_pt monotonic -k monotonic -e intel_pt//u || return

	# These try the driver and our readers more than the tree's perf.
	[ "$KVER" = 6.12 ] || return 0
	record_pt ns-all -k perf_hw_clock_ns -e intel_pt/cyc/ --kcore
	record_pt cyc-alone -k perf_hw_clock -e intel_pt/cyc,mtc=0/u
	record_pt snapshot -k perf_hw_clock_ns -e intel_pt/cyc,mtc_period=6/u -Se
	record_pt per-thread -k perf_hw_clock_ns -e intel_pt/mtc_period=6/u --per-thread
	record_pt default -e intel_pt/mtc_period=6/u
	flow filter -e intel_pt//u --filter "filter descend @ $(command -v control-flow)"
	flow stop -e intel_pt//u --filter "tracestop leaf @ $(command -v control-flow)"
	flow one-page -e intel_pt/psb_period=0,mtc=0/u -Se -m,1
	flow plain -e intel_pt/noretcomp/u
	record_pt stacks-user -k perf_hw_clock -e intel_pt/cyc/u -- stacks
	record_pt stacks-all -k perf_hw_clock_ns -e intel_pt/mtc_period=6/ --kcore -- stacks
	record_pt kernel -k perf_hw_clock --per-thread -e intel_pt/mtc=0/ --kcore -- control-flow
	perf-hwclock record -q -o jit.data -e intel_pt/mtc_period=6/u jit-twice 1000
	perf-hwclock functions -i jit.data --json >jit.json
	perf-hwclock record -q -o jit-untimed.data -e intel_pt/mtc=0/u jit-twice 1000
	perf-hwclock functions -i jit-untimed.data --json >jit-untimed.json 2>jit-untimed.log
	new_branches fred-apx -e intel_pt/mtc=0/u -- new-branches fred apx
	new_branches transactions -e intel_pt/cyc,mtc=0,noretcomp/u -- new-branches transactions
	new_branches guest -e intel_pt/mtc=0/ --kcore -- new-branches guest
	record_pt aux-samples -k perf_hw_clock_ns --aux-sample=8192 \
		-e '{intel_pt/mtc_period=9/u,cycles/period=3000000/u}' -- control-flow
	perf-hwclock record -q -o python.data -m,16M --per-thread -e intel_pt/mtc=0/u /usr/bin/python3 -SIc pass
	taskset -c 1 perf-hwclock record -N -o flight.data -m,16M -e intel_pt/cyc,mtc_period=9,psb_period=0/u \
		--trigger 'span:slow>45ms' --window 20ms share-marks slow 2 2>flight.log
	perf-hwclock record -qN -o our-filter.data --per-thread -e intel_pt//u \
		--filter "filter descend @ $(command -v control-flow)" control-flow
}

flow() {
	record_pt "$1" -k perf_hw_clock --per-thread "${@:2}" -- control-flow
}

new_branches() {
	record_pt "$1" -k perf_hw_clock --per-thread "${@:2}"
}

with_errata() {
	new_branches bdm64 -e intel_pt/cyc,mtc=0,noretcomp/u -- new-branches transactions
	new_branches skd022 -e intel_pt/mtc=0/u -- new-branches guest
	new_branches skl014 -e intel_pt/mtc=0/u --filter "filter filter @ $(command -v new-branches)" \
		-- new-branches filter
	new_branches late-mtc -e intel_pt/mtc_period=6/u -- new-branches fred
}

without_ratios() {
	record_pt zero -k perf_hw_clock -e intel_pt/mtc_period=6/u -z
	printf '[intel-pt]\ntsc_art_ratio = 200:2\nmax_nonturbo_ratio = %s\n' "$1" >config
	PERF_CONFIG=config record_pt config-ticks -k perf_hw_clock -e intel_pt/mtc_period=6/u
	[ "$KVER" != 6.12 ] ||
		PERF_CONFIG=config record_pt config-ns -k perf_hw_clock_ns -e intel_pt/mtc_period=6/u
	printf '[intel-pt]\ntsc_art_ratio = 100\n' >malformed
	! PERF_CONFIG=malformed record_pt malformed -k perf_hw_clock -e intel_pt//u
}

with_overflows() {
	record_pt overflow -k perf_hw_clock -e intel_pt/mtc_period=6/u -a
	# A CPU starts counting only when an event first runs, not when its thread moves there.
	taskset -pc 0 $BASHPID >/dev/null
	flow overflow-flow -e intel_pt/mtc=0/u
}

check "perf traces in the guest" on_machine with_ratios
read -r ratio nonturbo <"$guest/ratios"
# A ratio is missing if its CPUID leaf has zeros, or if there is no such leaf.
no_ratios=testvm.zero_ratios=1
[ "$KVER" = 6.12 ] || no_ratios+=' testvm.no_tsc_leaf=1'
APPEND=$no_ratios check "and in one that reports no ratios" \
	on_machine "without_ratios $nonturbo"
[ "$KVER" != 6.12 ] || APPEND='testvm.overflow_after=1000 testvm.long_tnt=1' \
	check "and in one with overflows and long TNT packets" on_machine with_overflows
[ "$KVER" != 6.12 ] || APPEND=testvm.errata=1 check "and in one with errata" on_machine with_errata

# shellcheck source=tools/tests/tree/intel-pt/patched-perf.sh
. "$ROOT/tools/tests/tree/intel-pt/patched-perf.sh"
# shellcheck source=tools/tests/tree/intel-pt/readers.sh
. "$ROOT/tools/tests/tree/intel-pt/readers.sh"
# shellcheck source=tools/tests/tree/intel-pt/convert.sh
. "$ROOT/tools/tests/tree/intel-pt/convert.sh"
# shellcheck source=tools/tests/tree/intel-pt/emulator.sh
[ "$KVER" != 6.12 ] || . "$ROOT/tools/tests/tree/intel-pt/emulator.sh"
# shellcheck source=tools/tests/tree/intel-pt/functions.sh
[ "$KVER" != 6.12 ] || . "$ROOT/tools/tests/tree/intel-pt/functions.sh"
# shellcheck source=tools/tests/tree/intel-pt/new-branches.sh
[ "$KVER" != 6.12 ] || . "$ROOT/tools/tests/tree/intel-pt/new-branches.sh"
finish
