#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Marks are kept or counted, and do their program no harm.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# tally COMMAND...: prints the marks that were kept and lost. The warnings are in "err".
tally() {
	exits 0 perf-hwclock record -q -- "$@"
	perf-hwclock report --json 2>/dev/null | jq -r '"\(.marks // 0) \(.lost_marks // 0)"'
}

# kept COUNT COMMAND...
kept() {
	equal "$(tally "${@:2}")" "$1 0"
	equal "$(cat err)" ''
}

# unshared KEPT LOST COMMAND...
unshared() {
	equal "$(tally "${@:3}")" "$1 $2"
	has err "lost $2 marks, because their program could not share a ring"
}

# accounted COUNT COMMAND...: for marks that may come faster than they are read.
accounted() {
	tally "${@:2}" >counts
	read -r recorded lost <counts
	equal $((recorded + lost)) "$1"
	((recorded > 0))
	lacks err 'could not'
}

# Root is exempt from the limit on locked memory, so it gives that up.
lockable=()
[ "$(id -u)" != 0 ] || lockable=(setpriv --bounding-set -ipc_lock)

file_sizes() {
	for size in 10000000000 1000000 20480; do
		kept 1000 prlimit --fsize=$size confined-marks crowd
	done
}

# rows COUNT: m.csv has so many marks, and each thread's are in order.
rows() {
	equal "$(list-marks m.csv | wc -l)" "$1"
	awk -F, 'NR > 1 { if ($1 < last[$3]) print "line " NR " is out of order"; last[$3] = $1 }' m.csv | silent
}

small_rings_to_file() {
	confined-marks few-addresses m.csv
	rows 400000
}

# A pipe has no size, so the limit stops only the sharing.
unshared_to_file() {
	mkfifo pipe
	cat pipe >m.csv &
	unshared 0 600000 prlimit --fsize=0 confined-marks flood pipe
	wait
	rows 600000
}

never_shared() {
	cc -O1 -D_GNU_SOURCE -DHWMARK_SHARE=0 -I"$ROOT/tools/lib" -I"$ROOT/tools/lib/include" -o program \
		"$ROOT/tools/tests/programs/confined-marks.c"
	kept 0 ./program flood m.csv
	rows 600000
}

closed_pipe() {
	confined-marks flood /dev/stdout 2>err | head -n 1 >m.csv
	has err 'marks were lost: Broken pipe'
}

children() {
	local all='_Fork clone clone-files fork 4 grandchild 5 parent'

	kept 15 confined-marks children m.csv
	perf-hwclock script --csv --kind mark --fields comm,name | sed 1d >marks
	awk -F, '$1 != $2' marks | silent
	perf-hwclock script --csv --kind mark --fields tsc,tid,name | grep -v spawned >recorded
	perf-hwclock script --csv --kind mark --fields tsc,tid,name --marks m.csv | identical recorded -
	equal "$(cut -d, -f2 marks | sort | uniq -c | xargs | sed 's/\b1 //g')" "$all spawned thread"
}

bounded_descriptors() {
	exits 0 prlimit --nofile=$((64 + 3 * $(getconf _NPROCESSORS_ONLN))) perf-hwclock record -q -- confined-marks many-processes
	equal "$(cat err)" ''
	equal "$(perf-hwclock script --csv --kind mark | grep -c ',mark,')" 300
}

confined_recorder() {
	exits 0 prlimit --as=300000000 perf-hwclock record -q -- confined-marks crowd
	equal "$(perf-hwclock report --json | jq .marks)" 1000
}

later_entries() {
	kept 1000 confined-marks later-entries m.csv
	rows 1000
}

check "a hundred threads under ulimit -v" kept 1000 prlimit --as=100000000 confined-marks crowd
check "the recorder under it too" confined_recorder
check "rings leave the program its addresses" accounted 400000 confined-marks few-addresses
check "and the CSV file still has every mark" small_rings_to_file
check "with no addresses left" unshared 0 500 confined-marks no-addresses
check "under ulimit -f" file_sizes
check "too low for any ring" unshared 0 1000 prlimit --fsize=0 confined-marks crowd
check "which leaves the CSV file whole" unshared_to_file
check "as does HWMARK_SHARE=0" never_shared
check "a pipe with no reader does not kill the program" closed_pipe
check "with no free descriptor" unshared 0 1000 confined-marks no-descriptors
check "the last one stays the program's" unshared 0 1000 confined-marks one-descriptor
check "a failure does not outlast its cause" unshared 1001 1 confined-marks descriptors-return
check "after mlockall(), the program's mmap() works" accounted 400000 "${lockable[@]}" confined-marks locked-first
check "and mlockall() works after marks" kept 40 "${lockable[@]}" confined-marks locked-later
check "with all of ulimit -l in use" unshared 0 500 "${lockable[@]}" confined-marks all-locked
check "a daemon's threads leak no descriptors" kept 1000 confined-marks daemon-threads
check "descriptors 0 to 2 are never taken" kept 1000 confined-marks no-standard-streams
check "a child has its own ring, however it was made" children
check "the recorder keeps no descriptor for a process" bounded_descriptors
check "entries of unknown kinds are skipped" later_entries
finish
