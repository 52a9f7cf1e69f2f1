#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A recording keeps its names when the files that had them are gone, and the cache has a limit.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/symbols.sh
. "$ROOT/tools/tests/symbols.sh"

export EVENT=cpu-clock:u

# is_named FUNCTION [OPTION...]
is_named() {
	fields symbol "${@:2}"
	has out "^$1\$"
}

# overwritten CC-OPTION...
overwritten() {
	spinner program old "$@"
	spinner next new "$@"
	record ./program
	perf script -F ip,sym >theirs 2>err
	equal "$(<err)" ''
	has theirs ' old$'
	cp next program
	is_named old
}

perfs_hard_link() {
	spinner program old
	spinner next new
	HOME=$PWD perf buildid-cache -a program
	equal "$(stat -c %h program)" 2
	record ./program
	cp next program
	is_named old
}

stripped_before() {
	spinner whole hot
	objcopy -S whole stripped
	record ./stripped
	record ./whole
	rm whole stripped
	is_named hot
}

# upgraded CC-OPTION...: the program and its debug file go.
upgraded() {
	spinner whole hot -g "$@"
	objcopy --only-keep-debug whole program.debug
	objcopy -S --add-gnu-debuglink=program.debug whole program
	record ./program
	rm whole program program.debug
	is_named hot
}

# As in Debian, the debug file is found by build ID, and dwz has moved a part of it elsewhere.
debug_files_of_container() {
	local id

	need_root
	spinner whole hot -g -gdwarf-4 -DLINGER
	spinner other cold -g -gdwarf-4
	dwz -m shared.debug -M /usr/lib/debug/shared.debug whole other
	id=$(perf buildid-list -i whole)
	mkdir -p "files/.build-id/${id:0:2}"
	objcopy --only-keep-debug whole "files/.build-id/${id:0:2}/${id:2}.debug"
	objcopy -S whole files/program
	mv shared.debug files
	record unshare -m sh -c 'mount --bind files /usr/lib/debug; /usr/lib/debug/program'
	rm -r whole other files
	is_named hot
	is_named inlined --inline
}

container_without_build_id() {
	need_root
	mkdir inside
	spinner program contained -DLINGER -Wl,--build-id=none
	spinner inside/program hosts -Wl,--build-id=none
	record unshare -m sh -c 'mount -t tmpfs none inside; mv program inside; inside/program'
	is_named contained
}

# With no build ID, nothing tells the two apart.
overwritten_while_recording() {
	spinner program old -Wl,--build-id=none
	spinner next new -Wl,--build-id=none
	record sh -c './program; cp next program'
	fields symbol
	has out '^(old|program\+0x.*)$'
	lacks out '^new$'
}

# jit_file_removed FORMAT OUTPUT: the recording goes to a file or to a pipe.
jit_file_removed() {
	record -o "$2" -- sh -c "jit-symbols $1 >pid; sleep 0.2" >piped
	[ "$2" != - ] || mv piped perf.data
	rm -f "/tmp/perf-$(<pid).map" "jit-$(<pid).dump"
	is_named jitted_first
}

size_of_copies() {
	find -L .debug/.hwclock -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum }'
}

limit() {
	local name

	echo 'const char filling[3 << 20] = { 1 };' >filling.c
	for name in first second third perfs; do
		spinner $name $name -static filling.c
	done
	cp perfs copy
	HOME=$PWD perf buildid-cache -a copy
	rm copy
	for name in first second first third; do
		record --buildid-cache-size 9M -o $name.data ./$name 2>err
		equal "$(<err)" ''
	done
	(($(size_of_copies) <= 9 << 20))
	equal "$(find .debug -name elf | awk -F/ '{ print $(NF - 2) }' | sort | xargs)" 'copy first third'
	[ ! -e ".debug$PWD/second" ]

	exits 0 record --buildid-cache-size 1M ./second
	has err "lacks 1 of the recording's files.*second: .*--buildid-cache-size"
	rm first third
	is_named first -i first.data
	is_named third -i third.data
}

check "a program is overwritten with cp" overwritten
check "and one with no build ID" overwritten -Wl,--build-id=none
check "and one that perf has linked into the cache" perfs_hard_link
check "a stripped copy gives way to the whole program" stripped_before
check "a program and its debug file are removed" upgraded
check "and those with no build ID" upgraded -Wl,--build-id=none
check "a container's debug files" debug_files_of_container
check "a container's program with no build ID" container_without_build_id
check "a program with no build ID is overwritten during the recording" overwritten_while_recording
check "a perf map is removed" jit_file_removed map perf.data
check "and a jitdump" jit_file_removed monotonic perf.data
check "and a perf map, after a recording to a pipe" jit_file_removed map -
check "the cache drops our least recently used copies, and none of perf's" limit
finish
