#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our recorder on each route, in guests, judged by this tree's unpatched perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/calls.sh
. "$ROOT/tools/tests/calls.sh"
# shellcheck source=tools/tests/faults.sh
. "$ROOT/tools/tests/faults.sh"
# shellcheck source=tools/tests/machine.sh
. "$ROOT/tools/tests/machine.sh"
# shellcheck source=tools/tests/privacy.sh
. "$ROOT/tools/tests/privacy.sh"

perf=$(artifact stock-perf) || exit

# boot JOB...: run functions of guest/record.sh, and keep the files they leave.
boot() {
	on_machine ". '$ROOT/tools/tests/faults.sh'" ". '$ROOT/tools/tests/guest/record.sh'" "$@"
}

build_on_libperf() {
	local libperf

	libperf=$(artifact libperf)
	gcc -Wall -Werror -I"$ROOT/tools/lib/include" -I"$libperf/include" \
		-o "$guest/on-libperf" "$ROOT/tools/examples/fault-time-libperf.c" \
		"$BUILD/libperf-hwclock.a" "$libperf"/lib/lib{perf,api}.a -lm
	exits 0 "$guest/on-libperf"
}

# took NAME ROUTE CLOCK: by the recorder's word, by the file's, and no warning.
took() {
	has "$guest/$1.log" "route $2, clock $3,"
	# An emulated clock_gettime() is slow enough to widen the fit's bound.
	grep -v 'TSC times may be out' "$guest/$1.log" >log
	lacks log warning
	equal "$(perf-hwclock report --json -i "$guest/$1.data" | jq -r .route)" "$2"
}

faults_right() {
	took "$@"
	all_faults_right "$perf" "$guest/$1.data" "$guest/$1.out"
	equal "$(faults_by_script "$guest/$1.data" | count_inside "$guest/$1.out")" 200
}

calls_right() {
	took "$@"
	all_calls_right "$perf" "$guest/$1.data" "$guest/$1.out"
}

# The recorder is traced too. It runs the guest's vdso, for which perf has only this machine's.
calls_among_all() {
	took pt-all-cpus kernel perf_hw_clock_ns
	call_table "$perf" "$guest"/pt-all-cpus.{data,out} >calls.table 2>calls.err
	equal "$(right_or_wrong <calls.table)" "200 right"
	lacks calls.err " tid ($(cut -d' ' -f1 "$guest/pt-all-cpus.out" | sort -u | paste -sd'|')) "
}

# injects FILE: the copy has the same samples, and perf has no complaint.
injects() {
	"$perf" inject -b -i "$1" -o injected 2>err
	"$perf" script -i "$1" --no-itrace --ns -F tid,time,ip >before 2>>err
	"$perf" script -i injected --no-itrace --ns -F tid,time,ip >after 2>>err
	equal "$(cat err)" ""
	[ -s before ]
	cmp before after
}

# ordinary [-o -]: a recording made here, with all that a header can have.
ordinary() {
	local output=${2:-perf.data}

	need_root
	perf-hwclock record -q -g -e cpu-clock,sched:sched_process_exec --switch-events \
		-o "$output" busy 30 >stream
	[ "$output" != - ] || mv stream perf.data
	exits 0 "$perf" report --stdio --header -i perf.data
	equal "$(cat err)" ""
	has out 'busy +\[\.\] busy_leaf'
	has out busy_caller
	has out '\[k\] [a-z_]*exec'
	exits 0 "$perf" script -i perf.data
	equal "$(cat err)" ""
	has out 'sched:sched_process_exec: filename=.*busy'
	[ "$output" = - ] || injects perf.data
}

jit() {
	JITDUMPDIR=$PWD perf-hwclock record -q -e cpu-clock:u jit-twice
	exits 0 "$perf" inject --jit -i perf.data -o jit.data
	equal "$(cat err)" ""
	equal "$("$perf" script -i jit.data -F ip,sym | grep -o 'jitted_.*' | uniq | xargs)" \
		"jitted_first jitted_second"
}

pt_injects() {
	"$perf" inject --itrace=ce -i "$guest/pt-ticks.data" -o injected 2>err
	equal "$(cat err)" ""
	equal "$("$perf" script -i injected | grep -c '=> .* traced_call+0x0')" 200
}

# works JSON ROUTE...: "check" found these and no others, and chose the first.
works() {
	equal "$(jq -r '[.routes[] | select(.works and .inside == 200) | .route] | join(" ")' \
		"$guest/$1")" "${*:2}"
	equal "$(jq -r .route "$guest/$1")" "$2"
}

# has_fault JSON REGEX
has_fault() {
	jq -r '.faults[] | "\(.fault): \(.remedy)"' "$guest/$1" >faults
	has faults "$2"
}

check_in_guest() {
	works check.json kernel kernel fitted
	same "$(jq -r '.intel_pt | "\(.opens) \(.tsc_art_ratio) \(.max_nonturbo_ratio) \(.skz84)"' \
		"$guest/check.json")" "true $(cat "$guest/ratios") true"
	has_fault check.json 'SKZ84.*cyc,mtc=0'
}

examples() {
	equal "$(grep -c '^route  kernel' "$guest/examples.out")" 2
}

# The second snapshot repeats the first.
snapshots() {
	lacks "$guest/snapshots.log" warning
	call_table "$perf" "$guest"/snapshots.{data,out} >table 2>err
	equal "$(cat err)" ""
	equal "$(right_or_wrong <table)" "400 right"
}

calls_from_pipe() {
	took pt-native native default
	grep '^[0-9]' "$guest/pt-native.log" >brackets
	perf-hwclock convert --to ns -i - -o data <"$guest/pt-native.data"
	all_calls_right "$perf" data brackets
}

# That user ran a copy, which perf finds by its build ID.
calls_of_a_user() {
	"$perf" buildid-cache -a "$(command -v calls)"
	has "$guest/pt-user.log" 'recording user space only'
	calls_right pt-user kernel perf_hw_clock_ns
}

# gaps NAME: the recorder's count of them, which must be report's too.
gaps() {
	local count

	count=$(sed -n 's/.*warning: AUX data was truncated \([0-9]*\) times; .*-m.*/\1/p' "$guest/$1.log")
	equal "$(perf-hwclock report --json -i "$guest/$1.data" | jq '[.queues[].lost] | add')" "${count:-0}"
	echo "${count:-0}"
}

truncated() {
	local count

	count=$(gaps "$1")
	((count > 0))
	equal "$(perf-hwclock report --json -i "$guest/$1.data" | jq '[.queues[].errors] | add')" 0
	has <("$perf" script -i "$guest/$1.data" --itrace=qqe 2>&1) 'Lost trace data'
}

after_loss() {
	has "$guest/$1.log" 'warning: lost [0-9]+ records'
	"${@:2}"
}

no_gap() {
	equal "$(gaps healthy)" 0
}

throttled() {
	equal "$(cat "$guest/throttled.rate")" 1
	works throttled.json kernel kernel fitted
	faults_right throttled kernel perf_hw_clock_ns
}

# Other tasks made these changes, and the trace of ours decodes across them.
kernel_changes() {
	"$perf" report -D --no-itrace -i "$guest/changes.data" 2>/dev/null | grep -a PERF_RECORD_ >records
	has records 'PERF_RECORD_KSYMBOL .*bpf_prog_[0-9a-f]+_planted'
	has records 'PERF_RECORD_BPF_EVENT'
	has records 'PERF_RECORD_TEXT_POKE'
	HOME=$guest "$perf" script -i "$guest/changes.data" --itrace=ce -F addr,sym >calls
	lacks calls 'trace error'
	has calls ' __update_stats_'
	has calls ' v9fs_'
	# Those are a module's, and we name the same ones.
	HOME=$guest perf-hwclock script -i "$guest/changes.data" --kind call --csv --fields name >ours
	same "$(grep -o '^v9fs_[a-z_]*' ours | sort -u)" "$(grep -o '\bv9fs_[a-z_]*' calls | sort -u)"
}

module_kept() {
	local id

	id=$("$perf" buildid-list -i "$guest/modules.data" | awk '$2 == "[9p]" { print $1 }')
	identical "$guest/.debug/[9p]/$id/kallsyms" "$guest/9p.kallsyms"
}

# The directory is replaced whole, by a file too, and kept once.
kcore_directory() {
	equal "$(xargs <"$guest/kcore.list")" \
		"file.data file.data.old/data file.data.old/kcore_dir/kallsyms file.data.old/kcore_dir/kcore file.data.old/kcore_dir/modules other/notes"
	has "$guest/other.log" 'cannot make the directory other: File exists'
	has "$guest/no-kcore.log" 'kcore needs root'
}

shifted_trace() {
	jq -e '.intel_pt | .inside < 100 and .error_ns > 100000' "$guest/shifted.json"
	has_fault shifted.json 'traced branch was [0-9]+ ns outside.*hypervisor'
}

no_ratio() {
	has "$guest/no-ratio.log" 'warning: the TSC:CTC ratio is unknown.*--tsc-art-ratio'
	has_fault stock.json 'TSC:CTC ratio is unknown.*intel-pt.tsc_art_ratio'
	has_fault stock.json 'non-turbo ratio is unknown.*--max-nonturbo-ratio'
	lacks "$guest/options.log" 'ratio is unknown'
	pt_info "$perf" "$guest/options.data" | awk '/TSC:CTC|non-turbo/ { print $NF }' >ratios
	equal "$(xargs <ratios)" "77 3 19"
}

stock_kernel() {
	works stock.json fitted
	jq -e '.intel_pt | .branches == 200 and .error_ns <= 1000' "$guest/stock.json"
	has_fault stock.json 'clocksource is hpet.*write tsc to'
	has_fault stock.json "'perf record' cannot tie.*patch series"
}

# inside_bound NAME: the faults are right to within what the recorder said.
inside_bound() {
	local bound khz

	bound=$(sed -n 's/.*TSC times may be out by \([0-9]*\) ns.*/\1/p' "$guest/$1.log")
	has "$guest/$1.log" "route fitted, .* within $bound ns"
	khz=$(perf-hwclock report --json -i "$guest/$1.data" | jq '.tsc_khz | floor')
	same "$(faults_by_script "$guest/$1.data" |
		count_inside "$guest/$1.out" $((bound * khz / 1000000)))" \
		"$(wc -l <"$guest/$1.out")"
}

hpet() {
	local updated bound

	inside_bound hpet
	read -r _ updated bound <"$guest/hpet.fit"
	((updated <= bound)) || fail "$updated ns out, but reported $bound"
}

check "a recording is an ordinary file" ordinary
check "and so is a pipe" ordinary -o -
check "perf inject --jit places symbols by rdtsc stamps" jit
check "the example on libperf" build_on_libperf

private_waits() {
	HOME=$guest
	keeps_secrets "$perf" "$guest/waits.data"
	each_switch_once "$perf" "$guest/waits.data"
}

# The program made its faults on CPU 1 after that had been offline.
after_hotplug() {
	faults_right hotplug kernel perf_hw_clock_ns
	equal "$(perf-hwclock report --json -i "$guest/hotplug.data" |
		jq -c '[.unrecorded_ns > 0, .lost_records]')" '[true,0]'
	HOME=$guest "$perf" script -i "$guest/hotplug-waits.data" -G -F comm,cpu,event >out 2>err
	equal "$(cat err)" ''
	has out 'watched +\[001\] +sched:sched_switch'
	has out 'swapper +\[001\] +sched:sched_waking'
	has "$guest/new-cpu.log" 'warning: CPU 1 has come online'
}

jobs=(kernel_route full_buffer 'record_beside_bystander waits.data' hotplug)
[ "$KVER" != 6.12 ] || jobs+=(other_traces snapshots lost_records unprivileged throttled)
check "record in a guest on kvm-clock" boot "${jobs[@]}"
check "200 faults on the kernel route" faults_right ns kernel perf_hw_clock_ns
check "200 faults in ticks" faults_right ticks kernel perf_hw_clock
for name in ns ticks; do
	check "a file in $name is an ordinary file" injects "$guest/$name.data"
done
check "200 faults on the fitted route" faults_right fitted fitted monotonic_raw
check "200 calls on the kernel route" calls_right pt-ticks kernel perf_hw_clock
check "200 calls on the fitted route" calls_right pt-fitted fitted monotonic_raw
check "perf inject decodes the trace" pt_injects
check "a full AUX buffer is counted aloud, and the trace goes on" truncated truncated
check "--waits reveals no more on this kernel" private_waits
check "recording goes on when a CPU has been offline" after_hotplug
check "both examples take the kernel route" examples

# The rest is the same on every tree.
if [ "$KVER" = 6.12 ]; then
	check "check finds the routes and Intel PT" check_in_guest
	check "200 calls with -a" calls_among_all
	check "200 calls as advised for SKZ84" calls_right pt-cyc kernel perf_hw_clock_ns
	check "200 calls of an unprivileged user" calls_of_a_user
	check "SIGUSR2 takes a snapshot" snapshots

	check "lost records leave a healthy trace alone" after_loss healthy no_gap
	check "and a gap whose record was lost is marked" after_loss unreported truncated unreported
	check "the routes work when every sample is throttled" throttled
	check "--kcore makes a directory, or says why not" kcore_directory

	KERNEL=debian APPEND=testvm.zero_ratios=1 check "record on Debian's kernel" boot debian_guest
	check "a thread's kernel trace has the changes to the kernel's code" kernel_changes
	check "a module's symbols are kept under its build ID" module_kept
	check "200 faults there" faults_right stock fitted monotonic_raw
	HOME=$guest check "200 calls there, with its build-ID cache" \
		calls_right pt-stock fitted monotonic_raw
	check "check says what that guest lacks" stock_kernel
	check "unknown ratios are a warning and a fault, and options give them" no_ratio
	check "-S warns when no signal came" \
		has "$guest/options.log" 'warning: no snapshot was taken'

	KERNEL=disabled CLOCK=native check "record on a native clock" boot native_guest
	check "200 faults on the native route" faults_right native native default
	check "200 calls on the native route, through a pipe" calls_from_pipe
	check "with hpet the bound is larger, and true" hpet
	check "and when the clocksource changes meanwhile" inside_bound switch

	APPEND=testvm.pt_tsc_offset=1000000 check "check in a guest whose trace has another TSC" \
		boot 'perf-hwclock check --json >shifted.json'
	check "it finds the fault" shifted_trace
fi
finish
