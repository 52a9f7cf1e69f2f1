#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install or remove the files; install.mk sets the variables.
# Usage: install.sh install|uninstall
set -eu -o pipefail
umask 022

action=$1
for name in DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR; do
	# Only bash expands the tilde of "make install PREFIX=~/.local".
	declare "$name=${!name/#\~\//$HOME/}"
	if [[ $name != DESTDIR && ${!name} = [^/]* ]]; then
		echo "error: $name must be an absolute path, not '${!name}'" >&2
		exit 2
	fi
done
shared=libperf-hwclock.so.$VERSION
docs=$DATADIR/doc/perf-hwclock

# place MODE SOURCE DESTINATION; the mode "link" makes a symbolic link.
place() {
	local to=$DESTDIR$3

	if [ "$action" = uninstall ]; then
		rm -f "$to"
	elif [ "$1" = link ]; then
		ln -sf "$2" "$to"
	else
		install -D -m "$1" "$2" "$to"
	fi || {
		echo "error: cannot $action in $DESTDIR$PREFIX;" \
			"use sudo, or another PREFIX such as ~/.local" >&2
		exit 1
	}
}

# in_prefix DIR: spelt so that pkg-config can relocate it.
in_prefix() {
	local dir=${1/#"$PREFIX"\//\$\{prefix\}/}

	echo "${dir// /\\ }"
}

pkg_config_file() {
	cat <<-EOF
		prefix=${PREFIX// /\\ }
		libdir=$(in_prefix "$LIBDIR")
		includedir=$(in_prefix "$INCLUDEDIR")

		Name: perf-hwclock
		Description: perf records, Intel PT and rdtsc stamps on one timeline
		Version: $VERSION
		Requires.private: $LIB_PKGS
		Cflags: -I\${includedir}
		Libs: -L\${libdir} -lperf-hwclock
		Libs.private: -lZydis -liberty -pthread -lm
	EOF
}

# A page that covers several functions answers to each of their names.
manual_page() {
	local page=${1##*/} section=${1##*.} name

	place 644 "$1" "$DATADIR/man/man$section/$page"
	[ "$section" = 3 ] || return 0
	sed -n '/^\.SH NAME/,/\\- /{/^\./d;s/\\- .*//;s/\\//g;p}' "$1" |
		tr -s ', ' '\n' | while read -r name; do
		[[ -z $name || $name.3 = "$page" ]] ||
			place link "$page" "$DATADIR/man/man3/$name.3"
	done
}

place 755 "$O/perf-hwclock" "$BINDIR/perf-hwclock"
place 644 "$O/libperf-hwclock.a" "$LIBDIR/libperf-hwclock.a"
place 755 "$O/$shared" "$LIBDIR/$shared"
place link "$shared" "$LIBDIR/$SONAME"
place link "$SONAME" "$LIBDIR/libperf-hwclock.so"
place 644 <(pkg_config_file) "$LIBDIR/pkgconfig/perf-hwclock.pc"
place 644 tools/install/completion.sh \
	"$DATADIR/bash-completion/completions/perf-hwclock"
for file in tools/lib/include/*.h tools/lib/include/*/*.h; do
	place 644 "$file" "$INCLUDEDIR/${file#tools/lib/include/}"
done
for file in Documentation/man/*.[13]; do
	manual_page "$file"
done
# At the paths that they have here, so that their links hold.
for file in README.md COPYING LICENSES/* Documentation/*.{md,rst,png} \
	tools/examples/*.c; do
	place 644 "$file" "$docs/$file"
done

if [ "$action" = uninstall ]; then
	for dir in "$INCLUDEDIR/perf-hwclock" "$docs"; do
		[ ! -d "$DESTDIR$dir" ] ||
			find "$DESTDIR$dir" -depth -type d -empty -delete
	done
fi
# The loader finds new libraries in /usr/local/lib only through its cache.
if [[ -z $DESTDIR && $EUID = 0 && $LIBDIR =~ ^/(usr/(local/)?)?lib ]]; then
	PATH=$PATH:/sbin ldconfig || true
fi
echo "${action^}ed perf-hwclock $VERSION in $DESTDIR$PREFIX"
