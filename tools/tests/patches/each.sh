#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tree builds after each patch, and the documents that the series edits render.
# shellcheck disable=SC2031 # common.sh sets ROOT and KVER to what they are
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# in_tree COUNT COMMAND...: with that many patches applied to the cache's tree.
in_tree() (
	local script

	for script in common worktree tree-builds; do
		# shellcheck source=/dev/null # each is checked by itself
		. "$ROOT/tools/scripts/$script.sh"
	done
	lock_tree
	prepare_tree patched "$1"
	"${@:2}"
)

touches() {
	grep -qE "^diff --git a/($1)" "$patch"
}

# Whatever the patch can have broken.
build_affected() {
	mkdir out
	! touches 'arch|include|init|kernel' || build_kernel patched "$PWD/out"
	! touches tools/testing || build_kselftests patched "$PWD/out"
	! touches 'tools/(perf|include)' || build_perf patched "$PWD/out"
	! touches 'tools/(lib|include)' || build_libperf patched "$PWD/out"
	touches Documentation || [ -n "$(ls out)" ]
}

abi_page() {
	has "$TREE/Documentation/userspace-api/index.rst" '^ +perf_hw_clock$'
	cp "$TREE/Documentation/userspace-api/perf_hw_clock.rst" index.rst
	/usr/bin/python3 -m sphinx -C -W -q -b html . html
	has html/index.html '<td>.*CLOCK_PERF_HW_CLOCK_NS'
}

man_pages() {
	local page xmlto=xmlto

	# With AsciiDoc 10 every page of that tree has its refentryinfo twice.
	[ "$KVER" != 6.1 ] || xmlto+=" --skip-validation"
	sed -n 's,^+++ b/tools/perf/Documentation/\(perf.*\)\.txt$,\1,p' \
		"$ROOT/patches/$KVER"/*.patch | grep -v '^perf\.data' | sort -u >pages
	has pages '^perf-record$'
	while read -r page; do
		PATH=/usr/bin:/bin kmake -C "$TREE/tools/perf/Documentation" OUTPUT="$PWD/" \
			XMLTO="$xmlto" "$PWD/$page.1"
		MANWIDTH=1000 man -l "$page.1" >text
		has text 'PERF_HW_CLOCK|perf_hw_clock|intel-pt\.tsc_art_ratio'
	done <pages
}

count=0
while read -r name; do
	patch=$ROOT/patches/$KVER/$name
	check "builds with $name" in_tree $((++count)) build_affected
done <"$ROOT/patches/$KVER/series"
check "perf builds for arm64" artifact arm64_perf
check "the ABI page renders with Sphinx" in_tree $count abi_page
check "perf's man pages render" in_tree $count man_pages
finish
