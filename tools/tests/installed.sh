# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checks of an installation under a prefix, however it got there.

# A make of its own, not a part of the one that runs the tests.
sub_make() {
	env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS make DEPS=true "$@"
}

clone() {
	git clone -q --depth 1 "file://$ROOT" clone
}

# command_works PREFIX
command_works() {
	local perf

	perf=$(command -v perf)
	# shellcheck disable=SC2123 # leaves the build directory out
	PATH=$1/bin:/usr/bin:/bin
	"$perf" hwclock record -F 10000 -e cpu-clock:u -- \
		awk 'BEGIN { for (i = 0; i < 1000000; i++) n += i }'
	perf-hwclock convert --to ticks -o ticks.data
	perf-hwclock script --csv -i ticks.data >rows
	has rows '^[0-9]+,[0-9]+,.*,awk,sample,'
	perf-hwclock report --json | jq -e '.samples > 0'
	perf-hwclock export -o trace
	[ -s trace ]
}

# library_works PREFIX [LIBDIR]: with the program in the manual.
library_works() {
	local libdir=${2:-$1/lib} source=samples.c header program
	local -a flags static strict

	need_corpus
	ln -s "$CORPUS/quipper/perf.data.intel_pt-4.14" perf.data
	sed -n '/^#include/,/^}/p' "$ROOT/Documentation/library.md" >$source
	strict=(-Wall -Wextra -Werror)
	export PKG_CONFIG_PATH=$libdir/pkgconfig
	read -ra flags < <(pkg-config --define-variable=prefix="$1" \
		--cflags --libs perf-hwclock)
	read -ra static < <(pkg-config --define-variable=prefix="$1" --static \
		--cflags --libs perf-hwclock)
	cc -std=c99 -pedantic "${strict[@]}" -o c "$source" "${flags[@]}"
	c++ -std=c++11 -pedantic "${strict[@]}" -o c++ -x c++ "$source" "${flags[@]}"
	cc -o static "$source" "${static[@]/#-lperf-hwclock/-l:libperf-hwclock.a}"
	./static >static.out
	equal "$(wc -l <static.out)" 15
	for program in c c++; do
		LD_LIBRARY_PATH=$libdir ./$program | cmp - static.out
	done

	for header in "$1"/include/perf-hwclock/*.h; do
		has "$1/include/perf-hwclock.h" "perf-hwclock/${header##*/}"
	done
	printf '#include <%s>\n' perf-hwclock.h perf-hwclock-marks.h >both.c
	cc "${strict[@]}" -I"$1/include" -fsyntax-only both.c
	c++ "${strict[@]}" -I"$1/include" -fsyntax-only -x c++ both.c
}
