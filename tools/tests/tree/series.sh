#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series applies to the pristine tree in each of the three ways.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/pristine.sh
. "$ROOT/tools/tests/pristine.sh"

PATCHES=$ROOT/patches/$KVER

apply() {
	make -sC "$ROOT" apply KSRC="$PWD/$1"
}

three_ways_agree() {
	local git=(git -C by-git -c user.name=test -c user.email=test)

	copy_tree by-make
	copy_tree by-git
	copy_tree by-quilt
	apply by-make
	"${git[@]}" init -q
	"${git[@]}" add -Af
	"${git[@]}" commit -qm pristine
	"${git[@]}" am --whitespace=error "$PATCHES"/*.patch
	(cd by-quilt && QUILT_PATCHES=$PATCHES quilt push -a --fuzz=0)

	diff -r -x .git by-make by-git
	diff -r -x .pc by-make by-quilt
	cmp by-make/arch/x86/events/hw_clock.c "$ROOT/kernel/arch/x86/events/hw_clock.c"
	cmp by-make/tools/testing/selftests/perf_hw_clock/time_test.c "$ROOT/selftests/time_test.c"
}

# refused MESSAGE: and the tree is as it was.
refused() {
	cp -a tree before
	exits 2 apply tree
	has err "$1"
	diff -r before tree
}

conflict() {
	copy_tree tree
	sed -i 's/Cannot use clockid/Will not use clockid/' tree/tools/perf/arch/x86/util/intel-pt.c
	refused '0014-perf-intel-pt-Allow.*\.patch does not apply'
	has err 'arch/x86/util/intel-pt.c'
}

twice() {
	copy_tree tree
	apply tree
	refused 'already applied'
}

other_version() {
	copy_tree tree
	sed -i 's/^PATCHLEVEL = .*/PATCHLEVEL = 99/' tree/Makefile
	refused 'no series for Linux [0-9]+\.99, only for 6\.1 6\.12'
}

no_tree() {
	mkdir tree
	refused 'not a Linux source tree'
}

check "make apply, git am and quilt give the same tree" three_ways_agree
check "a conflict names the patch and changes nothing" conflict
check "applying twice changes nothing" twice
check "a version with no series is refused" other_version
check "a directory that is no kernel tree is refused" no_tree
finish
