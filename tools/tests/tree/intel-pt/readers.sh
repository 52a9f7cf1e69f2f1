# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Our script and report on those traces, judged by rdtsc reads and by perf.
# shellcheck source=tools/tests/trace.sh
. "$ROOT/tools/tests/trace.sh"

# At mtc_period=6.
MTC_TICKS=6400

# perf_packets PERF FILE: from PERF's log, "CPU PLACE TIME" in the file "anchors"
# for each TSC and MTC, and "CPU PLACE" in "calls" for each TIP to traced_call().
# A place counts timing packets from the first TSC on. An offset would not do,
# because perf's include the padding of records.
perf_packets() {
	local target

	target=$(nm "$(command -v calls)" | awk '$3 == "traced_call" { print $1 }')
	"$1" script -i "$2" --itrace=qd+o-a -F tid 2>perf.err | awk -v target="$target" '
		function number(hex, value, i) {
			for (i = 1; i <= length(hex); i++)
				value = 16 * value + index("0123456789abcdef", substr(hex, i, 1)) - 1
			return sprintf("%.0f", value)
		}
		/^queue [0-9]+ decoding cpu/ { cpu = $5 < 0 ? "-" : $5 }
		/^  [0-9a-f]+: / {
			split(substr($0, 62), words)
			packet = words[1]
			if (packet == "TSC" || (place[cpu] && packet ~ /^(MTC|CYC)$/))
				place[cpu]++
			if (packet == "PSB")
				ip[cpu] = "0000000000000000"
			if (packet !~ /^(TIP|FUP)/)
				next
			bytes = ""
			for (i = 3; $i != packet; i++)
				bytes = $i bytes
			ip[cpu] = substr(ip[cpu], 1, 16 - length(bytes)) bytes
			if (packet == "TIP" && ip[cpu] == target)
				print cpu, place[cpu] >"calls"
		}
		/^Setting timestamp to/ && packet ~ /^(TSC|MTC)$/ {
			print cpu, place[cpu], number(substr($NF, 3)) >"anchors"
		}'
}

# judge_calls BRACKETS: each call has the time and thread of our last row before
# its TIP. Prints how many lie in a bracket of their own, and how many do not.
judge_calls() {
	awk -v slack=$MTC_TICKS '
		FILENAME == "calls" { calls[$1, $2]++; next }
		FILENAME != "rows" { thread[FNR] = $1; before[FNR] = $2; after[FNR] = $3; next }
		($1, $2) in calls {
			found = 0
			for (i in thread)
				if (thread[i] == $4 && before[i] - slack <= $3 && $3 <= after[i])
					found = i
			right += found > 0
			wrong += calls[$1, $2] - (found > 0)
			delete thread[found]
		}
		END { print right + 0, wrong + 0 }' "$1" calls rows
}

# decoded NAME CALLS [PERF]
decoded() {
	local data=$guest/$1.data

	perf_packets "${3:-$stock}" "$data"
	PERF_CONFIG=/dev/null columns cpu,tsc,tid -i "$data" --kind tsc,mtc,cyc |
		awk '{ print $1, ++place[$1], $2, $3 }' >rows
	quiet
	equal "$(judge_calls "$guest/$1.calls")" "$2 0"

	(($(wc -l <anchors) > 1000))
	subset anchors <(cut -d' ' -f1-3 rows)
}

# The emulated core's ratio is 4 above the non-turbo ratio, whatever it runs.
reported() {
	perf-hwclock report --json -i "$guest/$1.data" >json
	equal "$(jq -r '"\(.clock) \(.route) \([.queues[] | .errors + .lost] | add)"' json)" \
		"$2 kernel 0"
	jq -r "(.tsc_khz / 1000 * ($nonturbo + 4) / $nonturbo) as \$mhz | .threads[] |
		select(.comm == \"calls\" and (.mhz // 0) / \$mhz > 0.99 and .mhz / \$mhz < 1.01) | .tid" json |
		sort >tids
	cut -d' ' -f1 "$guest/$1.calls" | sort -u | diff - tids
}

zero_ratios() {
	printf '[intel-pt]\ntsc_art_ratio = %s\n' "$ratio" >config
	PERF_CONFIG=config decoded zero 200 "$patched"
	reported zero perf_hw_clock
	equal "$(jq -c '[.auxtrace_info | .tsc_ctc_n, .max_nonturbo_ratio] +
		[.pt | .tsc_art_ratio, .tsc_art_ratio_from, .max_nonturbo_ratio]' json)" \
		"[0,0,\"$((${ratio/://})):1\",\"trace\",$nonturbo]"
}

snapshot() {
	decoded snapshot 200
	reported snapshot perf_hw_clock_ns
	equal "$(jq -c '[.auxtrace_info.snapshot_mode, .pt.time_from]' json)" '[true,"cyc"]'
}

# The first thread's children are not traced.
per_thread() {
	decoded per-thread 50
	same "$(fact '[.queues[] | .cpu, .tid]' -i "$guest/per-thread.data")" \
		"[null,$(cut -d' ' -f1 "$guest/per-thread.calls" | sort -n | sed -n 1p)]"
}

# perf_overflows [OPTION...]
perf_overflows() {
	"$stock" script -i "$guest/overflow.data" --itrace=qe "$@" | awk '
		/Overflow packet/ { count++ } END { print count + 0 }'
}

# An overflow may swallow a call, but leaves the others right.
overflow() {
	local range

	perf_packets "$stock" "$guest/overflow.data"
	(($(wc -l <calls) >= 190))
	decoded overflow "$(wc -l <calls)"
	reported overflow perf_hw_clock
	same "$(jq '[.queues[].overflows] | add' json)" "$(perf_overflows)"
	range=$(jq -er '.longest_overflows[0].time' json)
	(($(perf_overflows --time "$range") > 0))
}

check "raw clock, compressed, zero ratios: 200 right calls, and perf's times" zero_ratios
if [ "$KVER" = 6.12 ]; then
	check "ns clock, CYC, snapshot mode: the same" snapshot
	check "per thread: its 50 calls" per_thread
	check "system-wide, with overflows that perf finds in report's range" overflow
fi
