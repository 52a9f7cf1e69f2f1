#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf.data reader on every form of recording, held against stock perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

public() {
	need_corpus
	exits 0 list-records "$CORPUS/$1"
	equal "$(grep -c ^sample out)" "$2"
	same "$(ours - < <(cat "$CORPUS/$1") 2>/dev/null)" "$(ours "$CORPUS/$1")"
	[ "${3:-}" = newer ] || same_as_perf "$CORPUS/$1"
}

# perf 6.1 cannot read those marked "newer".
while read -r -a row; do
	check "${row[0]} has ${row[1]} samples" public "${row[@]}"
done <<'EOF'
quipper/perf.data.intel_pt-4.14 15
quipper/perf.data.branch-4.14 13
quipper/perf.data.ctx_switch_namespaces-4.14 2
quipper/perf.data.group_desc-4.14 13
quipper/perf.data.hybrid_topology 7
quipper/perf.data.i686-3.4 703
quipper/perf.data.lost_samples-4.4 191
quipper/perf.data.piped.header_features_aligned-6.12 9 newer
quipper/perf.data.piped.no_attr_ids-4.14 7
memgaze/ubench-500k_O3.data 252
linux-perf-data/sleep.data 7 newer
linux-perf-data/sleep.compressed.data 8 newer
linux-perf-data/sleep.compressed2.pipe.data 7 newer
linuxtracepoints/perf.data 539 newer
EOF

kcore() {
	need_corpus
	mkdir -p data/kcore_dir
	cp "$CORPUS/quipper/perf.data.branch-4.14" data/data
	: >data/data.0
	exits 0 list-records data
	equal "$(grep -c ^sample out)" 13
	lacks err .
}
check "a --kcore directory, with an empty data.0" kcore

# made KIND [NUMBER]
made() {
	make-recording "$@" >data
	exits 0 list-records data
}

attr_sizes() {
	for size in 64 72 96 136 1000; do
		made attr-size $size
		has out '^sample 1000000000 41/42 cpu-clock 1234 '
	done
}
check "attrs of any size" attr_sizes

every_field() {
	made fields 0
	has out '^sample 1000000000 41/42 cpu-clock 1234 3 24 $'
	# perf takes the same bytes, down to the last field that it shows.
	perf script -i data -F code_page_size,ip -G >perf.list
	has perf.list '4K'
	made fields 1
	has out ' 3 24 $'
}
check "every sample field, and a group's branch counters" every_field

vector_registers() {
	made simd
	has out '^sample 1000000000 41/42 cpu-clock 1234 -1 16 $'
}
check "vector registers are stepped over" vector_registers

# rows COLUMNS: of "script --csv" on the file "data", on one line.
rows() {
	perf-hwclock script --csv -i data | tail -n +2 | cut -d , -f "$1" | xargs
}

off_cpu() {
	made off-cpu
	equal "$(rows 1,2,4,5,11)" ',,41,42,0x1234 22000000000,1000000000,41,42,0x1234'
}
check "--off-cpu samples are the sleeper's, and their totals have no time" off_cpu

conv_size() {
	made conv-size "$1"
	equal "$(rows 1,2)" ', 22000000000,1000000000'
}
check "a TIME_CONV of 32 bytes; time 0 comes first and does not wrap" conv_size 32
check "the same with 56 bytes" conv_size 56

field_kinds() {
	made tracepoint
	equal "$(grep ^sample out | cut -d ' ' -f 4,8-)" \
		"demo:all minus=-2 plus=65534 text=full ptr=0x3210 pair=0x1,0x102 dyn=abc rel=xyz mac=deadbeef"
}
check "tracepoint fields of each kind, but none outside the sample" field_kinds

pt_lengths() {
	made pt 10
	has out '^pt 10 0:0 0$'
	has out '^clock default native 2000000 1$'
	made pt 15
	has out '^pt 15 100:2 0$'
	for words in 16 17 18 20 21; do
		made pt $words
		has out "^pt $words 100:2 20$"
	done
	made pt 9
	has err 'offset 0x[0-9a-f]+: AUXTRACE_INFO has only 9 words'
	has out ^sample
}
check "AUXTRACE_INFO of every length" pt_lengths

split_records() {
	made compressed
	equal "$(awk '$1 == "sample" { print $2 }' out)" "$(seq 1000000000 1000000099)"
	lacks err .
}
check "records split across both kinds of compressed record" split_records

clocks() {
	for bit in 38 63; do
		made raw-clock $bit
		has out '^clock perf_hw_clock kernel 4000000 1$'
		has out '^record 0 3$'
	done
	made fitted
	has out '^clock monotonic_raw fitted 2000000 2$'
}
check "the raw clock with either flag bit, and a fitted clock" clocks

finish
