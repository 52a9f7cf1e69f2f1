# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# What convert makes of a trace with no ratios, in the tree's unpatched perf.

misplaced() {
	has <(list-records "$guest/zero.data") '^pt 20 0:0 '
	call_table "$stock" "$guest"/zero.{data,calls} >table
	has table '^[0-9 ]+ wrong$'
}
check "unpatched perf misplaces the calls of a guest with ratio 0:0" misplaced

converted_right() {
	perf-hwclock convert --to "$1" -i "$guest/zero.data" -o data
	all_calls_right "$stock" data "$guest/zero.calls"
}
check "after --to ns it gets all 200 right" converted_right ns
check "and after --to ticks" converted_right ticks

record_times() {
	list-records "$1" | awk '$1 == "record" && $2 { print $2 }'
}

round_trip() {
	local khz before after

	perf-hwclock convert --to ns -i "$guest/zero.data" -o ns
	perf-hwclock convert --to ticks -i ns -o ticks
	khz=$(list-records ticks | awk '$1 == "clock" { print $4 }')
	paste <(record_times "$guest/zero.data") <(record_times ticks) >pairs
	[ "$(wc -l <pairs)" -gt 10 ]
	while read -r before after; do
		((after <= before && before - after <= 2 * khz / 1000000)) ||
			fail "$before came back as $after"
	done <pairs
}
check "the kernel's ticks come back from ns to within 2 ns" round_trip
