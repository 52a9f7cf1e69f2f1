#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install from a clone of the last commit, by make and by Debian packages, and
# use the result with the clone deleted.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/installed.sh
. "$ROOT/tools/tests/installed.sh"

clone() {
	git clone -q --depth 1 "file://$ROOT" clone
}

by_make() {
	clone
	sub_make -C clone install CC=clang WERROR=1 PREFIX="$SCRATCH/prefix"
	rm -rf clone
}
check "a clone builds with clang, with no warning, and installs" by_make
check "its command works without the clone" command_works "$SCRATCH/prefix"
check "so does its library" library_works "$SCRATCH/prefix"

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
