#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From a recording's pieces to queues, ratios and threads.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/trace.sh
. "$ROOT/tools/tests/trace.sh"

# 37 bytes each.
FIRST=(psb tsc=10000 "tma=0,0" cbr=40 psbend)
SECOND=(psb tsc=50000 "tma=800,0" cbr=40 psbend)

garbage() {
	trace "${FIRST[@]}" pge=1 mtc=1 hex=02ff0505 mtc=2 "${SECOND[@]}" mtc=101
	equal "$(rows kind,tsc,offset,cycles)" \
		"tsc 10000 16 0, pge 10000 37 0, mtc 10400 40 800, error 10400 42 800, tsc 50000 64 800, mtc 50400 85 800"
	equal "$(wc -l <err)" 1
	has err 'perf.data: offset 0x[0-9a-f]+: CPU 0: trace offset 42: bad packet 0x2ff'
	equal "$(od -An -tx1 -N2 -j "$(grep -oE '0x[0-9a-f]+' err | sed -n 1p)" perf.data)" " 02 ff"
	# This is a TIP that swallows half of the PSB.
	trace "${FIRST[@]}" hex=cd "${SECOND[@]}"
	equal "$(rows kind,tsc)" "tsc 10000, error 10000, tsc 50000"
}

false_tsc() {
	trace "${FIRST[@]}" tsc=0x11223344556677 mtc=1 "${SECOND[@]}"
	equal "$(rows kind,tsc)" "tsc 10000, error 10000, tsc 50000"
}

many_errors() {
	# shellcheck disable=SC2046
	trace $(printf 'psb psbend hex=05 %.0s' {1..30})
	equal "$(fact '.queues[0].errors')" 30
	equal "$(wc -l <err)" 11
}

bad_ends() {
	trace mtc=1 tnt "${FIRST[@]}"
	equal "$(rows kind,offset,detail)" \
		"error 0 3 bytes before the first PSB cannot be decoded, tsc 19 -"
	trace hex=000000 "${FIRST[@]}"
	equal "$(rows kind)" tsc
	make-trace bare raw mtc=1 tnt
	equal "$(rows kind,offset,detail --raw -i bare)" "error 0 no PSB packet in 3 bytes"
	make-trace bare raw "${FIRST[@]}" hex=190102
	equal "$(rows kind,offset --raw -i bare)" "tsc 16, error 37"
	has err 'ends inside a packet'
}

# Padding follows each record, in the middle of a packet.
split_packets() {
	trace random=1,3000
	columns kind,tsc,cycles,offset >whole
	trace random=1,3000 in=0,7,2 aux=0,0,21 aux=0,21,1003 round aux=0,1003,1005 aux=0,1005
	columns kind,tsc,cycles,offset | cmp - whole
	quiet
}

# lost RECORD...: 42 bytes, a loss, an MTC that cannot be placed, and a PSB+
lost() {
	trace "${FIRST[@]}" pge=1 mtc=1 mtc=7 "${SECOND[@]}" pge=1 mtc=101 in=0,7,2 "$@"
	equal "$(rows kind,tsc,cycles)" \
		"tsc 10000 0, pge 10000 0, mtc 10400 800, lost 10400 800, tsc 50000 800, pge 50000 800, mtc 50400 1600"
	has err 'CPU 0: trace was lost in 1 place'
	equal "$(fact '[.queues[0] | .lost, .errors, .traced_ticks] + [.longest_gaps[0] | .cause, .time]')" \
		'[1,0,800,"lost data","0.000005200,0.000025000"]'
}

lost_at_the_end() {
	trace "${FIRST[@]}" in=0,7,2 aux=0 truncated=0,37
	equal "$(rows kind,offset)" "tsc 16, lost 37"
}

# once WORD...: pieces of a trace that start at its first byte give all of it
once() {
	trace with-cyc random=2,6000
	columns kind,tsc,cycles,offset --kind ^sample,switch-in >whole
	trace with-cyc random=2,6000 "$@" in=0,7,2
	columns kind,tsc,cycles,offset --kind ^sample,switch-in | cmp - whole
	quiet
}

apart() {
	trace with-cyc random=2,6000
	columns kind,tsc --kind tsc,mtc | sort >whole
	trace with-cyc with-aux-samples random=2,6000 in=0,7,2 sample=0,7,2000000,101,1701 \
		sample=0,7,3000000,3003,5003
	columns kind,tsc --kind tsc,mtc | sort >part
	subset part whole
	equal "$(columns kind,detail --kind lost,error)" "lost snapshot ends"
	equal "$(fact '.queues[0] | [.lost, .errors, .mtcs > 20]')" "[0,0,true]"
	quiet
}

late_data_in_a_pipe() {
	local words=("random=3,3000" "in=0,7,2" "sample=0,7,1001000" round "in=0,8,1002000" round
		"sample=0,8,1003000" round round aux=0)

	trace "${words[@]}"
	perf-hwclock script >expected
	has expected ' 8 +8 - +mtc'
	trace pipe "${words[@]}"
	perf-hwclock script | cmp - expected
	perf-hwclock script -i - < <(cat perf.data) | cmp - expected
}

# The header has the offset and size of the data at bytes 40 and 48.
other_containers() {
	trace with-cyc random=3,3000
	perf-hwclock script >expected
	mkdir -p kcore/kcore_dir
	cp perf.data kcore/data
	: >kcore/data.0
	perf-hwclock script -i kcore | cmp - expected

	head -c "$(od -An -tu8 -j40 -N16 perf.data | awk '{ print $1 + $2 }')" perf.data >killed
	dd if=/dev/zero of=killed bs=1 seek=48 count=8 conv=notrunc
	perf-hwclock script -i killed 2>err | cmp - expected
	has err 'warning: killed'
}

lost_sideband() {
	trace "${FIRST[@]}" in=0,7,2 lost=0,7,500,3 lost-samples=0,7,600,5 \
		lost-samples=0,7,700,11,0x8000 aux=0
	equal "$(fact '[.lost_records, .lost_samples]')" "[3,5]"
	has err 'lost records: .* wrong thread'
}

no_conversion() {
	trace conv=0,0,0 "${FIRST[@]}" in=0,7,5 sample=0,7,77 aux=0
	equal "$(columns kind,tsc,ns,tid --kind sample,tsc)" "sample - 77 7
tsc 10000 - -"
	has err 'ticks only'
	equal "$(fact '[.route, .tsc_khz]')" "[null,null]"
}

synthesized_first() {
	trace conv=1,1,-4000 "${FIRST[@]}" in=0,7,9000 aux=0 comm=0,7,8000:early sample=0,7,8000
	equal "$(columns kind,tsc,comm --kind sample,tsc)" "sample - early
tsc 10000 early"
}

ratio_order() {
	local from='.pt | "\(.tsc_art_ratio) \(.tsc_art_ratio_from), \(.max_nonturbo_ratio) \(.max_nonturbo_ratio_from)"'

	trace ratio=250,3 random=4,9000
	columns tsc,cycles >expected
	equal "$(fact "$from")" "250:3 file, 20 file"
	equal "$(fact "$from" --tsc-art-ratio 500:6 --max-nonturbo-ratio 9)" \
		"500:6 command line, 9 command line"
	quiet
	columns tsc --tsc-art-ratio 90:1 >/dev/null
	has err 'in use is 90:1, but .* 250:3'

	trace ratio=0,0 nonturbo=0 random=4,9000
	equal "$(fact "$from")" "250:3 trace, 20 trace"
	columns tsc,cycles | cmp - expected
	printf '[intel-pt]\ntsc_art_ratio = 1000:12\nmax_nonturbo_ratio = 21\n' >config
	equal "$(PERF_CONFIG=config fact "$from")" "1000:12 perf config, 21 perf config"
	printf '[intel-pt]\ntsc_art_ratio = fast\n' >config
	PERF_CONFIG=config exits 1 perf-hwclock report
	has err 'intel-pt.tsc_art_ratio'
}

no_ratio() {
	trace ratio=0,0 "${FIRST[@]}" pge=1 mtc=1
	equal "$(rows kind,tsc,cycles)" "tsc 10000 -, pge 10000 -"
	has err 'ratio is unknown.*--tsc-art-ratio'
	# 100:1, 50:1 and 25:1 all fit these.
	trace ratio=0,0 psb tsc=1000 tma=0,0 psbend mtc=1 psb tsc=$((1000 + 6553600)) tma=0,0 psbend
	equal "$(fact .pt.tsc_art_ratio)" null
	# But 33:1 does not.
	trace ratio=33,1 psb tsc=1000 tma=0,0 psbend psb tsc=$((1000 + 6553600)) tma=0,0 psbend \
		psb tsc=$((1000 + 2 * 6553600)) tma=0,0 psbend
	columns tsc >/dev/null
	has err 'in use is 33:1, but .* say otherwise'
}

bare_stream() {
	make-trace bare raw period=6 random=5,9000
	equal "$(fact '[.pt | .tsc_art_ratio, .mtc_period, .max_nonturbo_ratio] + [.tsc_khz]' \
		--raw -i bare --tsc-khz 2000000)" '["50:1",6,20,2000000]'
	equal "$(columns tsc,ns --raw -i - --tsc-khz 2000000 <bare | sed -n 1p)" "1000000 500000"
	columns tsc --raw -i bare --mtc-period 3 >/dev/null
	has err 'MTC period in use is 3, but .* say 6'
	exits 1 perf-hwclock report -i bare
	has err 'with --raw'
	trace "${FIRST[@]}"
	exits 1 perf-hwclock report --raw
	has err 'leave out --raw'
}

# The kernel starts the trace before the switch-in, and stops it after the -out.
around_switches() {
	trace "${FIRST[@]}" pge=1 mtc=1 mtc=2 pgd tsc=50000 tma=800,0 pge=1 mtc=101 pgd "$@" aux=0
	equal "$(rows kind,tid)" "tsc 7, pge 7, mtc 7, mtc 7, pgd 7, tsc 8, pge 8, mtc 8, pgd 8"
	equal "$(fact '[.threads[] | select(.cycles > 0) | [.tid, .cycles]]')" "[[7,1600],[8,800]]"
}

split_at_a_switch() {
	# The core halts for two periods while thread 7 has it.
	trace with-cyc "${FIRST[@]}" pge=1 cyc=800 mtc=1 cyc=0 mtc=2 cyc=0 mtc=3 cyc=800 mtc=4 \
		cyc=800 mtc=5 cyc=0 mtc=6 cyc=10 pgd in=0,7,2 in=0,8,11500 aux=0
	equal "$(fact '[.threads[] | [.tid, .cycles, .traced_ticks]]')" "[[7,1400,1500],[8,1010,905]]"
	equal "$(fact '[.queues[0].cycles, .threads[].tid]' --tid 8)" "[1010,8]"
	equal "$(fact '.queues[0] | [.cycles, .traced_ticks]' --time 0.000005100,0.000005699)" \
		"[798,1199]"
}

# A stable sort of the parts keeps the order for ties: records, then each queue.
merged_in_order() {
	local pt=tsc,mtc,cyc,cbr,pge,pgd,ovf,ptw,power,error

	trace with-cyc random=7,9000 aux=0 random=8,9000 aux=1,9100 aux=2,0,4000 \
		switches=1,1000001,3000,40
	{
		columns tsc,cpu,kind,tid,cycles --kind "^$pt"
		for cpu in 0 1 2; do
			columns tsc,cpu,kind,tid,cycles --kind $pt -C $cpu
		done
	} | grep -v ^- | sort -snk1,1 >expected
	(($(wc -l <expected) > 5000))
	columns tsc,cpu,kind,tid,cycles | grep -v ^- | cmp - expected
}

per_thread() {
	trace per-thread "${FIRST[@]}" comm=0,9,2:nine aux=9
	equal "$(rows cpu,tid,comm)" "- 9 nine"
	equal "$(fact '.queues[0] | [.cpu, .tid]')" "[null,9]"
	quiet
}

# More records than are sorted in memory.
many_switches() {
	trace with-cyc random=6,60000 switches=0,1000000,100,400000 aux=0
	columns tsc,tid --kind mtc --time ,0.02 >owners
	awk '$2 != 1 + int(($1 - 1000000) / 100) % 2 { wrong++ } END { exit wrong || NR < 100 }' owners
	TMPDIR=/no/such/place exits 1 perf-hwclock report
	has err 'TMPDIR'
}

too_many_queues() {
	# shellcheck disable=SC2046
	trace psb $(printf 'aux=%d ' {0..8192})
	exits 1 perf-hwclock report
	has err 'limit of 8192 trace queues'
}

# Each of these once took a time that grew with the square of its size.
no_long_searches() {
	make-trace bare raw psb tsc=1000 psbend pge=1
	printf '\002\043%.0s' {1..200000} >>bare
	(ulimit -t 5 && perf-hwclock report --raw -i bare >out)
	# shellcheck disable=SC2046
	trace with-snapshots "${FIRST[@]}" zeros=8000000 aux=0 $(printf 'aux=0,0,8 %.0s' {1..20000})
	(ulimit -t 5 && perf-hwclock report >out)
}

check "garbage is one error with its offset, and decoding resumes" garbage
check "garbage that looks like a TSC packet does not stop time" false_tsc
check "warnings about errors are limited, and the count is not" many_errors
check "data before the first PSB, no PSB, and a cut packet" bad_ends
check "packets may be split across records" split_packets
check "a jump in the offset is a gap without cycles" lost aux=0,0,42 aux=0,42,0,4096
check "so is the truncated flag" lost aux=0,0,42 truncated=0,42 aux=0,42
check "also inside a record" lost truncated=0,42 aux=0
check "and after the last" lost_at_the_end
check "snapshots that overlap give each packet once" once with-snapshots \
	aux=0,0,2001 aux=0,703,4003 aux=0,703,4003 aux=0,900,3000 aux=0,5,5005 aux=0,4000
check "so do AUX samples" once with-aux-samples \
	sample=0,7,2000000,0,2003 sample=0,7,2000010,1001,4501 sample=0,7,2000020,3333
check "the cut ends of AUX samples are not errors" apart
check "a pipe with late AUX data reads like a file" late_data_in_a_pipe
check "so do a --kcore directory and the file of a killed writer" other_containers
check "lost records cast doubt on threads; filtered samples are not lost" lost_sideband
check "time_mult 0 gives ticks only, and says so" no_conversion
check "records with time 0 come first" synthesized_first
check "ratios: command line, file, perf config, trace" ratio_order
check "with no ratio, only TSC packets give time" no_ratio
check "a bare stream needs no options but --raw" bare_stream
check "a task's trace overhangs its switch records" around_switches \
	in=0,7,10100 out=0,7,10700 in=0,8,50100 out=0,8,50300
check "and CPU-wide ones" around_switches wide-out=0,0,9000,7 wide-in=0,7,10100,0 \
	wide-out=0,7,10700,0 wide-in=0,0,10900,7 wide-out=0,0,49000,8 wide-in=0,8,50100,0
check "cycles are split at switches and at --time" split_at_a_switch
check "queues and records merge in order of time" merged_in_order
check "a per-thread queue is its thread's" per_thread
check "400,000 switches are sorted on disk" many_switches
check "stray PSBENDs and empty snapshots cost no more than their size" no_long_searches
check "too many queues are refused" too_many_queues
finish
