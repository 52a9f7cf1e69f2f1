#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The rules for time and cycles, and the errata: packets in, events out.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/trace.sh
. "$ROOT/tools/tests/trace.sh"

START=(psb tsc=10000 "tma=0,0" cbr=40 psbend)

tma_anchors_mtc() {
	# The last boundary was 7 ticks and 3 crystal counts before the TSC.
	trace psb tsc=10000 tma=0x13,7 psbend mtc=3 mtc=4
	equal "$(rows kind,tsc,ns)" "tsc 10000 5000, mtc 10243 5121, mtc 10643 5321"
}

mtc_skips_and_wraps() {
	trace "${START[@]}" mtc=1 mtc=4 mtc=4 mtc=3
	equal "$(rows tsc)" "10000, 10400, 11600, 114000, 216000"
	equal "$(fact '.queues[0].skipped_mtcs')" $((2 + 255 + 254))
}

fraction_does_not_drift() {
	# shellcheck disable=SC2046
	trace ratio=250,3 period=0 "${START[@]}" $(printf 'mtc=%d ' {1..240})
	equal "$(columns tsc | tail -n 1)" 30000
}

long_period() {
	# TMA has 4 of the 8 bits, and the MTC's others are new.
	trace period=12 psb tsc=10000 tma=0xf000,0 psbend mtc=0x50 mtc=0x61
	equal "$(rows tsc)" "10000, 214800, $((10000 + 18 * 204800))"
}

mtc_before_tma() {
	trace psb mtc=9 tsc=10000 mtc=9 tma=0,0 psbend mtc=1
	equal "$(rows kind,tsc)" "tsc 10000, mtc 10400"
	equal "$(fact '.queues[0].unplaced')" 2
}

time_is_held() {
	trace "${START[@]}" mtc=1 psb tsc=10396 tma=7,46 psbend mtc=1 mtc=2
	equal "$(rows tsc)" "10000, 10400, 10400, 10400, 10800"
	equal "$(fact '.queues[0].held')" 1
	quiet
	trace psb tsc=9000000 psbend psb tsc=1000 psbend
	equal "$(rows tsc)" "9000000, 9000000"
	has err 'steps back, by up to 8999000 ticks'
}

top_byte_and_wrap() {
	trace reference=0x0400000000001000 psb tsc=0xffffffffffff00 tma=0,0 psbend mtc=1 \
		psb tsc=0x200 psbend
	equal "$(rows tsc)" "$((0x03ffffffffffff00)), $((0x0400000000000090)), $((0x0400000000000200))"
}

negative_zero() {
	trace conv=1,1,-4000 "${START[@]}" in=0,7,9000 aux=0
	equal "$(rows ns)" 1000
}

cyc_rates() {
	# 200 cycles fill a period; at CBR 40 that would be a stall, at CBR 10 not.
	trace with-cyc psb tsc=10000 tma=0,0 cbr=11 psbend cyc=50 tnt cyc=150 mtc=1
	equal "$(rows kind,tsc)" "tsc 10000, cyc 10100, cyc 10400, mtc 10400"
	trace with-cyc "${START[@]}" cyc=50 tnt cyc=150 mtc=1
	equal "$(rows tsc)" "10000, 10025, 10100, 10400"
	# Without a CYC before the anchor there is only CBR, up to the anchor.
	trace with-cyc "${START[@]}" cyc=50 tnt cyc=5000 tnt mtc=1
	equal "$(rows tsc)" "10000, 10025, 10400, 10400"
	trace with-cyc "${START[@]}" cyc=100 cbr=10 cyc=100 tnt
	equal "$(rows tsc)" "10000, 10050, 10250"
	# The first CBR shows a stall, and must not take back time that has passed.
	trace with-cyc psb tsc=10000 tma=0,0 cyc=100 cbr=40 psbend cyc=20 tnt cyc=80 mtc=1
	equal "$(rows tsc)" "10000, 10000, 10010, 10050, 10400"
}

cyc_counts_while_enabled() {
	trace with-cyc "${START[@]}" cyc=5 pge=1 cyc=7 tnt cyc=11 pgd cyc=13 mtc=1
	equal "$(rows kind,cycles)" "tsc 0, cyc 0, pge 0, cyc 7, cyc 18, pgd 18, cyc 18, mtc 18"
}

cycles_from_cbr() {
	trace "${START[@]}" mtc=1 pge=1 mtc=2 cbr=10 mtc=3 psb fup=1 tsc=11300 tma=26,0 psbend \
		pgd mtc=4
	equal "$(rows kind,cycles)" \
		"tsc 0, mtc 0, pge 0, mtc 800, mtc 1000, tsc 1050, pgd 1050, mtc 1050"
	equal "$(fact '.queues[0] | [.traced_ticks, .cycles, .mhz, .min_mhz, .max_mhz]')" \
		"[900,1050,2333,1000,4000]"
}

sleep_earns_nothing() {
	trace "${START[@]}" pge=1 mtc=1 tsc=90000 tma=1600,0 cbr=40 mtc=201
	equal "$(rows tsc,cycles)" "10000 0, 10000 0, 10400 800, 90000 800, 90400 1600"
	equal "$(fact '[.queues[0].traced_ticks, .longest_gaps[0].cause, .longest_gaps[0].time]')" \
		'[800,"asleep","0.000005200,0.000045000"]'
}

overflow() {
	trace "${START[@]}" pge=1 mtc=1 ovf fup=0x22 mtc=9 tnt
	equal "$(rows kind,tsc,cycles,ip)" \
		"tsc 10000 0 -, pge 10000 0 0x1, mtc 10400 800 -, ovf 10400 800 -, pge 13200 800 0x22, mtc 13600 1600 -"
	equal "$(fact '[.queues[0].overflows, .longest_overflows[0].time]')" \
		'[1,"0.000005200,0.000006800"]'
	perf-hwclock report | tail -n 1 >last
	has last '1.60 us overflow +0 +7  --time 0.000005200,0.000006800$'
	trace "${START[@]}" pge=1 ovf fup=0x22 psb fup=0x22 tsc=90000 tma=1600,0 psbend
	equal "$(fact '.queues[0].cycles')" 800
}

skz84() {
	local bad=(tsc=10000 hex=02733412ff5501ff)

	trace psb "${bad[@]}" cbr=40 psbend mtc=1 psb tsc=20000 tma=0,0 psbend mtc=1
	equal "$(rows kind,tsc)" "tsc 10000, tsc 20000, mtc 20400"
	has err 'SKZ84.*cyc,mtc=0'
	# No reserved bit, but a byte that PSB+ cannot hold.
	trace psb tsc=10000 tma=0x1234,5 hex=6d cbr=40 psbend mtc=1 pge=1
	equal "$(rows kind,tsc)" "tsc 10000, pge 10000"
	# Where most are plainly corrupt, one that looks sound is not trusted.
	trace psb "${bad[@]}" psbend psb "${bad[@]}" psbend psb "${bad[@]}" psbend \
		psb "${bad[@]}" psbend psb tsc=10000 tma=8,0 hex=00 psbend mtc=9
	equal "$(fact '.queues[0] | [.corrupt_tmas, .mtcs, .errors]')" "[5,0,0]"
}

skd007() {
	trace with-cyc "${START[@]}" pge=1 hex=ff ovf fup=2 cyc=8 pgd
	equal "$(rows kind,cycles)" "tsc 0, pge 0, cyc 0, ovf 0, pge 0, cyc 8, pgd 8"
}

huge_cyc() {
	trace with-cyc "${START[@]}" pge=1 cyc=8 hex=ffffffffffffffffff0e pgd
	equal "$(rows kind 2>/dev/null)" "tsc, pge, cyc, error"
}

bdm70() {
	trace psb mode=1 fup=1 tsc=10000 tma=0,0 cbr=40 psbend mtc=1 pge=2 mtc=2
	equal "$(rows kind,cycles)" "tsc 0, mtc 0, pge 0, mtc 800"
	trace psb mode=1 fup=1 tsc=10000 tma=0,0 cbr=40 psbend mtc=1 tnt
	equal "$(rows kind,cycles,ip)" "tsc 0 -, pge 0 0x1, mtc 800 -"
}

skd010() {
	trace "${START[@]}" pge=1 ovf tnt mtc=1
	equal "$(rows kind,cycles)" "tsc 0, pge 0, ovf 0, pge 0, mtc 800"
}

apl11() {
	trace "${START[@]}" pge=1 ovf pgd mtc=1 pge=2 mtc=2
	equal "$(rows kind,cycles)" "tsc 0, pge 0, ovf 0, mtc 0, pge 0, mtc 800"
}

apl12() {
	trace "${START[@]}" ovf fup=1 mtc=1 mtc=2 pge=2 mtc=3
	equal "$(rows kind,cycles)" "tsc 0, ovf 0, mtc 0, mtc 0, pge 0, mtc 800"
}

missing_pgd() {
	trace "${START[@]}" pge=1 psb tsc=10100 tma=2,0 psbend mtc=1 pge=2
	equal "$(rows kind,cycles)" "tsc 0, pge 0, tsc 200, pgd 200, mtc 200, pge 200"
}

payloads() {
	trace "${START[@]}" pge=0xffffffff81000000 tip=0xffffffff81230000 ptw-fup=0xabc \
		fup=0xffffffff81234567 hex=021278563412 hex=02c22100000001000000 hex=02220021 \
		hex=02e2 fup=0xffffffff81230001 hex=02a25501000000
	equal "$(columns ip,detail --kind cbr,ptw,power)" "- 4000 MHz
0xffffffff81234567 0xabc
- 0x12345678
- mwait hints=0x21 extensions=0x1
- entry C3.2
0xffffffff81230001 execution stopped
- exit last=C6 deepest=C6 reason=0x1"
}

# Each payload is made of MTC opcodes, which a wrong size would take for packets.
newer_packets() {
	local four=59595959

	trace "${START[@]}" hex=026301 "hex=0c$four$four" mtc=1 "hex=14$four$four" hex=0233 \
		hex=026381 "hex=0c$four" hex=02b3 fup=1 hex=0c mtc=2 hex=02135959 \
		"hex=025359$four$four" "hex=02c388$four$four" hex=d91959 hex=d959595959 \
		"hex=02c859$four" "hex=02a35959$four" hex=0283 mtc=3
	equal "$(rows tsc)" "10000, 10400, 10800, 11200"
	quiet
}

no_time() {
	trace psb psbend pge=1 tnt pgd
	equal "$(rows kind,tsc)" "pge -, pgd -"
	perf-hwclock report >out
	has out 'no TSC packets'
}

check "TMA ties MTC packets to the TSC" tma_anchors_mtc
check "skipped MTC values are lost packets, and a repeat is a wrap" mtc_skips_and_wraps
check "a fractional ratio does not drift" fraction_does_not_drift
check "a period above 8 compares only the bits that TMA has" long_period
check "an MTC before its TMA has no row, and is counted" mtc_before_tma
check "time never goes back" time_is_held
check "the top byte comes from the reference, across a wrap" top_byte_and_wrap
check "the conversion's zero may be negative" negative_zero
check "CYC moves time at the measured rate, or else at CBR's" cyc_rates
check "CYC packets count while tracing is enabled" cyc_counts_while_enabled
check "without CYC, cycles follow from CBR" cycles_from_cbr
check "a sleep earns no cycles" sleep_earns_nothing
check "an overflow keeps the anchor, and earns no cycles" overflow
check "SKZ84: a corrupt TMA and its stray byte" skz84
check "SKD007: an OVF in the middle of a CYC" skd007
check "a CYC that no core can have counted is damage" huge_cyc
check "BDM70: a FUP in PSB+ before TIP.PGE" bdm70
check "SKD010: no FUP after an OVF" skd010
check "APL11: TIP.PGD after an OVF" apl11
check "APL12: a FUP after an OVF while disabled" apl12
check "PSB+ makes up for a missing TIP.PGD" missing_pgd
check "PTWRITE and power packets, with their addresses" payloads
check "block, event-trace and trigger packets are stepped over" newer_packets
check "a trace without TSC packets still has its events" no_time
finish
