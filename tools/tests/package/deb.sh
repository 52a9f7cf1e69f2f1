#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Package a clone of the last commit, and use the result with the clone deleted.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/installed.sh
. "$ROOT/tools/tests/installed.sh"

by_deb() {
	local deb

	clone
	sub_make -C clone deb WERROR=1
	mv clone/build/deb "$SCRATCH"
	rm -rf clone
	for deb in "$SCRATCH"/deb/*.deb; do
		dpkg-deb -x "$deb" "$SCRATCH/root"
	done
}
check "a clone builds packages with gcc, with no warning" by_deb

clean_packages() {
	lintian --fail-on error "$SCRATCH"/deb/*.changes
	apt-get --simulate install "$SCRATCH"/deb/*.deb
}
check "they pass lintian, and apt can install them" clean_packages
check "their command works" command_works "$SCRATCH/root/usr"
check "so does their library" library_works "$SCRATCH/root/usr" \
	"$SCRATCH/root/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)"

finish
