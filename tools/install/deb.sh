#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the Debian packages from a copy of the sources, and leave them in DIR.
# DEBFULLNAME and DEBEMAIL name the maintainer.
# Usage: deb.sh VERSION DIR
set -eu -o pipefail
umask 022
unset MAKEFLAGS MAKELEVEL MFLAGS O DESTDIR

version=$1
rm -rf "$2"
mkdir -p "$2/source"
dir=$(realpath "$2")
maintainer="${DEBFULLNAME:-perf-hwclock project} <${DEBEMAIL:-packages@perf-hwclock.invalid}>"
date=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

cp -R Makefile README.md COPYING LICENSES Documentation tools "$dir/source"
cd "$dir/source"
cp -R tools/install/debian .
control=$(grep -v '^#' debian/control)
echo "${control/@MAINTAINER@/"$maintainer"}" >debian/control
cat >debian/changelog <<EOF
perf-hwclock ($version) unstable; urgency=medium

  * Build version $version.

 -- $maintainer  $(date -uR -d "@$date")
EOF

if ! dpkg-buildpackage --build=binary --no-sign >"$dir/log" 2>&1; then
	tail -n 40 "$dir/log" >&2
	echo "error: the packages did not build; see $dir/log" >&2
	exit 1
fi
cd "$dir"
rm -rf source
ls "$dir"/*.deb
