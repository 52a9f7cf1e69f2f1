#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "check" on this machine, and with the sysfs trees of others. The tree test
# "record" runs it on the other routes and as other users.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/sysfs.sh
. "$ROOT/tools/tests/sysfs.sh"

agrees_with_record() {
	local route cause

	exits 0 perf-hwclock check --json
	mv out check.json
	jq -e '.routes[] | select(.route == "fitted") |
		.works and .inside == 200 and .error_ns > 0' check.json
	jq -e '.tsc_agreement.least_ticks == 0 and .permissions.user and
		all(.faults[]; .remedy != "")' check.json
	same "$(jq .tsc_agreement.cpus check.json)" "$(nproc)"
	same "$(jq -r .clocksource check.json)" \
		"$(cat /sys/devices/system/clocksource/*/current_clocksource)"
	same "$(jq '.hypervisor != null' check.json)" \
		"$(grep -qw hypervisor /proc/cpuinfo && echo true || echo false)"
	# Within 1% of the rate that the kernel turns into BogoMIPS.
	jq -e --argjson mips "$(awk '/^bogomips/ { print $3; exit }' /proc/cpuinfo)" \
		'.tsc_khz / 500 / $mips - 1 | fabs < 0.01' check.json
	exits 0 perf-hwclock record true
	has err "route $(jq -r .route check.json),"
	jq -r '.routes[] | select(.clock == "perf_hw_clock_ns") | "\(.route) \(.cause // "")"' \
		check.json >routes
	while read -r route cause; do
		exits $((${#cause} > 0)) perf-hwclock record --route "$route" true
		grep -F "${cause:-route $route,}" err
	done <routes
}

# remedy FAULT REMEDY: in the file "out", on adjacent lines.
remedy() {
	grep -A1 -E "^Fault: +.*$1" out >fault || fail "no fault '$1' in: $(cat out)"
	has fault "^Remedy: .*$2"
}

a_faulty_machine() {
	local clocks label

	machine skylake
	clocks=$SYSFS_PATH/devices/system/clocksource/clocksource0
	mkdir -p "$clocks"
	printf 'hpet\033[2J\n' >"$clocks/current_clocksource"
	echo 'hpet acpi_pm ' >"$clocks/available_clocksource"
	printf '[intel-pt]\n\tmax_nonturbo_ratio = fast\n' >config
	PERF_CONFIG=config exits 0 perf-hwclock check
	for label in CPU Hypervisor Clocksource 'TSC across CPUs' 'Route '{kernel,native,fitted} \
		'Intel PT' 'Erratum SKZ84' Counters 'Precise sampling' Permissions; do
		has out "^$label  +[^ ]"
	done
	has out '^TSC .* MHz, .*marked unstable'
	has out '^TSC:CTC ratio +216:2, from sysfs'
	has out '^Non-turbo ratio +26, from sysfs'
	lacks out $'\033'
	remedy 'found the TSC unstable' dmesg
	remedy intel-pt.max_nonturbo_ratio 'correct or remove'
	exits 0 perf-hwclock record -e cpu-clock:u true
	has err 'warning: the kernel has found the TSC unstable'
}

wrong_usage() {
	exits 2 perf-hwclock check extra
	exits 2 perf-hwclock check --csv
	has err "unknown option '--csv'"
	exits 0 perf-hwclock check -h
	has out '^usage: perf hwclock check'
}

check "it measures this machine, and the route that record takes" agrees_with_record
check "every line is there, and each fault has its remedy" a_faulty_machine
check "wrong usage" wrong_usage
finish
