#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Samples that the PMU takes in an NMI, by PEBS and by IBS, between rdtsc reads.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/machine.sh
. "$ROOT/tools/tests/machine.sh"
# shellcheck source=tools/tests/faults.sh
. "$ROOT/tools/tests/faults.sh"

perf=$(judging_perf) || exit
export MACHINE=${MACHINE:-vm}

# The recordings of each vendor: NAME RECORDER CLOCK EVENT.
recordings() {
	if [ "$1" = intel ]; then
		echo nmi-{ticks' ours perf_hw_clock',ns' ours perf_hw_clock_ns'}' cycles:u,' \
			pebs-{ticks' perf perf_hw_clock',ns' ours perf_hw_clock_ns'}' cycles:upp,'
	else
		echo 'amd-nmi ours perf_hw_clock cycles:u,' \
			ibs-cycles-{ours' ours perf_hw_clock_ns',perf' perf perf_hw_clock'}' cycles:p,' \
			ibs-076-{ours' ours perf_hw_clock',perf' perf perf_hw_clock_ns'}' r076:p,' \
			ibs-0C1-{ours' ours perf_hw_clock_ns',perf' perf perf_hw_clock'}' r0C1:p,'
	fi | tr , '\n' | grep '[a-z]'
}

# record_all VENDOR MACHINE
record_all() {
	local name recorder clock event options able patched

	# An emulated NMI is slow, and the kernel would lower its limit for that.
	[ "$2" = host ] || echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
	patched=$(perf record -qNB --no-bpf-event -k perf_hw_clock -e dummy:u -o /dev/null \
		echo yes 2>/dev/null) || patched=
	while read -r name recorder clock event; do
		options=(-NB --no-bpf-event -k "$clock" -e "$event" -c 500000 -o "$name.data")
		# In the VM an op takes as long as a hundred cycles.
		[[ $event != r0C1* || $2 == host ]] || options+=(-c 5000)
		# IBS follows no task before Linux 6.2.
		[[ $name != ibs* ]] || options+=(-a)
		able=$(perf-hwclock record --dry-run --json "${options[@]}" true | grep -o '"fault": *"[^"]*') || true
		if [ -n "$able" ]; then
			echo "${able##*\"}" >"$name.skip"
		elif [[ $recorder == perf && -z $patched ]]; then
			echo "needs the patched kernel and perf" >"$name.skip"
		else
			"${recorder/ours/perf-hwclock}" record "${options[@]}" phases >"$name.out" 2>"$name.log"
		fi
	done < <(recordings "$1")
}

# Each sample in a phase's function has a time in a phase of that function.
in_phase() {
	local inside outside

	recorded "$1"
	samples_by_perf "$perf" "$guest/$1.data" ip,sym >samples
	read -r inside outside < <(awk '
		NR == FNR { name[FNR] = $1; before[FNR] = $2; after[FNR] = $3; next }
		$4 ~ /_phase$/ {
			found = 0
			for (i in name)
				found += name[i] == $4 && before[i] <= $2 && $2 <= after[i]
			found ? inside++ : outside++
		}
		END { print inside + 0, outside + 0 }' "$guest/$1.out" samples)
	equal "$outside" 0
	((inside >= 20)) || fail "only $inside samples"
	# PEBS and IBS vouch for the address, which an NMI alone cannot.
	[[ $1 == *nmi* ]] ||
		(($("$perf" report -D -i "$guest/$1.data" | grep -ac 'SAMPLE(IP, 0x4002)') >= inside))
}

vendors=(intel amd)
if [ "$MACHINE" = host ]; then
	grep -q AuthenticAMD /proc/cpuinfo && vendors=(amd) || vendors=(intel)
fi
for vendor in "${vendors[@]}"; do
	CPU=$vendor check "recording on $vendor" on_machine "record_all $vendor $MACHINE"
	while read -r name recorder clock event; do
		check "$event on $clock, by ${recorder/ours/our recorder}" in_phase "$name"
	done < <(recordings "$vendor")
done
finish
