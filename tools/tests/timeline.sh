# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of spans and export share. Source tap.sh first.

export PT_RECORDING=$CORPUS/quipper/perf.data.intel_pt-4.14

# small_recording CLOCK: as perf.data. In nanoseconds, times are half of these.
small_recording() {
	make-schedule "$1" >perf.data <<-EOF
		in 0 101 10000
		sample 0 101 11000
		in 1 102 12000
		sample 0 101 13000
		sample 1 102 14000
		out 0 101 16000
		preempt 1 102 19000
		in 1 101 20000
		sample 1 101 21000
		preempt 1 101 22000
		in 1 102 22400
		out 1 102 22600
		in 1 101 23000
		sample 1 101 29000
		exit 1 101 30000
	EOF
}

# Spans that nest, touch, cross and have no length, and marks with no thread.
tangled_marks() {
	cat <<-EOF
		tsc,end,tid,name
		12000,26000,101,outer
		12000,14000,101,first
		14000,26000,101,second
		15000,,101,instant
		16000,16000,101,empty
		18000,28000,101,crossing
		13000,20000,,nobody's
		14000,,,anyone
	EOF
}

# dense_recording COUNT: a thread with that many samples, and one with three.
dense_recording() {
	awk -v count="$1" 'BEGIN {
		for (i = 1; i <= count; i++) {
			print "sample 0 101", 1000000 + 200 * i
			if (i <= 3)
				print "sample 1 102", 1000000 + 200 * i
		}
	}' | make-schedule ns >perf.data
}

# As perf.data. Thread 7 runs until an overflow, and then thread 8
# until the trace is lost. A cycle is a tick, until the core speeds up by half.
troubled_trace() {
	make-trace perf.data with-cyc psb tsc=10000 tma=0,0 cbr=20 psbend \
		pge=0x1000 cyc=1000 tip=0x1010 cyc=1000 ptw=0xabc cyc=1000 \
		tip=0x1020 ovf tsc=20000 fup=0x2000 cyc=2000 cbr=30 cyc=3000 \
		pgd=0x2010 in=0,7,4000 out=0,7,16000 in=0,8,16000 \
		aux=0 truncated=0,100
}

# csv_times KIND [OPTION...]: the nanoseconds of such rows of "script".
csv_times() {
	perf-hwclock script --csv "${@:2}" | awk -F, -v kind="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		$column["kind"] == kind { print $column["ns"] }'
}

# perf_times FILE: the nanoseconds of the samples, according to stock perf.
perf_times() {
	perf script -i "$1" --no-itrace --ns -F time 2>/dev/null | tr -d ' .:'
}
