#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report --marks: the statistics of spans, and what the slowest were doing.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/timeline.sh
. "$ROOT/tools/tests/timeline.sh"

# answer FILTER [OPTION...]: of the report on perf.data and m.csv.
answer() {
	perf-hwclock report --json --marks m.csv "${@:2}" | jq -c "$1"
}

# facts ROW EXPECTED: ns in all, off CPU and preempted; samples; complete.
facts() {
	printf 'tsc,end,tid,name\n%s,x\n' "$1" >m.csv
	equal "$(answer '.slowest_spans[0] |
		[.duration_ns, .off_cpu_ns, .preempted_ns, .samples, .complete]')" "$2"
}

statistics() {
	small_recording ns
	{
		echo name,tsc,end
		for i in $(seq 200 | sort -r); do
			echo "many,10000,$((10000 + 20 * i))"
		done
		printf 'one,11000,29000\ninstant,12000,\n'
	} >m.csv
	equal "$(answer '.marks')" 202
	equal "$(answer '.spans | map([.name, .count, .median_ns, .p99_ns, .max_ns])')" \
		'[["one",1,9000,9000,9000],["many",200,1000,1980,2000]]'
	equal "$(answer '.slowest_spans | map(.duration_ticks)')" \
		'[18000,4000,3980,3960,3940,3920]'
	exits 0 perf-hwclock report --marks m.csv
	has out 'many +200 +1.00 us +1.98 us +2.00 us'
	[ ! -s err ]
}

inside_a_span() {
	small_recording "$1"
	facts 12000,26000,101 '[7000,2500,500,2,true]'
	facts 18000,22200,101 '[2100,1100,100,1,true]'
	facts 17000,18000,101 '[500,500,0,0,true]'
	facts 24000,28000,101 '[2000,0,0,0,true]'
	# This thread never comes back.
	facts 14000,24000,102 '[5000,2400,1700,1,true]'
	equal "$(answer '.slowest_spans[0].time')" "\"$2\""
}

unknowns() {
	small_recording ns
	facts 12000,26000, '[7000,null,null,3,true]'
	facts 12000,26000,999 '[7000,null,null,null,true]'
	facts 28000,90000,101 '[31000,null,null,1,false]'
	echo 80000,990000,101,outside >>m.csv
	equal "$(answer '[.spans[].name, .slowest_spans[].name]')" '["x","x"]'
	equal "$(answer .spans_outside)" 1

	printf '%s\n' 'in 0 101 2000' 'out 0 101 4000' 'out 0 101 8000' |
		make-schedule ns >perf.data
	facts 2000,4000,101 '[1000,0,0,null,true]'
	facts 2000,6000,101 '[2000,null,null,null,false]'

	printf '%s\n' 'sample 0 101 2000' 'lost 0 101 4000' 'sample 0 101 8000' |
		make-schedule ns >perf.data
	facts 2000,6000,101 '[2000,null,null,1,false]'
	exits 0 perf-hwclock report --marks m.csv
	has out 'not all of this span'
	has out --switch-events
}

# unseen ROW EXPECTED: ns off CPU and unknown; complete.
unseen() {
	printf 'tsc,end,tid,name\n%s,x\n' "$1" >m.csv
	equal "$(answer '.slowest_spans[0] | [.off_cpu_ns, .unknown_ns, .complete]')" "$2"
}

unseen_time() {
	local schedule=('in 0 101 2000' 'out 0 101 4000' 'in 0 101 8000' 'out 0 101 9000')

	printf '%s\n' "${schedule[@]}" | make-schedule ns >perf.data
	unseen 3000,9000,101 '[2000,0,true]'
	unseen 1000,3000,101 '[null,500,false]'
	unseen 8000,12000,101 '[null,1500,false]'

	# It may have run on the other CPU.
	printf '%s\n' "${schedule[@]}" | make-schedule one-cpu >perf.data
	unseen 3000,9000,101 '[null,2000,false]'
	unseen 2000,4000,101 '[0,0,true]'
}

lost_records() {
	printf '%s\n' 'in 0 101 2000' 'out 0 101 4000' 'lost 0 101 90000' 'in 0 101 90000' |
		make-schedule ns >perf.data
	unseen 20000,30000,101 '[null,5000,false]'

	# While it runs on one CPU, it cannot be on the other.
	printf '%s\n' 'in 0 101 2000' 'sample 1 102 3000' 'lost 1 102 8000' 'out 0 101 9000' |
		make-schedule ns >perf.data
	unseen 4000,6000,101 '[0,0,true]'
}

cpus() {
	small_recording ns
	printf '%s\n' tsc,end,tid,name 12000,26000,101,x >m.csv
	equal "$(answer '.slowest_spans[0] | [.samples, .off_cpu_ns]' -C 0)" '[1,2000]'
	troubled_trace
	printf '%s\n' tsc,end,tid,name 10500,12500,7,x >m.csv
	equal "$(answer '.slowest_spans[0].cycles' -C 1)" null
}

pt_gaps() {
	troubled_trace
	printf '%s\n' tsc,end,tid,name 17000,21000,8,x >m.csv
	equal "$(answer '.slowest_spans[0].complete')" false

	make-trace perf.data psb tsc=10000 psbend pge=0x1000 in=0,7,4000 aux=0 partial=0,100
	equal "$(perf-hwclock report --json | jq '.queues[0].lost')" 1
}

one_cycle_count() {
	make-trace perf.data with-cyc psb tsc=10000 tma=0,0 cbr=20 psbend pge=0x1000 \
		cyc=1000 tip=0x1010 cyc=4000 tip=0x1020 cyc=1000 pgd=0x2010 \
		in=0,7,4000 out=0,7,13000 in=0,8,13000 aux=0
	printf '%s\n' tsc,end,tid,name 10000,16000,7,a 10000,16000,8,b >m.csv
	equal "$(answer '[.slowest_spans[].cycles, .threads[].cycles]')" '[3000,3000,3000,3000]'
}

ticks_have_a_unit() {
	make-trace perf.data raw psb tsc=10000 psbend psb tsc=20000 psbend
	printf '%s\n' tsc,end,name 11000,12000,x >m.csv
	exits 0 perf-hwclock report --raw --marks m.csv
	has out 'x +1 +1000 tk +1000 tk +1000 tk'
}

selection() {
	small_recording ns
	tangled_marks >m.csv
	equal "$(answer '.spans | map(.name)' --tid 102)" "[\"nobody's\"]"
	equal "$(answer '.slowest_spans | map([.name, .off_cpu_ns])' \
		--time 0.000013500,)" '[["crossing",1500]]'
}

misplaced() {
	small_recording ns
	printf 'tsc,name\n6000,in nanoseconds\n' >m.csv
	exits 0 perf-hwclock report --marks m.csv
	has err 'warning: m.csv: 1 of 1 marks are outside .* look like nanoseconds'
	exits 2 perf-hwclock export -o t --marks m.csv --marks m.csv

	small_recording no-tsc
	exits 1 perf-hwclock report --marks m.csv
	has err 'no conversion to the TSC'
}

names_stay_text() {
	small_recording ns
	printf 'tsc,end,name\n12000,14000,"=\033[2J""\xc2\x9b"\n' >m.csv
	exits 0 perf-hwclock report --marks m.csv
	lacks out $'\033|\x9b'
	equal "$(answer '.spans[0].name | explode')" '[61,27,91,50,74,34,155]'
}

pt_cycles_by_thread() {
	troubled_trace
	printf '%s\n' tsc,end,tid,name 10500,12500,7,edges 20000,23500,8,faster \
		10000,24000,7,all >m.csv
	equal "$(answer '.slowest_spans | map([.name, .cycles, .complete])')" \
		'[["all",3000,false],["faster",4250,true],["edges",2000,true]]'
}

# The totals at each CPU's last MTC are stock perf's.
pt_cycles() {
	local last

	need_corpus
	ln -s "$PT_RECORDING" perf.data
	last=$(perf-hwclock script --csv | awk -F, '$7 == "mtc" { t = $1 } END { print t }')
	printf 'tsc,end,name\n1,%s,all\n' "$last" >m.csv
	cycles=$(answer '.slowest_spans[0].cycles')
	((cycles >= 313567 + 2397732 && cycles < 313567 + 2397732 + 5000)) ||
		fail "$cycles cycles"
}

# Only what holds under any load: a sleep is off CPU, and work takes samples.
real_program() {
	local slow

	exits 0 perf-hwclock record -e cpu-clock -F 10000 --switch-events -- \
		"$BUILD/examples/requests" m.csv
	exits 0 perf-hwclock report --json --marks m.csv
	lacks err outside
	equal "$(jq -c '.spans | map([.name, .count]) | sort' out)" \
		'[["look up",120],["rebuild index",1],["request",120]]'

	# Stock perf finds the same samples in the range that is offered.
	grep -E 'tsc|rebuild' m.csv >one.csv
	slow=$(perf-hwclock report --json --marks one.csv | jq '.slowest_spans[0]')
	equal "$(jq '.samples > 0 and .duration_ns - .off_cpu_ns > 3000000' <<<"$slow")" true
	same "$(perf script -F tid,event --time "$(jq -r .time <<<"$slow")" |
		grep -cE "^ *$(jq .tid <<<"$slow") +cpu-clock")" "$(jq .samples <<<"$slow")"

	grep -A 1 -m 1 'cache miss' m.csv | sed -e '1s/.*/tsc,end,tid,name/' >one.csv
	equal "$(perf-hwclock report --json --marks one.csv |
		jq '.slowest_spans[0].off_cpu_ns > 0')" true
}

check "count, median, p99 and longest" statistics
check "time off CPU and samples" inside_a_span ns 0.000007000,0.000012000
check "the same on the raw clock" inside_a_span ticks 0.000014000,0.000024000
check "what is not known is not given" unknowns
check "time that was not recorded is unknown" unseen_time
check "and so is time whose records may be lost" lost_records
check "-C leaves out what happened on other CPUs" cpus
check "an overflow and partial data leave a span incomplete" pt_gaps
check "spans and threads have the same cycles" one_cycle_count
check "ticks have a unit" ticks_have_a_unit
check "--tid and --time choose spans" selection
check "marks that cannot be placed" misplaced
check "names stay text" names_stay_text
check "PT cycles go to the span's thread" pt_cycles_by_thread
check "PT cycles of a real trace" pt_cycles
check "a real program, beside stock perf" real_program
finish
