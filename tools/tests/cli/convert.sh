#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf hwclock convert, judged by stock perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

PT=$CORPUS/quipper/perf.data.intel_pt-4.14

# to UNIT INPUT OUTPUT [OPTION...]
to() {
	exits 0 perf-hwclock convert --to "$1" -i "$2" -o "$3" "${@:4}"
}

# The times that perf finds in sample IDs and samples.
dumped_times() {
	perf report -D -i "$1" | awk '/\]: PERF_RECORD_/ && $1 !~ /^0x/ { print $1 }' |
		grep -v '^0$' | xargs
}

# has_word FILE NUMBER: for the times inside records, which perf does not show.
has_word() {
	od -An -v -tu8 -w8 "$1" | tr -d ' ' >words
	has words "^$2\$"
}

raw_to_ns() {
	make-recording raw-clock "$1" >raw
	to ns raw ns
	has err '11 times converted to nanoseconds'
	equal "$(dumped_times ns 2>warnings)" "$(echo {1,2,4,6,7,9}999999000)"
	lacks warnings 'bits|different'
	for second in 0 3 5 8 10; do
		has_word ns $((second * 1000000000 + 999999000))
	done
	perf report --header-only -i ns >header
	has header 'first sample : 2.999999'
	has header 'clockid = 268435457'
	list-records ns >list
	has list '^clock perf_hw_clock_ns kernel 4000000 1$'
	has list '^record 0 3$'
}
check "--to ns converts the time in every kind of record" raw_to_ns 63
check "and clears the 2022 proposal's flag" raw_to_ns 38

pieces() {
	make-recording fitted >data
	to ticks data ticks
	equal "$(dumped_times ticks)" "$(echo {4,6,10,17,21,29,37}000000000)"
	perf report --header-only -i ticks >header
	lacks header 'reference time'
	perf report -D -i ticks | grep -E 'Time Mu' | tail -n 1 >last
	has last ' 1$'
	to ns ticks back
	equal "$(dumped_times back)" "$(echo {2,3,5,7,8,10,12}000000000)"
	to ns data same
	perf report --header-only -i same >header
	has header 'reference time.*1700000000.* 1\.0+ '
}
check "a fitted conversion is applied and kept piece by piece" pieces

# perf's own idea of the TSC at each timing packet.
pt_times() {
	perf script -i "$1" --itrace=qd+o-a | grep -a 'Setting timestamp' | sort
}

pt_pid_times() {
	perf script -i "$1" --itrace=qi --ns -F cpu,tid,time
}

real_trace() {
	need_corpus
	to ticks "$PT" ticks
	same_as_perf ticks
	pt_times "$PT" >before
	[ "$(wc -l <before)" -gt 2000 ]
	pt_times ticks | cmp - before
	same "$(pt_pid_times ticks | awk '{ print $1, $2 }' | sort | uniq -c)" \
		"$(pt_pid_times "$PT" | awk '{ print $1, $2 }' | sort | uniq -c)"
	to ns ticks ns
	same "$(dumped_times ns)" "$(dumped_times "$PT")"
	same "$(pt_pid_times ns)" "$(pt_pid_times "$PT")"
	same "$(perf buildid-list -i ns)" "$(perf buildid-list -i "$PT")"
	to ticks ns again
	cmp ticks again
}
check "a real PT trace makes the round trip" real_trace

# A copy of the trace with the ratios that a guest reports.
without_ratios() {
	local at

	cat "$PT" >guest
	at=$(od -An -v -tu8 -w8 guest | tr -d ' ' |
		awk '!found && $1 == 2 && last == 100 { print NR - 2; found = 1 }
			{ last = $1 }')
	dd if=/dev/zero of=guest bs=8 seek="$at" count=2 conv=notrunc status=none
	dd if=/dev/zero of=guest bs=8 seek=$((at + 3)) count=1 conv=notrunc status=none
	list-records guest >list
	has list '^pt 17 0:0 0$'
}

ratios() {
	need_corpus
	without_ratios
	to ns guest fixed
	has err 'TSC:CTC ratio to (50:1|100:2)'
	has err 'non-turbo ratio to 12'
	pt_times "$PT" >before
	pt_times fixed | cmp - before
	printf '[intel-pt]\ntsc_art_ratio = 150:3\n' >config
	PERF_CONFIG=config to ticks guest fixed --max-nonturbo-ratio 13
	list-records fixed >list
	has list '^pt 20 150:3 13$'
}
check "missing ratios are recovered, or taken from the user" ratios

every_form() {
	local file

	need_corpus
	for file in "$CORPUS"/{quipper,linux-perf-data,linuxtracepoints,memgaze}/*.data*; do
		to ns "$file" copy
		same "$(list-records copy | grep ^sample)" \
			"$(list-records "$file" 2>/dev/null | grep ^sample)"
		same_as_perf copy
	done
	perf-hwclock convert --to ticks -i - -o - < <(cat "$PT") >piped
	to ticks "$PT" ticks
	same "$(ours piped)" "$(ours ticks)"
	# perf 6.1 loses its place in a pipe's AUX data if it can seek, or is
	# told not to decode.
	perf script -i - --itrace=qe -F time,event < <(cat piped) >list
	equal "$(grep -c ' 808.74.*cycles' list)" 15
}
check "every public recording keeps its samples; pipes work" every_form

false_times() {
	make-recording off-cpu >data
	to ticks data ticks
	has err ' 1 time converted'
	has_word ticks 22000000000
	has_word ticks 18446744069414584320
}
check "the false times of --off-cpu totals stay as they are" false_times

aligned() {
	make-recording other-perfs >data
	to ticks data ticks
	perf report -D -i ticks >dump
	has dump '\[0x18\]: PERF_RECORD_CPU_MAP'
	has dump PERF_RECORD_SAMPLE
}
check "old records are padded, and those that stop older perf left out" aligned

repairs() {
	need_corpus
	head -c 100001 "$PT" >short
	to ticks short whole
	has err 'cut short'
	same_as_perf whole
}
check "a cut recording comes out complete" repairs

no_records() {
	make-recording many-convs 0 >data
	to ns data copy
	exits 0 list-records copy
	lacks err .
}
check "so does one with no records" no_records

no_conversion() {
	need_corpus
	exits 1 perf-hwclock convert --to ticks -o output \
		-i "$CORPUS/linuxtracepoints/perf.data"
	has err 'no conversion'
	equal "$(ls -A)" $'err\nout'
}
check "--to ticks needs a conversion" no_conversion

input_is_safe() {
	make-recording fitted >perf.data
	mkdir dir
	cp perf.data dir/data
	ln -s perf.data soft
	ln perf.data hard
	for name in perf.data soft hard; do
		exits 1 perf-hwclock convert --to ticks -o $name
		has err 'is the input'
	done
	# shellcheck disable=SC2094 # the point of the test
	exits 1 perf-hwclock convert --to ticks -i - -o perf.data <perf.data
	exits 1 perf-hwclock convert --to ticks -i dir -o dir/data
	make-recording fitted | cmp - perf.data
	cmp perf.data dir/data
}
check "the output may not be the input" input_is_safe

whole_or_nothing() {
	need_corpus
	mkdir dir
	echo precious >dir/output
	(ulimit -f 100 && exits 1 perf-hwclock convert --to ticks -i "$PT" -o dir/output)
	has err 'cannot write dir/output: File too large'
	equal "$(ls -A dir) $(cat dir/output)" 'output precious'
	to ticks "$PT" dir/output
	equal "$(ls -A dir) $(stat -c %a dir/output)" 'output 600'
	exits 1 perf-hwclock convert --to ticks -i "$PT" -o none/output
	has err 'none/output: No such file'
}
check "a failure leaves the old output and nothing else" whole_or_nothing

killed() {
	local pid

	mkfifo input
	mkdir dir
	perf-hwclock convert --to ticks -i input -o dir/output &
	pid=$!
	# Opening the FIFO waits for convert, which has its output by then.
	exec 3>input
	kill -TERM $pid
	exits 143 wait $pid
	find dir -mindepth 1 | silent
}
check "a signal leaves nothing" killed

read_only() {
	local -a as_user=()

	make-recording fitted >perf.data
	echo precious >output
	chmod a-w output
	((EUID)) || as_user=(setpriv --bounding-set -dac_override)
	exits 1 "${as_user[@]}" perf-hwclock convert --to ticks -o output
	has err 'cannot write output: Permission denied'
	has output precious
}
check "a read-only output is not replaced" read_only

needless_ratio() {
	make-recording fitted >data
	to ticks data ticks --tsc-art-ratio 5:1
	has err 'warning: data has no Intel PT'
}
check "a ratio for a recording without PT gets a warning" needless_ratio

usage() {
	exits 2 perf-hwclock convert -o x
	exits 2 perf-hwclock convert --to ns
	exits 2 perf-hwclock convert --to us -o x
	exits 2 perf-hwclock convert --to ns -o x input
	exits 2 perf-hwclock convert --to ns -o x --tid 1
	exits 2 perf-hwclock convert --to ns -o x --raw
	exits 0 perf-hwclock convert -h
}
check "wrong command lines" usage

finish
