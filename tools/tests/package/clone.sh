#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install from a clone of the last commit, and use it with the clone deleted.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/installed.sh
. "$ROOT/tools/tests/installed.sh"

by_make() {
	clone
	sub_make -C clone install CC=clang WERROR=1 PREFIX="$SCRATCH/prefix"
	rm -rf clone
}
check "a clone builds with clang, with no warning, and installs" by_make
check "its command works without the clone" command_works "$SCRATCH/prefix"
check "so does its library" library_works "$SCRATCH/prefix"

finish
