#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Code gets its own name or none, also where another file or module could pass for it.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/symbols.sh
. "$ROOT/tools/tests/symbols.sh"

# Two programs with no build ID and the same layout.
twins() {
	spinner right right -Wl,--build-id=none "$@"
	spinner wrong wrong -Wl,--build-id=none "$@"
}

stock_record() {
	perf record -q -N -e cpu-clock:u "$@"
}

# container RECORDER: the host has another program at the path of the container's.
container() {
	need_root
	twins -DROUNDS=100000000
	mkdir inside
	mv wrong inside/program
	"$1" -N unshare -m sh -c 'mount -t tmpfs none inside; cp right inside/program; inside/program'
	fields symbol
	lacks out '^wrong$'
	has out '^program\+0x'
	has err 'program has no build ID .*--symfs'
	mkdir -p "root$PWD/inside"
	cp right "root$PWD/inside/program"
	fields symbol --symfs root
	has out '^right$'
}

# live_container RECORDER
live_container() {
	need_root
	twins -DROUNDS=2000000000
	mkdir inside
	mv wrong inside/program
	unshare -m sh -c 'mount -t tmpfs none inside; cp right inside/program; exec inside/program' &
	trap 'kill -KILL $!' EXIT
	until [ "$(<"/proc/$!/comm")" = program ]; do sleep 0.01; done
	kill -STOP $!
	"$1" -N -p $! -- sh -c "kill -CONT $!; sleep 0.3; kill -STOP $!"
	fields symbol
	has out '^right$'
}

# overwritten RECORDER: the inode stays the same.
overwritten() {
	twins
	"$1" -N ./right
	fields symbol
	has out '^right$'
	sleep 0.02
	cp -p wrong right
	fields symbol
	lacks out '^(right|wrong)$'
}

# The same offsets, in the vdso of a 64-bit process and in that of a 32-bit one.
vdso_kinds() {
	local id start offset

	record true
	id=$(perf buildid-list | awk '$2 == "[vdso]" { print $1 }')
	for start in 7ffff7000000 f7000000; do
		{
			echo "id [vdso] $id"
			echo "map $start 2000 0 [vdso]"
			for offset in $(functions_of -D ".debug/[vdso]/$id/vdso"); do
				printf 'sample %x\n' $((0x$start + 0x$offset))
			done
		} | make-samples >perf.data
		fields symbol
		mv out $start
	done
	has 7ffff7000000 clock_gettime
	has f7000000 '^\[vdso32\]\+0x'
	lacks f7000000 '^[^[]'
}

# As /proc/modules has them from Linux 6.4 on: the size of "low" reaches over all of "high".
module_recording() {
	printf '%s\n' 'id [kernel.kallsyms] 1111111111111111111111111111111111111111' \
		'id [low] 2222222222222222222222222222222222222222' \
		'map ffffffff81000000 1000 ffffffff81000000 [kernel.kallsyms]_text' \
		'map ffffffffc0002000 8000 0 [high]' 'map ffffffffc0000000 9000 0 [low]' \
		'sample ffffffffc0000010' 'sample ffffffffc0002010' 'sample ffffffffc0003010' |
		make-samples >perf.data
}

# kallsyms FILE ADDRESS-OF-LOW FUNCTION-OF-LOW
kallsyms() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' 'ffffffff81000000 T _text' $'ffffffffc0002000 t in_high\t[high]' \
		"$2 t $3"$'\t[low]' >"$1"
}

# The last sample is in a module that was loaded later.
interleaved_modules() {
	module_recording
	kallsyms given ffffffffc0000000 in_low
	fields symbol,dso --kallsyms given
	equal "$(xargs <out)" 'in_low [low] in_high [high]'
}

# The cache has the kernel's symbols from a time when another build of "low" was loaded.
rebuilt_module() {
	local ones=11111111111111111111111111111111111111

	HOME=$PWD
	module_recording
	kallsyms .debug/.build-id/11/$ones/kallsyms ffffffffc0100000 other_build
	fields symbol
	equal "$(xargs <out)" '[low]+0x10 in_high'
	kallsyms ".debug/.build-id/22/${ones//1/2}/kallsyms" ffffffffc0200000 in_low
	fields symbol
	equal "$(xargs <out)" 'in_low in_high'
}

# A perf map has no times.
reused_address() {
	mkdir -p root/tmp
	printf '%s\n' '1000 10 first' '1010 10 repeated' '1020 10 alone' '1000 8 second' \
		'1010 10 repeated' >root/tmp/perf-41.map
	printf '%s\n' 'map 1000 1000 0 //anon' 'sample 1000' 'sample 1010' 'sample 1020' |
		make-samples >perf.data
	fields symbol --symfs root
	equal "$(xargs <out)" 'perf-41.map+0x1000 repeated alone'
}

for recorder in record stock_record; do
	check "$recorder: a container's program is not named from the host's file" container $recorder
	check "$recorder: but from its own, while it runs" live_container $recorder
	check "$recorder: a program with no build ID that is overwritten" overwritten $recorder
done
check "a 32-bit process has another vdso" vdso_kinds
check "modules whose parts interleave" interleaved_modules
check "a module is not named from another build" rebuilt_module
check "an address that a perf map gives to two functions" reused_address
finish
