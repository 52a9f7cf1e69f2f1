#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Patched perf on the two clocks, apart from Intel PT.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/machine.sh
. "$ROOT/tools/tests/machine.sh"

patched=$(artifact patched-perf) && stock=$(artifact stock-perf) &&
	libperf_tests=$(artifact libperf-tests) || exit

# record_all LIBPERF_TESTS
record_all() {
	# With --buildid-mmap, the default of 7.3, the header gets no times of samples.
	local record=(perf record -N --no-bpf-event --no-buildid-mmap -c 20 -e page-faults)
	local list=/sys/devices/system/clocksource/clocksource0/available_clocksource

	date +%s >began
	"${record[@]}" -vv -k perf_hw_clock -o ticks.data true 2>ticks.log
	"${record[@]}" -k perf_hw_clock_ns -o ns.data true
	date +%s >ended
	"${record[@]}" -k perf_hw_clock -o - true >pipe.data
	perf record -NB --no-bpf-event -k perf_hw_clock -e cpu-clock -e msr/tsc,period=0/ \
		-o fallback.data true
	perf test 'to TSC' >perf-test.log 2>&1
	timeout 20 stdbuf -o0 "$1" 2>&1 | head -n 1 >libperf.log

	echo 'hyperv_clocksource_tsc_page acpi_pm ' >list
	mount --bind list $list
	"${record[@]}" -B -k perf_hw_clock -o /dev/null true 2>hyperv.log
	perf-hwclock record -NB -e dummy -o /dev/null true 2>>hyperv.log
}

# These write the conversions a second time, when the command and its buffers have gone.
record_late() {
	local record=(perf record -NB --no-bpf-event --per-thread) clock

	for clock in perf_hw_clock perf_hw_clock_ns; do
		"${record[@]}" -k $clock --tail-synthesize -T -e cpu-clock:u -o tail-$clock.data jit-twice 5000000
		perf inject --jit -i tail-$clock.data -o jitted.data
		perf script -i jitted.data -F ip,sym >jitted-$clock.txt
		"${record[@]}" -k $clock --overwrite -e cpu-clock:u -o overwrite-$clock.data jit-twice 1
		perf inject --jit -i overwrite-$clock.data -o jitted.data
	done
}

record_switches() {
	local clock

	for clock in perf_hw_clock perf_hw_clock_ns; do
		perf sched record -N --no-bpf-event -k $clock -o sched-$clock.data sleep 0.01
	done
}

# requested SPELLING: the clock that perf asks this kernel for, or says it lacks.
requested() {
	{ "$patched" record -NB -vv -k "$1" -e dummy -o none true 2>&1 || true; } | tee log |
		awk '/does not support the/ { id = $7 } $1 == "clockid" { id = $2 } END { print id }'
}

spellings() {
	local name

	for name in perf_hw_clock CLOCK_PERF_HW_CLOCK Clock_Perf_Hw_Clock 268435456 0x10000000; do
		[[ $(requested $name) =~ ^(268435456|perf_hw_clock)$ ]] || fail "$name: $(cat log)"
	done
	for name in PERF_HW_CLOCK_NS clock_perf_hw_clock_ns 268435457 0X10000001; do
		[[ $(requested $name) =~ ^(268435457|perf_hw_clock_ns)$ ]] || fail "$name: $(cat log)"
	done
	for name in 0x 4x 0x100000001 perf_hw_clock_ms; do
		exits 129 "$patched" record -k $name true
		has err "unknown clockid $name"
	done
}

attr_dump() {
	has "$guest/ticks.log" '^  ns_clockid +1$'
	has "$guest/ticks.log" '^  clockid +268435456$'
}

# stock_reads FILE: the same as patched perf does, with names and no warning.
stock_reads() {
	exits 0 "$stock" script -i "$guest/$1" -F event,time,ip --ns
	has out 'page-faults'
	equal "$(cat err)" ''
	"$patched" script -i "$guest/$1" -F event,time,ip --ns | diff - out
	exits 0 "$stock" inject -b -i "$guest/$1" -o injected
	equal "$(cat err)" ''
}

# conversions FILE: each TIME_CONV's multiplier.
conversions() {
	"$stock" report -D -i "$guest/$1" |
		awk '/^\.\.\. Time Mul/ { print $NF }' | xargs
}

two_conversions() {
	local ns

	ns=$(conversions ns.data)
	((ns > 1))
	equal "$(conversions ticks.data)" "$ns 1"
	equal "$(conversions pipe.data)" "$ns 1"
}

late_conversions() {
	local ns mode

	ns=$(conversions ns.data)
	for mode in tail overwrite; do
		equal "$(conversions $mode-perf_hw_clock.data)" "$ns 1 $ns 1"
		equal "$(conversions $mode-perf_hw_clock_ns.data)" "$ns $ns"
	done
	exits 0 perf-hwclock report --json -i "$guest/tail-perf_hw_clock.data"
	equal "$(cat err)" ''
	same "$(jq .tsc_khz out)" "$(perf-hwclock report --json -i "$guest/ns.data" | jq .tsc_khz)"
}

late_jit_symbols() {
	equal "$(grep -o 'jitted_.*' "$guest/jitted-$1.txt" | uniq | xargs)" 'jitted_first jitted_second'
}

# refuses_ticks COMMAND...: and names the clock to use.
refuses_ticks() {
	! "$patched" "$@" >out 2>err || fail "perf $* took ticks"
	has err '^Record with -k perf_hw_clock_ns'
}

units_of_time() {
	local command words

	for command in 'sched '{timehist,latency,map} timechart 'script -F tod' 'report --sort time'; do
		read -ra words <<<"$command"
		cp "$guest/sched-perf_hw_clock.data" perf.data
		refuses_ticks "${words[@]}"
		cp "$guest/sched-perf_hw_clock_ns.data" perf.data
		exits 0 "$patched" "${words[@]}"
	done
	cp "$guest/sched-perf_hw_clock.data" perf.data
	for command in 'kwork report' 'lock '{report,contention} 'trace -i perf.data'; do
		read -ra words <<<"$command"
		refuses_ticks "${words[@]}"
	done
	refuses_ticks kvm -i perf.data stat report
	refuses_ticks script -F tod -i - <"$guest/pipe.data"
	exits 0 "$patched" sched script
	has out sched_switch
}

sample_duration() {
	local first last

	"$stock" script -i "$guest/ticks.data" -F time --ns | tr -d ' .:' >stamps
	first=$(head -n 1 stamps) last=$(tail -n 1 stamps)
	"$patched" report --header-only -i "$guest/ticks.data" >header
	has header "^# sample duration : $((10#$last - 10#$first)) ticks .*perf_hw_clock_ns"
	"$patched" report --header-only -i "$guest/ns.data" >header
	has header '^# sample duration : +[0-9.]+ ms$'
}

wall_clock() {
	local when

	"$stock" report --header-only -i "$guest/ticks.data" >header
	lacks header 'reference time|clockid frequency'
	when=$(TZ=UTC "$stock" script -i "$guest/ns.data" -F tod | sed -n 1p)
	when=$(date -ud "$when" +%s)
	(($(cat "$guest/began") <= when && when <= $(cat "$guest/ended")))
}

# The msr PMU refuses exclude_guest, as IBS does.
fallback_keeps_clock() {
	"$patched" evlist -v -i "$guest/fallback.data" >events
	has events '^msr/tsc.*clockid: 268435456'
}

own_tests() {
	has "$guest/perf-test.log" 'perf_hw_clock to TSC +: Ok'
	has "$guest/perf-test.log" 'perf_hw_clock_ns to TSC +: Ok'
	has "$guest/libperf.log" 'test-clock\.c\.\.\.OK$'
}

unpatched_kernel() {
	artifact disabled-kernel
	KERNEL=disabled exits 234 vm 'perf record -k perf_hw_clock_ns -e cpu-clock -o /tmp/data true'
	equal "$(cat out err)" 'This kernel does not support the perf_hw_clock_ns clock (CONFIG_PERF_HW_CLOCK).'
}

unstable_tsc() {
	CLOCK=unstable exits 0 vm 'perf record -NB -k perf_hw_clock -e dummy -o /tmp/data true'
	has err 'The TSC is unstable'
	lacks "$guest/ticks.log" unstable
}

named_after_tsc() {
	has "$guest/hyperv.log" 'The TSC is unstable'
	has "$guest/hyperv.log" 'has found the TSC unstable'
}

check "-k takes each spelling, and nothing else" spellings
check "perf records on both clocks" on_machine record_late record_switches "record_all '$libperf_tests'"
check "ns_clockid is in the attr dump" attr_dump
for file in ticks ns pipe; do
	check "unpatched perf reads and injects $file.data" stock_reads $file.data
done
check "only raw-clock files have two TIME_CONV records" two_conversions
check "--tail-synthesize and --overwrite store the same conversions" late_conversions
for clock in perf_hw_clock perf_hw_clock_ns; do
	check "and perf inject --jit finds the symbols on $clock" late_jit_symbols $clock
done
check "commands that print a unit of time refuse ticks" units_of_time
check "the header gives a duration in ticks as ticks" sample_duration
check "the wall-clock reference is true or absent" wall_clock
check "the fallback for another EINVAL keeps the clock" fallback_keeps_clock
check "perf test and libperf's tests pass on both clocks" own_tests
check "a clocksource with tsc in its name does not pass for the TSC" named_after_tsc
if [ "$KVER" = 6.12 ]; then
	check "a kernel without the clocks gets one message" unpatched_kernel
	check "an unstable TSC gets a warning" unstable_tsc
fi
finish
