#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who did it and when, in recordings where that is easily got wrong.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# says FILTER EXPECTED [OPTION...]: of the report on perf.data.
says() {
	exits 0 perf-hwclock report --json "${@:3}"
	equal "$(jq -c "$1" out)" "$2"
}

tid_reused() {
	make-history tid-reused >perf.data
	says '.threads | map([.comm, .samples])' '[["first",5],["second",1]]'
	printf '%s\n' tsc,end,tid,name 4000000000,5000000000,42,x >m.csv
	says '.slowest_spans[0].samples' 1 --marks m.csv
	says '[.threads[].comm, .marks]' '["first",0]' --marks m.csv --comm first
	equal "$(perf-hwclock script --csv --fields comm --marks m.csv --comm second | xargs)" 'comm second second'
	equal "$(perf-hwclock explain --json --comm first | jq -c '[.spans[].comm]')" '["first"]'
}

exiting_thread() {
	make-history exiting-thread >perf.data
	says '.threads | map([.pid, .tid, .samples])' '[[5,null,1]]'
}

with_guest() {
	make-history with-guest >perf.data
	says '[.clock, .threads[].comm]' '["default","host-task"]'
}

tsc_restart() {
	make-history tsc-restart 3 >perf.data
	printf '%s\n' tsc,name 3500000000,after 900500000000,before >m.csv
	exits 0 perf-hwclock script --csv --marks m.csv
	equal "$(sed 1d out | awk -F , '{ print $1 / 1e9 "=" $2 / 1e9 }' | xargs)" \
		'900=900 900.5=900.5 901=901 3.5=902.5 4=903'
	[ ! -s err ]
	exits 0 perf-hwclock report
	has out '^Recording .*, 3.00 s$'

	# Here some ticks come twice.
	make-history tsc-restart 900 >perf.data
	says .damaged true
	has err 'ticks are ambiguous'
}

stale_map() {
	make-history stale-map >perf.data
	says '.last_ns - .first_ns' 100000000
}

simpleperf() {
	make-history simpleperf >perf.data
	says .events '[{"name":"its,name:u","samples":50}]'
}

leader_sampling() {
	make-history leader-sampling >perf.data
	says '.events | map(.samples)' '[3,2]'
	printf '%s\n' tsc,end,tid,name 1000000000,1000000002,42,x >m.csv
	says '[.span_samples_event, (.slowest_spans[0] | .samples, .events[].samples)]' \
		'["cpu-clock",3,3,2]' --marks m.csv

	perf record -q -e '{cpu-clock,page-faults}:Su' -c 100000 -- page-faults >/dev/null
	says '.events | map(select(.samples > 0) | .samples)' \
		"$(perf script -F event | sort | uniq -c | awk '{ print $1 }' | jq -sc .)"
}

# host_trace OFFSET KIND...: a PSB+ every ten MTC periods, in a "host" or a "guest".
host_trace() {
	local words=() tsc=$((1 << 47)) mtc=0 kind i

	for kind in "${@:2}"; do
		words+=(psb)
		if [ "$kind" = guest ]; then
			words+=("tsc=$((tsc + $1))" "tma=$((8 * mtc)),0" pip=0x1001)
		else
			words+=("tsc=$tsc" "tma=$((8 * mtc)),0" pip=0x1000)
		fi
		words+=(cbr=20 fup=0x1000 psbend)
		for ((i = 0; i < 10; i++)); do
			words+=("mtc=$((++mtc))")
		done
		tsc=$((tsc + 4000))
	done
	make-trace perf.data "${words[@]}"
}

guest_tsc() {
	local offset order

	for offset in 0 $((1 << 45)) $((-(1 << 45))); do
		for order in 'host guest guest host' 'guest guest host host' 'host host guest guest'; do
			# shellcheck disable=SC2086
			host_trace "$offset" $order
			says '[.last_tsc - .first_tsc, .queues[0].traced_ticks, .queues[0].errors]' \
				'[16000,16000,0]'
		done
	done
}

# flipped FIRST LAST: three PSB+, of which the outer two have these TSCs.
flipped() {
	local base=$((1 << 40))

	make-trace perf.data "reference=$((base + 9000))" \
		psb "tsc=$1" fup=0x1000 psbend psb "tsc=$((base + 2000))" fup=0x1000 psbend \
		psb "tsc=$2" fup=0x1000 psbend "in=0,7,$base" aux=0
	says '[.last_tsc - .first_tsc < 9000, .queues[0].errors]' '[true,1]'
}

flipped_tsc() {
	local base=$((1 << 40))

	flipped $((base + 1000)) $((base + 3000 | 1 << 46))
	flipped $((base + 1000)) $((base + 3000 | 1 << 33))
	flipped $((base + 1000 | 1 << 46)) $((base + 3000))
	flipped 1000 $((base + 3000))
}

flipped_tsc_in_a_real_trace() {
	local byte

	need_corpus
	install -m 644 "$CORPUS/quipper/perf.data.intel_pt-4.14" perf.data
	byte=$(od -An -tu1 -j 162180 -N 1 perf.data)
	printf '%b' "\\x$(printf %x $((byte ^ 0x40)))" |
		dd of=perf.data bs=1 seek=162180 conv=notrunc status=none
	says '[.last_ns - .first_ns < 1e7, ([.queues[].errors] | add)]' '[true,1]'
}

check "a thread ID that is used again is another thread" tid_reused
check "a thread late in its exit keeps its process" exiting_thread
check "a guest's records are not the host's" with_guest
check "the TSC restarts" tsc_restart
check "an old map does not lengthen the recording" stale_map
check "simpleperf's event names and tracing data" simpleperf
check "leader sampling gives the whole group, as in perf" leader_sampling
check "a guest's TSC in a host's trace" guest_tsc
check "a first or last TSC that the file belies" flipped_tsc
check "and in a real trace" flipped_tsc_in_a_real_trace
finish
