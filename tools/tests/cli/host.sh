#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --host on generated files, for what the emulator lacks: a scaled TSC, Intel's exit
# reasons, a pause and a host without debugfs. kvm/nested.sh has the real KVM.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

BOTH=(-i guest.data --host host.data)

explain() {
	exits 0 perf-hwclock explain --json --top 100 --marks marks.csv "${BOTH[@]}"
}

# joins EXACT MOST_NS OPTION...: each page fault is where the generator put it, within the stated bound.
joins() {
	local bound

	make-host "${@:3}" >truth
	explain
	equal "$(jq -c '.host | [.pid, .exact]' out)" "[100,$1]"
	bound=$(jq '.host | .error_ns * .tsc_ratio | ceil' out)
	(($(jq .host.error_ns out) <= $2))
	perf-hwclock script "${BOTH[@]}" --kind sample --fields tsc,detail |
		awk '/exit_reason=(48|1024) / { print $2 }' >found
	equal "$(wc -l <found)" 40
	paste found truth | awk -v bound="$bound" '($1 - $2) ^ 2 > bound ^ 2' | silent
}

scaled() {
	joins "$@"
	equal "$(jq '.host.tsc_ratio * 10000 | round' out)" 7310
	perf-hwclock report "${BOTH[@]}" >text
	has text 'scaled by 0\.73[01]'
}

paused() {
	joins "$@"
	equal "$(jq .host.offset_changes out)" 1
	# The join goes through the pause, whose guest's side is a millisecond, with no hole.
	jq -e '.host | (.last_tsc - .first_tsc) / .tsc_ratio - .covered_ns | fabs < 20000' out
	perf-hwclock script "${BOTH[@]}" --fields tsc | awk 'NR > 1 { print $2 }' | sort -cn
}

# Nine seconds take more than 32 bits.
long_exit() {
	make-host -f 9000 >truth
	explain
	equal "$(jq -c '[.spans[].path[0] | [.host_reason, (.ns / 1e6 | round)]] | unique' out)" '[["page fault",9000]]'
}

# causes FAULT PORT CPUID OPTION...: each span has what was planted, to the nearest 10 us.
causes() {
	make-host "${@:4}" >truth
	explain
	equal "$(cat err)" ''
	equal "$(jq '.spans | length' out)" 40
	jq -c '.spans[] | [.path[] | select(.by_host and .ns > 10000) |
		[.reason, .exit_reason, .host_reason, .by_tid, (.ns / 1e4 | round)]]' out | uniq >paths
	identical paths - <<-END
		[["stolen",null,null,300,300],["vm exit","$2","device emulation",103,200],["vm exit","$1","page fault",101,100],["vm exit","$3",null,101,14]]
	END
}

report() {
	make-host >truth
	perf-hwclock report --json "${BOTH[@]}" >out
	equal "$(jq -c '[.vcpus[] | [.cpu, .vcpu_id, .host_tid, (.runnable_ns / 1e6 | round)]]' out)" \
		'[[0,0,102,0],[1,4,101,120]]'
	equal "$(jq -c '.exits[] | select(.reason == "EPT_VIOLATION") | [.count, .total_ns]' out)" '[40,40000000]'
	equal "$(jq .host.transition_ns out)" 400
}

export_both() {
	make-host >truth
	perf-hwclock export "${BOTH[@]}" -o trace
	grep -aoE '(vCPU|Host CPU) 1 (guest exits|guest|host thread|running)' trace | sort >tracks
	identical tracks <(printf '%s\n' 'Host CPU 1 running' 'vCPU 1 '{guest,'guest exits','host thread'})
	equal "$(grep -ao EPT_VIOLATION trace | wc -l)" 40
	equal "$(grep -ao preempted trace | wc -l)" 40
	exits 1 perf-hwclock export "${BOTH[@]}" -o host.data
	has err "is the host's recording"
}

# The change of the offset is among the lost records.
lost_change() {
	joins "$@" -pl
	equal "$(jq .host.offset_changes out)" 0
}

partly() {
	make-host -h 30 >truth
	explain
	has err 'host.data covers only 0\.10. s of the 0\.42. s of guest.data'
	equal "$(jq '[.spans[] | select(any(.path[]; .by_host))] | length' out)" 10
}

# refused MESSAGE OPTION...
refused() {
	local command

	make-host "${@:2}" >truth
	for command in explain report script 'export -o trace'; do
		# shellcheck disable=SC2086
		exits 1 perf-hwclock $command "${BOTH[@]}"
		has err "$1"
		equal "$(cat out)" ''
	done
}

wrong_files() {
	make-host >truth
	exits 1 perf-hwclock explain -i host.data --host guest.data
	has err 'swap the two'
	exits 1 perf-hwclock explain -i guest.data --host guest.data
	has err 'guest.data has no events of KVM'
	exits 1 perf-hwclock explain -i host.data --host host.data
	has err 'host.data made no handshake'
	sed -i 's/0x1122334455667788/0x1122334455667799/' guest.data
	exits 1 perf-hwclock explain "${BOTH[@]}"
	has err 'no handshake of guest.data, but only those of other recordings'
	exits 2 perf-hwclock explain -i guest.data --host-symfs /
	exits 2 perf-hwclock record --kvm -C 0 true
}

# This machine need not be a guest, but its files must say whether it is.
identified() {
	local file

	perf-hwclock record -q -e cpu-clock -o ours.data true
	perf-hwclock record --perf -q -e cpu-clock -o perfs.data true
	for file in ours.data perfs.data; do
		perf report --header-only -i $file >header 2>err
		equal "$(cat err)" ''
		if grep -qw hypervisor /proc/cpuinfo; then
			has header 'hwclock-guest pmu capabilities: handshake=0x[0-9a-f]+, apic_ids=[0-9]'
		else
			lacks header hwclock-guest
		fi
	done
}

check "a recording in a guest has its ID, also with --perf" identified
check "generated: KVM's offset gives the guest's TSC" joins true 4
check "generated: so do the handshakes alone, within their bound" joins false 1500 -d
check "generated: a TSC that Intel scales" scaled true 4 -r 0.731
check "generated: one that AMD scales" scaled true 4 -a -r 0.731
check "generated: the handshakes alone find the ratio" scaled false 1500 -d -r 0.731
check "generated: an offset that changes after a pause" paused true 4 -p -r 1.5
check "generated: the same by the handshakes alone" paused false 1500 -pd
check "generated: a change that the host lost" lost_change true 4
check "generated: the same by the handshakes alone" lost_change false 1500 -d
check "generated: Intel's exits, and a path through the monitor" causes EPT_VIOLATION IO_INSTRUCTION CPUID
check "generated: an exit of many seconds" long_exit
check "generated: AMD's, scaled and paused" causes npf io cpuid -ap -r 2.5
check "generated: report ties CPUs to threads, and sums the exits" report
check "generated: export has both machines" export_both
check "generated: a host that covers a part says so" partly
check "generated: files that barely overlap are refused" refused 'barely overlap' -h 38
check "generated: so are files that do not" refused 'guest.data ended 0\.2.. s before host.data began' -h 60
check "generated: and a guest that was cloned" refused 'two processes, 100 and 200' -c
check "files of the wrong kind or guest, and wrong usage" wrong_files
finish
