#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the directory that has the language runtimes which the tests profile. Debian 12's are too
# old, so they are installed from conda-forge into the cache on first use.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

packages=(python=3.13 nodejs go-nocgo)
prefix=$CACHE/runtimes/$(sha256sum <<<"${packages[*]}" | cut -c-16)

mkdir -p "$CACHE/runtimes"
exec 9>"$prefix.lock"
flock 9
# An environment has its own path in its files, so it cannot be made elsewhere and renamed.
if [ ! -e "$prefix/.complete" ]; then
	command -v micromamba >/dev/null || die "installing ${packages[*]} needs micromamba"
	say "Installing from conda-forge: ${packages[*]}"
	rm -rf "$prefix"
	logged "$prefix.log" micromamba create -y -r "$CACHE/runtimes/mamba" -p "$prefix" \
		--override-channels -c conda-forge "${packages[@]}"
	rm -rf "$CACHE/runtimes/mamba"
	touch "$prefix/.complete"
fi
echo "$prefix/bin"
