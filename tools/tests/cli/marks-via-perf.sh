#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Marks in the recordings that stock perf makes for "record --perf".
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# marks FIELDS [OPTION...]
marks() {
	perf-hwclock script --csv --kind mark --fields "$@" | sed 1d
}

record() {
	exits 0 perf-hwclock record --perf -q -N --no-bpf-event "$@"
}

# The program's own CSV file says what the recording should have.
same_as_csv() {
	record "$@" -- "$BUILD/examples/requests" m.csv
	equal "$(cat err)" ''
	marks tsc,tid,name,detail >own
	marks tsc,tid,name,detail --marks m.csv | identical own -
	equal "$(wc -l <own)" 243
	{
		equal "$(perf script -F event | grep -c hwclock-marks)" 243
		perf report --stdio --header >listing
	} 2>err
	equal "$(cat err)" ''
	has listing 'event : name = hwclock-marks'
}

injected() {
	same_as_csv -g
	perf inject -b -i perf.data -o injected
	marks tsc,tid,name,detail -i injected | identical - own
}

short_threads() {
	need_root
	record -- unshare -pf share-marks threads 100
	equal "$(marks comm,name | awk -F, '$1 == $2' | wc -l)" 200
}

# Another program makes marks meanwhile, which stay out.
attaches() {
	share-marks steady 100000 &
	other=$!
	open-marks hangs >begin &
	trap 'kill $other $!' EXIT
	until [ -s begin ]; do sleep 0.05; done
	record -p $! -- sh -c 'share-marks threads 3; sleep 0.2'
	marks tsc,tid,name,detail >list
	has list "^$(cat begin),[0-9]+,hung,.* open$"
	equal "$(cut -d, -f3 list | sort -u | xargs)" 'hung steady'
	lacks list "^[0-9]+,$other,"
}

# Each mark is in one file, and within that file's time.
switched_output() {
	record --switch-output=1s -- share-marks steady 1200
	for file in perf.data.*; do
		perf-hwclock report --json -i "$file" | jq -c '[.marks // 0, .spans_outside // 0]'
	done >counts
	equal "$(jq -sc '[length > 1, (map(.[0]) | add), .[0][0] < 2400, .[0][1]]' counts)" '[true,2400,true,0]'
}

# Many steps of adding records, which each move the new event.
many() {
	record -- confined-marks few-addresses
	equal "$(perf-hwclock report --json | jq '.marks + .lost_marks')" 400000
	perf evlist >events
	has events hwclock-marks
}

counted() {
	record -- confined-marks no-descriptors
	has err 'lost 1000 marks, because their program could not share'
	equal "$(perf-hwclock report --json | jq .lost_marks)" 1000
}

out_of_reach() {
	need_root
	record -- unshare -n share-marks threads 1
	has err 'could not get at the marks of 1 '
}

no_marks() {
	record -- true
	perf evlist >events
	lacks events hwclock-marks
}

check "they equal the CSV file's, and perf reads and injects them" injected
check "also compressed, with two events" same_as_csv -z -e cpu-clock,page-faults -d
check "and in a directory" same_as_csv --threads
check "threads that live for microseconds, in a container" short_threads
check "-p, with an open span and without other programs' marks" attaches
check "--switch-output" switched_output
check "a great many" many
check "marks without a ring are counted" counted
check "a program that cannot be reached gets a warning" out_of_reach
check "a file without marks does not get the event" no_marks
finish
