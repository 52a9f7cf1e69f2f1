#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# export, read back with protobuf's own decoder. "make test-viewer" checks that
# Perfetto understands the same.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/timeline.sh
. "$ROOT/tools/tests/timeline.sh"

# Export, and write "slices": TRACK|START|END|NAME|ARGUMENTS, sorted. An instant
# has no end, and a counter has its value for a name.
export_slices() {
	local dir=$ROOT/tools/perf-hwclock/export

	exits 0 perf-hwclock export -o trace "$@"
	protoc-c --decode=perfetto.Trace -I"$dir" "$dir/perfetto.proto" <trace | awk '
		{ value = $0; sub(/^[^:]*: "?/, "", value); sub(/"$/, "", value) }
		/^    [a-z]*:|^  timestamp:/ { field[$1] = value }
		/^      (number|text|pointer):/ { argument = value }
		/^      name:/ { args = args " " value "=" argument; owner = value }
		/^}/ {
			id = field["track:"]
			at = field["timestamp:"]
			type = field["type:"]
			rest = field["name:"] field["counter:"] "|" substr(args, 2)
			if (!type) {
				tracks[field["id:"]] = field["name:"] owner
			} else if (!(id in tracks) || at + 0 < last[id]) {
				exit 1
			} else if (type == "BEGIN") {
				start[id, ++depth[id]] = at
				text[id, depth[id]] = rest
			} else if (type == "END") {
				n = depth[id]--
				print tracks[id] "|" start[id, n] "|" at "|" text[id, n]
			} else {
				print tracks[id] "|" at "||" rest
			}
			last[id] = at + 0
			args = owner = ""
			delete field
		}
		END { for (id in depth) if (depth[id]) exit 1 }' |
		sort -t '|' -k 1,1 -k 2,2n -k 3,3nr >slices
}

# left TID: when that thread left a CPU in the viewer's own tables, and in which of the kernel's states.
left() {
	local dir=$ROOT/tools/perf-hwclock/export

	protoc-c --decode=perfetto.Trace -I"$dir" "$dir/perfetto.proto" <trace | awk -v tid="$1" '
		{ field[$1] = $2 }
		$1 == "prev_state:" && field["prev_tid:"] == tid { print field["timestamp:"] "|" $2 }' | sort -n | xargs
}

# on TRACK FIELDS: those of its slices, a line each.
on() {
	grep "^$1|" slices | cut -d '|' -f "$2"
}

# shows TRACK SLICE...: each as START|END|NAME.
shows() {
	equal "$(on "$1" 2-4)" "$(printf '%s\n' "${@:2}")"
}

# The events on a track, whether merged or not.
total() {
	on "$1" 5 | awk -F= '{ n += $1 == "count" ? $2 : 1 } END { print n }'
}

threads() {
	small_recording "$1"
	export_slices
	shows 'CPU 0 running' '5000|8000|t101'
	shows 'CPU 1 running' '6000|9500|t102' '10000|11000|t101' \
		'11200|11300|t102' '11500|15000|t101'
	equal "$(left 101)" '8000|1 11000|0 15000|16'
	lacks slices ' state\|'
	equal "$(on 't101 101 samples' 2 | xargs)" '5500 6500 10500 14500'
	equal "$(on 't102 102 samples' 4-)" "cpu-clock|cpu=1 ip=$((0x401000))"
	[ ! -s err ]

	export_slices --time "$2"
	shows 'CPU 0 running' '7000|8000|t101'
	equal "$(left 101)" '8000|1'
	shows 't101 101 samples'
	shows 't102 102 samples' '7000||cpu-clock'
}

filters() {
	small_recording ns
	export_slices -C 0
	equal "$(cut -d '|' -f 1 slices | uniq | xargs)" \
		'CPU 0 running t101 101 samples'
	equal "$(left 101)" '8000|1'
	export_slices --tid 102
	lacks slices 101
	shows 'CPU 1 running' '6000|9500|t102' '11200|11300|t102'
}

marks() {
	small_recording ticks
	tangled_marks >m.csv
	export_slices --marks m.csv
	shows t101 '6000|13000|outer' '6000|7000|first' '7000|13000|second' \
		'7500||instant' '8000|8000|empty'
	shows 't101 101 marks 2' '9000|14000|crossing'
	shows marks "6500|10000|nobody\\'s" '7000||anyone'
}

many_open_spans() {
	small_recording ns
	seq 10000 2 16000 | awk 'BEGIN { print "tsc,end,tid,name" }
		{ print $1 "," $1 + 200 ",101,s" }' >m.csv
	export_slices --marks m.csv
	equal "$(awk -F '|' '$4 == "s" && $3 - $2 == 100' slices | wc -l)" 3001
	(($(grep '|s|' slices | cut -d '|' -f 1 | uniq | wc -l) < 150))
}

lost_records() {
	printf '%s\n' 'in 0 101 2000' 'out 0 101 3000' 'in 0 102 3000' \
		'sample 0 102 4000' 'lost 0 101 8000' 'in 0 101 9000' \
		'out 0 101 9400' | make-schedule ns >perf.data
	export_slices
	shows 'CPU 0 running' '1000|1500|t101' '1500|2000|t102' '4500|4700|t101'
	equal "$(on 'CPU 0 lost records' 2-)" '4000||lost records|records=7'
	equal "$(left 101) $(left 102)" '1500|1 4700|1 2000|512'
}

size_limit() {
	dense_recording 40000
	export_slices --max-size 1
	(($(stat -c %s trace) < 1000000 && $(stat -c %s trace) > 300000))
	has err 'samples: merged into buckets of'
	equal "$(total 't101 101 samples') $(total 't102 102 samples')" '40000 3'

	export_slices --max-size 1 --time 0.001,0.0011
	equal "$(on 't101 101 samples' 2)" "$(seq 1000000 100 1100000)"
	[ ! -s err ]
}

# Where the viewer's tables do not show a thread, it has a state track of ours.
own_state_track() {
	small_recording ns
	export_slices --time 0.0000085,0.000009
	shows 't101 101 state' '8500|9000|blocked'
	shows 't102 102 state'

	seq 1000000 400 9000000 | awk '{ print "in 0 101", $1; print "out 0 101", $1 + 200 }' |
		make-schedule ns >perf.data
	export_slices --max-size 1
	has err 'scheduler tracks do not fit'
	equal "$(total 't101 101 state')" 40001
}

critical_path() {
	need_root
	nice -n -20 perf-hwclock record -q --waits -- planted pipe
	export_slices
	on 'planted [0-9]* critical path' 2- | awk -F '|' '$2 - $1 > 150000000 { print $3, $4 }' >long
	has long '^writer blocked .*reason=sleep function=nap span=request'
}

# clocks [OPTION...]: those in the snapshot of such a recording, and then the main one.
clocks() {
	local dir=$ROOT/tools/perf-hwclock/export

	perf record -q -o perf.data -e cpu-clock:u "$@" -- planted compute 1
	perf-hwclock export -o trace 2>/dev/null
	protoc-c --decode=perfetto.Trace -I"$dir" "$dir/perfetto.proto" <trace |
		sed -n '/^  clocks {/,/^  }/p' | awk '/clock:|primary:/ { print $2 }' | xargs
}

clock_snapshot() {
	equal "$(clocks)" 'PERF KERNEL_EVENTS PERF'
	equal "$(clocks -k monotonic)" 'MONOTONIC REALTIME KERNEL_EVENTS MONOTONIC'
	equal "$(clocks -k tai)" 'OTHER REALTIME KERNEL_EVENTS OTHER'
}

many_threads() {
	make-history many-threads 30000 >perf.data
	export_slices --max-size 1
	(($(stat -c %s trace) < 1000000))
	has err 'left out the tracks of the 2[0-9]{4} threads with the fewest'
	equal "$(total 'a-very-long-one 30000 samples')" 2
}

tid_reused() {
	make-history tid-reused >perf.data
	export_slices
	equal "$(total 'first 42 samples') $(total 'second 42 samples')" '5 1'
}

# A span over the whole trace has all of its thread's cycles.
readers_agree() {
	local seed tid

	printf '%s\n' tsc,end,tid,name 1,100000000000,1,a 1,100000000000,2,b >m.csv
	for seed in 1 2 3; do
		make-trace perf.data with-cyc "random=$seed,20000" switches=0,900000,10007,20000 aux=0
		perf-hwclock report --json --marks m.csv >totals 2>/dev/null
		export_slices
		for tid in 1 2; do
			on 'CPU 0 PT traced' 2,3,5 | grep "tid=$tid" >own
			jq -e ".threads[] | select(.tid == $tid) | .cycles > 0" totals
			same "$(sed -n 's/.*cycles=//p' own | jq -s add)" \
				"$(jq ".threads[] | select(.tid == $tid) | .cycles" totals)"
			equal "$(jq -c "[.threads[], .slowest_spans[] | select(.tid == $tid) | .cycles] |
				unique | length" totals)" 1
		done
	done
}

pt_tracks() {
	troubled_trace
	export_slices
	equal "$(on 'CPU 0 PT traced' 2- | xargs)" \
		'5000|6500|traced|tid=7 cycles=3000 10000|12000|traced|tid=8 cycles=5000'
	shows 'CPU 0 PT faults' '6500||overflow' '12000||lost data'
	shows 'CPU 0 PT MHz' '5000||2000' '11000||3000'
	equal "$(on 'CPU 0 PT cycles' 4 | xargs)" '1000 2000 3000 5000 8000'
	equal "$(on 'CPU 0 PT ptwrite' 2-)" "6000||ptwrite|tid=7 payload=$((0xabc))"

	# What began earlier is still there.
	export_slices --time 0.0000105,0.0000115
	equal "$(on 'CPU 0 PT traced' 2-)" '10500|11500|traced|tid=8'
	shows 'CPU 0 PT MHz' '10500||2000' '11000||3000'
}

per_thread_pt() {
	make-trace perf.data per-thread psb tsc=10000 psbend pge=0x1000 psb tsc=12000 \
		fup=0x1008 psbend tip=0x1010 comm=0,7,2000:app aux=7
	export_slices
	shows 'app 7 PT traced' '5000|6000|traced'
}

power_events() {
	make-trace perf.data psb tsc=10000 psbend hex=02c22100000001000000 tsc=12000 \
		hex=02220021 in=0,7,4000 aux=0
	export_slices
	equal "$(on 'CPU 0 PT power' 2,5)" \
		$'5000|tid=7 detail=mwait hints=0x21 extensions=0x1\n6000|tid=7 detail=entry C3.2'
}

long_trace() {
	need_corpus
	repeat-trace "$CORPUS/dynamorio/pt.bin" perf.data 5 308 2 37
	export_slices --max-size 1
	(($(stat -c %s trace) < 1000000))
	has err 'export a part with --time'
	same "$(on 'CPU 0 PT cycles' 4 | tail -n 1)" \
		"$(perf-hwclock report --json | jq '.queues[0].cycles')"
}

# The figures are stock perf's.
intel_pt() {
	need_corpus
	export_slices -i "$PT_RECORDING"
	same "$(on '.* samples' 2 | sort)" "$(perf_times "$PT_RECORDING")"
	on 'CPU 0 PT cycles' 4 | grep -x 313567
	on 'CPU 3 PT cycles' 4 | grep -x 2397732
	has slices '^echo 3174 samples'
	has slices '^CPU 3 running.*\|:1760\|'
	# Slices also start where the thread changes.
	subset <(csv_times pge -i "$PT_RECORDING") <(on 'CPU . PT traced' 2)
	same "$(on 'CPU . PT traced' 5 | sed -n 's/.*cycles=//p' | jq -s add)" \
		"$(perf-hwclock report --json -i "$PT_RECORDING" | jq '[.queues[].cycles] | add')"
	same "$(on 'CPU 3 PT MHz' 4 | head -n 1)" \
		"$(perf script -i "$PT_RECORDING" --itrace=qp -F event,synth 2>/dev/null |
			sed -n 's/.*freq: *\([0-9]*\) MHz.*/\1/p' | sed -n 1p)"
}

ptwrites() {
	need_corpus
	export_slices -i "$CORPUS/memgaze/ubench-500k_O3.data" --max-size 1
	(($(stat -c %s trace) < 1000000))
	equal "$(total '.* PT ptwrite')" 85859
	lacks slices 'lost data'
}

tracepoints() {
	need_corpus
	export_slices -i "$CORPUS/linuxtracepoints/perf.data"
	equal "$(total '.* tracepoints')" 539
	has slices 'sched:sched_switch\|.*fields=.*prev_comm='
}

whole_or_absent() {
	dense_recording 10000
	echo tsc,name >m.csv
	echo old >trace
	cp perf.data copy
	(
		trap '' XFSZ
		ulimit -f 100
		exits 1 perf-hwclock export -o trace
	)
	has err 'cannot write trace: File too large'
	exits 1 perf-hwclock export -o trace --time 5,6
	has err 'nothing to show'
	exits 1 perf-hwclock export -o perf.data
	exits 1 perf-hwclock export --marks m.csv -o ./m.csv
	equal "$(cat trace m.csv | xargs)" 'old tsc,name'
	cmp copy perf.data
	equal "$(echo ./* ./.??*)" './copy ./err ./m.csv ./out ./perf.data ./trace ./.??*'
}

pipes() {
	small_recording ns
	perf-hwclock export -o trace
	perf-hwclock export -i - -o - < <(cat perf.data) | cmp - trace
}

usage() {
	exits 0 perf-hwclock export -h
	has out --max-size
	exits 2 perf-hwclock export
	exits 2 perf-hwclock export -o trace perf.data
	exits 2 perf-hwclock export -o trace --max-size 0
	exits 1 perf-hwclock export -o trace
	[ ! -e trace ]
}

check "threads on and off CPUs" threads ns 0.000007,0.000009
check "the same from the raw clock" threads ticks 0.000014,0.000018
check "a thread that the viewer's tables lack" own_state_track
check "a slow span's path" critical_path
check "the snapshot has only clocks that were read" clock_snapshot
check "-C and --tid" filters
check "spans nest, or get a lane of their own" marks
check "lanes are used again" many_open_spans
check "no slice crosses lost records" lost_records
check "dense events are merged, and --time shows them all" size_limit
check "PT's intervals, counters and faults" pt_tracks
check "30,000 threads keep to the size too" many_threads
check "a thread ID that is used again has new tracks" tid_reused
check "report, spans and export agree on the cycles" readers_agree
check "a per-thread trace" per_thread_pt
check "power events" power_events
check "a long trace keeps its total of cycles" long_trace
check "a real PT trace" intel_pt
check "merging keeps every PTWRITE's count" ptwrites
check "tracepoints" tracepoints
check "the output is whole or absent" whole_or_absent
check "pipes" pipes
check "usage" usage
finish
