#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A host and its guests on the kernel's own KVM, in the emulator. guest/kvm-host.sh
# plants the causes, and cli/host.sh has what the emulator lacks.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

FILES=$SCRATCH/1
GUEST=(-i "$FILES/guest.data" --kallsyms "$FILES/guest.kallsyms")
HOST=(--host "$FILES/host.data" --host-kallsyms "$FILES/host.kallsyms")

record_all() {
	"$ROOT/selftests/vm/host.sh" \
		"$ROOT/tools/tests/guest/kvm-host.sh neighbour halt quota exits device memory guest"
	perf-hwclock explain --json "${GUEST[@]}" "${HOST[@]}" >joined.json
	perf-hwclock explain --json "${GUEST[@]}" >alone.json
}

# tid FIELD: by debugfs, 1 is the monitor, 2 and 3 are its vCPUs, and 4 is the other guest's.
tid() {
	cut -d' ' -f"$1" "$FILES/tids.txt"
}

# of SPAN FILTER [FILE]: apply the filter to the path of that span.
of() {
	jq -cr --arg name "$1" ".spans[] | select(.name == \$name) | .path | $2" "$FILES/${3:-joined}.json"
}

neighbour() {
	equal "$(of neighbour '.[0] | [.reason, .by_host, .by_comm, .by_stack[-1]]')" \
		'["stolen",true,"neighbour","burn_cpu"]'
}

# How much of the span is sleeping or running depends on when this machine runs the emulator.
halted() {
	equal "$(of halt 'map(select(.state == "runnable"))[0] | [.state, .reason, .function, .by_comm]')" \
		'["runnable","stolen","take_naps","neighbour"]'
}

quota() {
	equal "$(of quota '.[0] | [.reason, .host_reason, .by_tid]')" "[\"vm exit\",\"throttled\",$(tid 3)]"
}

# Time in which this machine does not run the emulator shows as computing, so that can come
# first under load. The exits must have what the guest timed for them at its fastest.
exit_loop() {
	local first='map(select(.reason != "computing"))[0]' ours least

	equal "$(of exits "$first | [.reason, .exit_reason, .function]")" '["vm exit","cpuid","ask_for_cpuid"]'
	ours=$(of exits "$first | .ns")
	least=$(awk '$1 == "cpuid" { ns = $2 } $1 == "cpuids" { printf "%d", ns * $2 }' "$FILES/guest3.txt")
	echo "$ours ns, and by the guest at least $least ns"
	((least > 0 && 4 * ours >= 3 * least))
}

# These exits share their spans with the guest's own kernel, which is as slow in the emulator.
in_exits() {
	of device '.[] | select(.host_reason == "device emulation") | .exit_reason, .by_stack[]?' >found
	has found '^io$'
	has found '^kvm_cpu_exec$'
	equal "$(of memory 'map(select(.exit_reason == "npf"))[0].host_reason')" 'page fault'
}

two_guests() {
	equal "$(of guest '.[0] | [.reason, .by_tid]')" "[\"stolen\",$(tid 4)]"
	same "$(jq .host.pid "$FILES/joined.json")" "$(tid 1)"
	perf-hwclock report --json "${GUEST[@]}" "${HOST[@]}" >ours
	same "$(jq -c '[.vcpus[] | [.cpu, .host_tid]]' ours)" "[[0,$(tid 2)],[1,$(tid 3)]]"
	perf-hwclock report --json -i "$FILES/other.data" "${HOST[@]}" >other
	same "$(jq -c '[.vcpus[] | [.cpu, .host_tid]]' other)" "[[0,$(tid 4)]]"
}

# stolen FILE: the milliseconds are within a quarter of the guest kernel's count. That is
# of the whole CPU and of a little more than the span, so it may include time in which
# another of the guest's threads had the CPU, and time before and after.
stolen() {
	local ours kernel over others

	ours=$(of neighbour 'map(select(.reason == "stolen").ns) | add // 0 | . / 1e6 | floor' "$1")
	read -r _ _ kernel over < <(grep '^steal neighbour' "$FILES/guest3.txt")
	others=$(jq --argjson over "$over" '.spans[] | select(.name == "neighbour") |
		$over + (.runnable_ns - .duration_ns) / 1e6 | floor' "$FILES/$1.json")
	echo "$ours ms, and by the kernel $kernel ms, of which $others ms may be others'"
	((kernel > 300 && 4 * ours >= 3 * (kernel - others) && 4 * ours <= 5 * kernel))
}

brackets() {
	local number before after tsc count=0

	equal "$(jq .host.exact "$FILES/joined.json")" true
	perf-hwclock script "${GUEST[@]}" "${HOST[@]}" --kind sample --fields tsc,tid,detail |
		grep -E " $(tid 3) function=$((0x4fffffff)) " >rows
	while read -r _ number before after; do
		tsc=$(awk -v wanted="index=$number" '$5 == wanted { print $2 }' rows)
		((before < tsc && tsc < after)) || fail "$tsc is not from $before to $after"
		((++count))
	done < <(grep ^bracket "$FILES/guest3.txt")
	equal $count 7
}

flight() {
	exits 0 perf-hwclock explain --json --name guest "${GUEST[@]}" --host "$FILES/flight.data"
	has err 'flight.data covers only'
	jq -e --argjson tid "$(tid 4)" 'any(.spans[0].path[]; .reason == "stolen" and .by_tid == $tid)' out
	exits 1 perf-hwclock explain -i "$FILES/other.data" --host "$FILES/flight.data"
	has err 'flight.data has no handshake of .*other.data'
}

stock_perf() {
	local file

	for file in guest host; do
		"$(artifact stock-perf)" script -i "$FILES/$file.data" --kallsyms "$FILES/$file.kallsyms" \
			--header -F event >"$file" 2>err
		# A vCPU that is held up between stamping a record and storing it makes one late.
		sed '/^Warning:$/d; /out of order events/d' err | silent
	done
	has guest 'hwclock-guest pmu capabilities: handshake=0x[0-9a-f]+, apic_ids=0,1'
	has host kvm:kvm_exit
	has host hwclock-vcpu-tsc
}

kselftests() {
	ACCEL=nested "$ROOT/selftests/vm/kselftests.sh" | tee tap
	has tap '^[1-9][0-9]+ passed, 0 failed, 3 skipped$'
	equal "$(tac tap | sed '/^# in the VM/,$d' | grep -cE '^ok.*# SKIP.*(not native and stable|no large PEBS)')" 3
}

check "a host and two guests are recorded" record_all
check "a neighbour comes first, with its stack" neighbour
check "it is named too when it keeps a halted vCPU from a timer" halted
check "a quota on the monitor comes first" quota
check "a loop of CPUID has its time in those exits" exit_loop
check "device emulation and the host's page faults are named" in_exits
check "of two guests, each finds its own vCPUs" two_guests
check "the host's events lie within the guest's rdtsc brackets" brackets
check "the stolen time agrees with the guest kernel's count" stolen joined
check "and so it does without the host" stolen alone
check "a flight recorder with -p has only its own guest" flight
check "unpatched perf reads both files" stock_perf
check "the kselftests pass in a KVM guest" kselftests
finish
