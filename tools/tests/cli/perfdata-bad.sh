#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf.data reader on damaged input, wrong input and input past its limits.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

PT=$CORPUS/quipper/perf.data.intel_pt-4.14
MANY=$CORPUS/quipper/perf.data.i686-3.4

# word FILE OFFSET
word() {
	od -An -tu8 -j "$2" -N 8 "$1" | tr -d ' '
}

# poke FILE OFFSET VALUE: store 64 bits.
poke() {
	local bytes='' i

	for ((i = 0; i < 64; i += 8)); do
		bytes+=$(printf '\\x%02x' $(($3 >> i & 255)))
	done
	printf '%b' "$bytes" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

data_end() {
	echo $(($(word "$1" 40) + $(word "$1" 48)))
}

# refused REGEX [FILE]
refused() {
	exits 1 list-records "${2:-data}"
	has err "^error: .*$1"
}

killed() {
	need_corpus
	head -c "$(data_end "$MANY")" "$MANY" >data
	poke data 48 0
	exits 0 list-records data
	equal "$(grep -c ^sample out)" 703
	has out ' instructions '
	has err 'data: offset 0x30: the data size is 0'
}
check "a killed recorder's file is read whole" killed

cut_anywhere() {
	local size last=0 count

	need_corpus
	list-records "$MANY" | awk '$1 == "sample" { print $2 }' >all
	for ((size = 180001; size < $(data_end "$MANY"); size += 4999)); do
		head -c "$size" "$MANY" >data
		exits 0 list-records data
		has err "data: offset $(printf %#x "$size"): the file is cut short"
		count=$(grep -c ^sample out)
		((count > last))
		last=$count
		same "$(awk '$1 == "sample" { print $2 }' out)" "$(head -n "$count" all)"
	done
	((last))
}
check "a cut file gives everything before the cut" cut_anywhere

cut_elsewhere() {
	need_corpus
	head -c $(($(data_end "$PT") + 40)) "$PT" >data
	exits 0 list-records data
	equal "$(grep -c ^sample out)" 15
	has err 'header features are missing'
	head -c 100000 "$PT" >data
	exits 0 list-records data
	has err 'the data after this record is cut short'
	head -c 50 "$PT" >data
	refused 'cut short inside its header'
	head -c 300 "$PT" >data
	refused 'list of events lies outside the file'
}
check "cuts in the features, in AUX data and in the header" cut_elsewhere

bad_size() {
	make-recording attr-size 128 >data
	head -c 64 /dev/zero >>data
	exits 0 list-records data
	has out ^sample
	has err 'offset 0xc0: .*impossible size 0; the last 64 bytes are not read'
}
check "a record of size 0 ends the reading" bad_size

oddities() {
	make-recording oddities >data
	exits 0 list-records data
	has out '^clock default none 0 0$'
	has out '^record 0 1000$'
	equal "$(grep ^sample out)" 'sample 1000000000 41/42 cpu-clock 1234 -1 0 '
	has err 'offset 0x[0-9a-f]+: a record is too short for its type'
	has err 'offset 0x[0-9a-f]+: a sample is too short'
	lacks err directory
}
check "unknown, unaligned and short records, and time_mult 0" oddities

# feature_entry FILE NUMBER: where the table has that feature's offset and size.
feature_entry() {
	local bits at i

	bits=$(word "$1" 72)
	at=$(data_end "$1")
	for ((i = 0; i < $2; i++)); do
		at=$((at + 16 * (bits >> i & 1)))
	done
	echo "$at"
}

unknown_feature() {
	need_corpus
	cat "$PT" >data
	# The last feature, 20, becomes number 200.
	equal $(($(word data 72) >> 20)) 1
	poke data 72 $(($(word data 72) ^ 1 << 20))
	poke data 96 256
	exits 0 list-records data
	lacks err .
	list-records "$PT" | cmp - out
}
check "an unknown header feature is skipped" unknown_feature

# bad_feature FILE NUMBER WHAT
bad_feature() {
	local entry

	need_corpus
	cat "$CORPUS/$1" >data
	entry=$(feature_entry data "$2")
	poke data $((entry + 8)) 100
	exits 0 list-records data
	has err "data: offset $(printf %#x "$(word data "$entry")"): the $3 are damaged"
	has out ^sample
}
check "damaged event names" bad_feature quipper/perf.data.i686-3.4 12 'event names'
check "damaged tracing data" bad_feature linuxtracepoints/perf.data 1 'tracepoint formats'

bad_zstd() {
	make-recording compressed >good
	cp good data
	poke data 176 0
	exits 0 list-records data
	has err 'offset 0xa0: cannot decompress'
	head -c 1001 good >data
	exits 0 list-records data
	has out ^sample
	has err 'cut short'
}
check "damaged and cut compressed records" bad_zstd

huge_sizes() {
	local offset

	need_corpus
	# The header's size, attr size, attrs and data offset; the first IDs.
	for offset in 8 16 24 32 40 $(($(word "$PT" 24) + $(word "$PT" 16) - 8)); do
		cat "$PT" >data
		poke data "$offset" 0x7ffffffffffffff0
		refused 'data: offset 0x'
	done
}
check "sizes are checked before they are used" huge_sizes

wrong_kinds() {
	need_corpus
	refused 'cannot open data: No such file'
	: >data
	refused 'data is empty'
	echo 'some text' >data
	refused 'not a perf.data'
	printf '2ELIFREP\0\0\0\0\0\0\0\150' >data
	refused 'other byte order'
	gzip <"$PT" >data
	refused gzip
	printf 'PERFILE2\020\0\0\0\0\0\0\0' >data
	refused 'describes no events'
	refused 'bare Intel PT stream' "$CORPUS/dynamorio/pt.bin"
	refused ELF "$BUILD/perf-hwclock"
	refused 'no file called data' "$CORPUS"
	refused 'standard input is not a perf.data' - </dev/zero
	exits 1 perf-hwclock report --raw -i "$PT"
	has err 'is a perf.data, not a bare.*leave out --raw'
}
check "other kinds of file are named" wrong_kinds

limits() {
	make-recording many-events 16384 >data
	exits 0 list-records data
	equal "$(grep ^sample out | cut -d ' ' -f 4)" page-faults
	has err 'a sample has the ID of no event'
	make-recording many-events 16385 >data
	refused 'limit of 16384 events'
	make-recording bomb >data
	refused 'offset 0x[0-9a-f]+: compressed records expand past the limit'
}
check "the limits on events and on expansion" limits

more_limits() {
	make-recording many-ids >data
	refused 'limit of 2097152 sample IDs'
	make-recording many-names 257 >data
	refused 'limit of 8 MiB of event names'
	make-recording many-convs 262145 >data
	refused 'limit of 262144 TIME_CONV records'
	mkdir dir
	make-recording attr-size 128 >dir/data
	touch dir/data.{1..4096}
	exits 0 list-records dir
	touch dir/data.0
	refused 'limit of 4096 files' dir
	need_corpus
	cat "$PT" >data
	poke data $(($(feature_entry data 12) + 8)) $(((64 << 20) + 1))
	truncate -s 70M data
	refused 'offset 0x[0-9a-f]+: a header section .* limit of 64 MiB'
}
check "the limits on IDs, names, conversions, files and features" more_limits

no_room() {
	make-recording compressed >data
	TMPDIR=$PWD/none refused 'cannot make a temporary file in .*/none'
	mkdir tmp
	TMPDIR=$PWD/tmp exits 0 list-records - < <(cat data)
	rmdir tmp
}
check "temporary files follow TMPDIR and leave nothing" no_room

finish
