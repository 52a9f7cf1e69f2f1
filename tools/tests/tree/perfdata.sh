#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What this tree's unpatched perf writes, we read as it does.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

use_stock_perf

recorded() {
	record -o data "$@"
	same_as_perf data
}

many_fields() {
	need_root
	recorded -d -W -I --call-graph dwarf,64 --sample-cpu --phys-data --data-page-size -s
}
check "a file with stacks, registers and counts" many_fields
check "two events, compressed" recorded -z -m 4 -e task-clock:u

piped() {
	record -o - -e task-clock:u >data
	same_as_perf data
	same "$(ours - <data)" "$(cat perf.list)"
}
check "a pipe, by name and on standard input" piped

# From 6.12 on, the attrs of such a file come after its records.
injected() {
	record -o - | perf inject -b -i - -o data
	same_as_perf data
}
check "a file that perf inject made from a pipe" injected

directory() {
	recorded --threads "$@"
	: >data/data.999
	same "$(ours data)" "$(cat perf.list)"
	exits 0 list-records data/data
	has err 'give its directory'
}
check "a --threads directory, with an empty file" directory
check "a compressed --threads directory" directory -z

sched_switch() {
	local file=$CORPUS/linuxtracepoints/perf.data

	need_corpus
	list-records "$file" |
		sed -n 's/.*prev_comm=\(.*\) prev_pid=\([0-9]*\).*next_comm=\(.*\) next_pid=\([0-9]*\).*/\1 \2 \3 \4/p' |
		sort >our.list
	perf script -f -i "$file" -F trace |
		sed -n -e 's/.*prev_comm=\(.*\) prev_pid=\([0-9]*\).*next_comm=\(.*\) next_pid=\([0-9]*\).*/\1 \2 \3 \4/p' \
			-e 's/^ *\(.*\):\([0-9]*\) \[.* ==> \(.*\):\([0-9]*\) \[.*/\1 \2 \3 \4/p' |
		sort >perf.list
	[ -s perf.list ]
	diff our.list perf.list
}

public() {
	need_corpus
	same_as_perf "$CORPUS/$1"
}

if [ "$KVER" != 6.1 ]; then
	for file in linuxtracepoints/perf.data linux-perf-data/sleep{,.compressed}.data \
		quipper/perf.data.piped.header_features_aligned-6.12; do
		check "$file, which perf 6.1 refuses" public "$file"
	done
	check "sched_switch's fields are perf's" sched_switch
fi

finish
