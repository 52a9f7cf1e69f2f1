#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install and make uninstall, and what lies between them.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/installed.sh
. "$ROOT/tools/tests/installed.sh"

STAGE=$SCRATCH/stage
USR=$STAGE/opt/hwclock

# The build is done, and other tests are using it: "-o all" leaves it alone.
top_make() {
	sub_make -C "$ROOT" -o all O="$BUILD" "$@"
}

installs() {
	(umask 077 && top_make install DESTDIR="$STAGE" PREFIX=/opt/hwclock)
	equal "$(ls "$STAGE") $(ls "$STAGE/opt")" 'opt hwclock'
	find "$USR" -xtype l -o ! -perm -o=r | silent
	has "$USR/lib/pkgconfig/perf-hwclock.pc" '^prefix=/opt/hwclock$'
	same "perf-hwclock $(pkg-config --modversion "$USR/lib/pkgconfig/perf-hwclock.pc")" \
		"$("$USR/bin/perf-hwclock" --version)"
}
check "install honours PREFIX and DESTDIR, and not the umask" installs
check "the command works, through perf too" command_works "$USR"
check "the library works from C and C++, shared and static" library_works "$USR"

exported() {
	nm -D --defined-only "$USR/lib/libperf-hwclock.so" | awk '$2 != "A" { print $3 }'
}

symbols() {
	readelf -d "$USR/lib/libperf-hwclock.so" >dynamic
	has dynamic 'SONAME.*\[libperf-hwclock\.so\.0\]'
	exported >names
	has names '^hwclock_clock_open@@PERF_HWCLOCK_0\.1$'
	sed '/^hw\(clock_\|mark\).*@@PERF_HWCLOCK_/d' names | silent
	nm -g "$USR/lib/libperf-hwclock.a" >static
	awk 'NF == 3 && $3 !~ /^hw(clock_|mark)/' static | silent
	# The marks header's functions say at exit if their file lost marks.
	sed -i '/^exports\.o:/,/^$/d' static
	lacks static ' U (_?exit|abort|stdout|stderr|puts|perror|(__)?printf(_chk)?)$'
}
check "its symbols are versioned and prefixed; it never prints or exits" symbols

drifted_map() {
	sed 's/hwclock_error;/hwclock_extra;/' "$ROOT/tools/lib/libperf-hwclock.map" >map
	exits 1 "$ROOT/tools/install/check-map.sh" map "$USR"/include/perf-hwclock/*.h
	has err 'hwclock_error is HWCLOCK_API but is not listed'
	has err 'hwclock_extra is listed but no public header has it'
}
check "a version map that drifts from the headers is an error" drifted_map

subcommands() {
	perf-hwclock -h | awk '/^  [a-z]/ { print $1 }'
}

manual() {
	local name option

	for name in $(exported | cut -d @ -f 1); do
		has "$USR/share/man/man3/$name.3" "$name ?\\("
	done
	for name in $(subcommands); do
		sed 's/\\-/-/g' "$USR/share/man/man1/perf-hwclock-$name.1" >"$name"
		# The readers' shared options are described once.
		[[ $name != @(report|export|explain|functions) ]] ||
			sed 's/\\-/-/g' "$USR/share/man/man1/perf-hwclock-script.1" >>"$name"
		for option in $(perf-hwclock "$name" -h | grep -oE -- '--[a-z][a-z-]*'); do
			has "$name" "$option"
		done
	done
	[ -s convert ]
}
check "every function, subcommand and option is in a man page" manual

perf_help() {
	PATH=$USR/bin:$PATH MANPAGER=cat perf hwclock --help >page
	has page '^PERF-HWCLOCK\(1\)'
}
check "perf hwclock --help opens the man page" perf_help

documents() {
	local file

	for file in "$ROOT"/{README.md,COPYING,Documentation/*.*,tools/examples/*.c}; do
		cmp "$file" "$USR/share/doc/perf-hwclock${file#"$ROOT"}"
	done
}
check "the manual and the examples keep their paths, so links hold" documents

# offers WORD...: what bash offers for the last word of this command line.
offers() {
	local COMP_WORDS=(perf-hwclock "$@") COMP_CWORD=$# COMPREPLY

	_perf_hwclock perf-hwclock "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

completion() {
	# shellcheck source=tools/install/completion.sh
	. "$USR/share/bash-completion/completions/perf-hwclock"
	equal "$(offers re)" 'record report'
	equal "$(offers record --sw)" --switch-events
	equal "$(offers convert --to '')" 'ns ticks'
	equal "$(offers convert --to = t)" ticks
	equal "$(offers record -k perf_hw_clock_)" perf_hw_clock_ns
	offers script -i '' | silent
	offers record -- ls --sw | silent
}
check "bash completes subcommands, options and values" completion

uninstalls() {
	touch "$USR/lib/other"
	top_make uninstall DESTDIR="$STAGE" PREFIX=/opt/hwclock
	equal "$(find "$STAGE" ! -type d -o -name '*perf-hwclock*')" "$USR/lib/other"
}
check "uninstall removes all of that and nothing else" uninstalls

prefixes() {
	# shellcheck disable=SC2088 # as sh and zsh pass it on
	top_make install PREFIX='~/my tools'
	[ -x "$HOME/my tools/bin/perf-hwclock" ]
	exits 2 top_make install PREFIX=relative
	has err 'PREFIX must be an absolute path'
	touch file
	exits 2 top_make install PREFIX="$PWD/file"
	has err 'cannot install in .*/file; use sudo, or another PREFIX'
}
check "a prefix with a tilde or a space, a relative one, an impossible one" prefixes

finish
