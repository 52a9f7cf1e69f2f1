# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests that apply a series. Source tap.sh first.

# copy_tree DIR: as much of the tree $KVER as its series can tell from the whole.
copy_tree() {
	local pristine

	pristine=$("$ROOT/tools/scripts/source.sh")
	mkdir "$1"
	{
		echo Makefile
		sed -n 's,^--- a/,,p' "$ROOT/patches/$KVER"/*.patch
	} | sort -u | tar -cC "$pristine" -T - | tar -xC "$1"
}
