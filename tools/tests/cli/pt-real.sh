#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings from real hardware, against stock perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/trace.sh
. "$ROOT/tools/tests/trace.sh"

quipper_times() {
	columns cpu,offset,kind,tsc -i "$QUIPPER" --kind tsc,mtc | tr ' ' , | sort >ours
	equal "$(wc -l <ours)" 2826
	tail -n +2 "$CORPUS/quipper/intel_pt-4.14.expected.csv" | sort | cmp - ours
	quiet
}

quipper_totals() {
	equal "$(columns cpu,cycles -i "$QUIPPER" --kind mtc |
		awk '{ last[$1] = $2 } END { print last[0], last[3] }')" "313567 2397732"
	equal "$(fact '[.samples, .tsc_khz, .pt.mtc_ns, (.queues[] | .cpu, .cycles, .mhz)]' -i "$QUIPPER")" \
		"[15,1200000,333,0,313567,2900,3,2397732,2900]"
	# Only this thread was traced.
	equal "$(columns tid -i "$QUIPPER" --kind tsc,pge,pgd | sort -u)" 3174
	equal "$(fact '.threads[0] | [.tid, .comm, .cycles]' -i "$QUIPPER")" '[3174,"echo",2711299]'
	columns tsc -i "$QUIPPER" | sort -cn
}

# perf_log FILE: "OFFSET PACKET TIME" wherever perf has set the time
perf_log() {
	perf script -i "$1" --itrace=qd+o-a 2>/dev/null | awk '
		/^  [0-9a-f]+: / { offset = $1; sub(":", "", offset); packet = substr($0, 62, 3) }
		/^Setting timestamp to/ { print offset, packet, $NF }'
}

cyc_times() {
	local -A ours
	local offset packet time count=0

	repeat-trace "$CORPUS/dynamorio/pt.bin" perf.data 0 308 2 37
	while read -r offset time; do
		ours[$offset]=$time
	done < <(columns offset,tsc --kind cyc)
	while read -r offset packet time; do
		[[ $packet == CYC && ${#time} -gt 10 ]] || continue
		((time -= ours[$((16#$offset))], ++count))
		((time >= -16 && time <= 16)) || fail "off by $time at 0x$offset"
	done < <(perf_log perf.data)
	equal "$count" "${#ours[@]}"
}

dynamorio() {
	columns kind,tsc,cycles "${DYNAMORIO[@]}" --kind tsc,mtc >ours
	equal "$(head -n 1 ours)" "tsc 13406382047626722 0"
	equal "$(tail -n 1 ours)" "mtc 13406382048288768 1242"
	equal "$(grep -c mtc ours)" 538
	# One TMA cannot confirm 308:2, but the cycles do: only then is their rate
	# that of CBR. Copies of the trace must not seem to refute it.
	repeat-trace "$CORPUS/dynamorio/pt.bin" perf.data 1 308 2 37
	equal "$(fact '.queues[0].mhz')" 1200
	quiet
}

memgaze() {
	equal "$(fact '[.samples, .pt.tsc_art_ratio, (.queues[] | .ptwrites, .errors)]' -i "$MEMGAZE")" \
		'[252,"234:3",85859,0]'
	quiet
	columns detail,ip -i "$MEMGAZE" --kind ptw | sed 's/ 0x/ /' >ours
	perf script -i "$MEMGAZE" --itrace=qw -F ip,synth 2>/dev/null |
		awk '/payload:/ { print $4 == "0" ? "0x0" : $4, $(NF - 1) }' | cmp - ours
}

# The ratio is taken out of the file's AUXTRACE_INFO, at byte $2.
recovered() {
	cp --no-preserve=mode "$1" perf.data
	dd if=/dev/zero of=perf.data bs=1 seek=$(($2 + 16 + 12 * 8)) count=16 conv=notrunc
	dd if=/dev/zero of=perf.data bs=1 seek=$(($2 + 16 + 15 * 8)) count=8 conv=notrunc
	equal "$(fact '.pt | [.tsc_art_ratio, .tsc_art_ratio_from, .max_nonturbo_ratio]')" "$3"
	identical <(perf-hwclock script --csv) <(perf-hwclock script --csv -i "$1")
}

any_way() {
	local input way

	repeat-trace "$CORPUS/dynamorio/pt.bin" cyc.data 1 308 2 37
	for input in "$QUIPPER" "$MEMGAZE" cyc.data; do
		for way in :1 1:1 avx512:2 1:5; do
			for command in "script --csv" "report --json"; do
				# shellcheck disable=SC2086
				HWCLOCK_NO_SIMD=${way%:*} perf-hwclock $command -j"${way#*:}" -i "$input"
			done | cksum
		done | uniq | wc -l >count
		equal "$(cat count)" 1
	done
}

range_suits_perf() {
	local range

	range=$(fact '.longest_gaps[0].time' -i "$QUIPPER")
	perf script -i "$QUIPPER" --no-itrace --show-switch-events --time "$range" --ns -F time 2>/dev/null |
		grep -oE '[0-9]+\.[0-9]{9}' | tr -d . | sort >theirs
	columns ns -i "$QUIPPER" --time "$range" --kind sample,switch-in,switch-out >ours
	[ -s ours ]
	subset ours theirs
}

samples() {
	local name count

	while read -r name count; do
		equal "$name $(columns kind -i "$CORPUS/$name" --kind sample | wc -l)" "$name $count"
		equal "$(fact .samples -i "$CORPUS/$name")" "$count"
	done <<-EOF
		quipper/perf.data.branch-4.14 13
		quipper/perf.data.ctx_switch_namespaces-4.14 2
		quipper/perf.data.group_desc-4.14 13
		quipper/perf.data.hybrid_topology 7
		quipper/perf.data.i686-3.4 703
		quipper/perf.data.lost_samples-4.4 191
		quipper/perf.data.piped.header_features_aligned-6.12 9
		quipper/perf.data.piped.no_attr_ids-4.14 7
		linux-perf-data/sleep.data 7
		linux-perf-data/sleep.compressed.data 8
		linux-perf-data/sleep.compressed2.pipe.data 7
		linuxtracepoints/perf.data 539
	EOF
}

like_perf() {
	perf script -i "$CORPUS/$1" --ns -F comm,tid,time --no-itrace 2>/dev/null |
		sed -E 's/^ *//; s/ +/ /g; s/\.([0-9]+): *$/\1/; s/^:[0-9]+/-/' | sort >theirs
	columns comm,tid,ns -i "$CORPUS/$1" --kind sample | sort | diff - theirs
}

tracepoint_fields() {
	perf-hwclock script -i "$CORPUS/linuxtracepoints/perf.data" >out
	has out 'sched:sched_switch prev_comm=.* next_pid=[0-9]+'
}

reports_fit() {
	local file

	for file in "$MEMGAZE" "$CORPUS"/{quipper/perf.data*,linuxtracepoints/perf.data}; do
		perf-hwclock report -i - <"$file" | awk 'length > 80 || NR > 40 { print; exit 1 }'
	done
}

memory_is_bounded() {
	repeat-trace "$QUIPPER" perf.data 100
	(ulimit -d 65536 && perf-hwclock report -j2 >out && perf-hwclock script -j2 >/dev/null)
	has out '^Intel PT +100 MB'
}

with_corpus() {
	need_corpus
	"$@"
}

check "quipper: all 2,826 times are stock perf's" with_corpus quipper_times
check "quipper: cycles, frequency, thread and order" with_corpus quipper_totals
check "dynamorio: anchors and cycles" with_corpus dynamorio
check "dynamorio: every CYC is within 16 ticks of stock perf" with_corpus cyc_times
check "memgaze: the PTWRITEs of the AUX samples are stock perf's" with_corpus memgaze
check "quipper: zeroed ratios are recovered" with_corpus recovered "$QUIPPER" 0x308 '["50:1","trace",12]'
check "memgaze: zeroed ratios are recovered" with_corpus recovered "$MEMGAZE" 0x410 '["78:1","trace",15]'
check "output is the same on any number of threads, with or without SIMD" with_corpus any_way
check "a gap's range selects in perf what it does here" with_corpus range_suits_perf
check "every recording's samples are listed" with_corpus samples
check "samples have perf's names and times" with_corpus like_perf quipper/perf.data.intel_pt-4.14
check "also in a system-wide recording" with_corpus like_perf quipper/perf.data.i686-3.4
check "tracepoints show their fields" with_corpus tracepoint_fields
check "reports fit a screen" with_corpus reports_fit
check "100 MB of trace need less than 64 MB of memory" with_corpus memory_is_bounded
finish
