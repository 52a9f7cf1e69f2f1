# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Patched and unpatched perf on patched perf's traces.

# all_right NAME [PERF...]
all_right() {
	local name=$1 perf

	shift
	(($#)) || set -- "$patched" "$stock"
	for perf; do
		"${JUDGE:-all_calls_right}" "$perf" "$guest/$name.data" "$guest/$name.calls"
	done
}

recorded_right() {
	lacks "$guest/$1.log" 'WARNING|not available'
	all_right "$1"
}

right_calls() {
	call_table "$patched" "$guest/$1.data" "$guest/$1.calls" 2>err | grep -cE 'inside|early' || true
}

default_clock_fails() {
	has "$guest/default.log" 'TSC not available'
	equal "$(right_calls default)" 0
}

other_clocks() {
	has "$guest/monotonic.log" 'stamped with the TSC'
	has "$guest/monotonic.log" 'Use perf_hw_clock or perf_hw_clock_ns'
}

info_word() {
	awk -v name="$1" 'index($0, "  " name) == 1 { print $NF }' info
}

auxtrace_info() {
	local mult shift

	pt_info "$patched" "$guest/ns-user.data" >info
	mult=$(info_word 'Time Mul') shift=$(info_word 'Time Shift')
	for name in ticks-all config-ticks; do
		pt_info "$patched" "$guest/$name.data" >info
		equal "$(info_word 'TSC:CTC num'):$(info_word 'TSC:CTC den')" "$ratio"
		equal "$(info_word 'Max non-turbo')" "$nonturbo"
		equal "$(info_word 'MTC bit') $(info_word 'MTC freq') $(info_word CYC)" '0x200 0x3c000 0x2'
		equal "$(info_word 'Time Mul') $(info_word 'Time Shift') $(info_word 'Time Zero')" '1 0 0'
		equal "$(info_word 'NS Time Mul') $(info_word 'NS Time Shift')" "$mult $shift"
	done
}

mhz() {
	"$1" script -i "$guest/$2.data" --itrace=p -F synth |
		awk '/cbr:/ && !mhz { mhz = $4 } END { print mhz }'
}

# Unpatched perf, on a clock that it understands, knows the answers.
raw_clock_units() {
	local ticks

	same "$(mhz "$patched" config-ticks)" "$(mhz "$stock" ns-user)"
	[ "$(mhz "$stock" config-ticks)" != "$(mhz "$stock" ns-user)" ]

	pt_info "$patched" "$guest/config-ticks.data" >info
	ticks=$(((50000 << $(info_word 'NS Time Shift')) / $(info_word 'NS Time Mul')))
	"$patched" script -i "$guest/config-ticks.data" --itrace=i50us --ns -F tid,time,ip >by-time
	"$stock" script -i "$guest/config-ticks.data" --itrace=i${ticks}t --ns -F tid,time,ip >by-ticks
	(($(wc -l <by-time) > 10))
	diff by-time by-ticks
}

no_ratio() {
	has "$guest/zero.log" 'TSC:CTC ratio is unknown'
	(($(right_calls zero) < 200))
	has err 'TSC:CTC ratio is unknown'
}

config_when_decoding() {
	PERF_CONFIG=$guest/config all_right zero "$patched"
	# What the file has is not overridden.
	printf '[intel-pt]\ntsc_art_ratio = 7:1\n' >config
	PERF_CONFIG=$PWD/config all_right config-ticks "$patched"
}

malformed() {
	local line

	has "$guest/malformed.log" 'intel-pt.tsc_art_ratio must be'
	for line in tsc_art_ratio={2:0,0:2,:2,2:,2:1x,-2:1,4294967296:1} \
		max_nonturbo_ratio={0,256,fast,24.5}; do
		printf '[intel-pt]\n%s\n' "$line" >config
		! PERF_CONFIG=config "$patched" script -i "$guest/zero.data" >out 2>err || fail "$line"
		has err "^intel-pt.${line%=*} must be"
	done
}

old_files() {
	local itrace file=$CORPUS/quipper/perf.data.intel_pt-4.14

	need_corpus
	for itrace in qd+o-a i10usp qbe; do
		"$stock" script -f -i "$file" --itrace=$itrace --ns >before 2>&1
		"$patched" script -f -i "$file" --itrace=$itrace --ns 2>&1 | cmp - before
	done
	pt_info "$stock" "$file" >before
	has before 'TSC:CTC numerator +100'
	pt_info "$patched" "$file" | cmp - before
}

names=(ticks-all ns-user config-ticks)
[ "$KVER" != 6.12 ] || names+=(config-ns)
for name in "${names[@]}"; do
	check "$name: 200 right calls in patched and unpatched perf" recorded_right "$name"
done
[ "$KVER" != 6.12 ] || for name in ns-all cyc-alone snapshot; do
	JUDGE=all_calls_inside check "$name: with cyc, all inside their brackets" recorded_right "$name"
done
check "other clocks are refused, with the reason" other_clocks
check "AUXTRACE_INFO has the ratios and the ns words" auxtrace_info
check "periods and MHz are true on the raw clock" raw_clock_units
check "MTC with no ratio gives wrong calls, and warnings" no_ratio
check "perf config fills in a ratio when decoding" config_when_decoding
check "a malformed config value is an error that names it" malformed
check "a recording from real hardware decodes as before" old_files
[ "$KVER" != 6.12 ] || check "on the default clock no call is right" default_clock_fails
