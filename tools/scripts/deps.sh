#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install the missing Debian packages of each group in packages/. Other
# distributions get the list.
# Usage: deps.sh GROUP...
set -eu

here=$(dirname "$0")
mapfile -t wanted < <(cd "$here/packages" &&
	sed 's/#.*//' "$@" | tr -s '[:blank:]' '\n' | grep . | sort -u)

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
	echo "This needs your distribution's equivalents of these Debian packages:" >&2
	echo "${wanted[*]}" | fmt | sed 's/^/  /' >&2
	exit 0
fi

mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") \
	<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
		sed -n 's/^installed //p' | sort -u))
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
if ((EUID)); then
	if ! command -v sudo >/dev/null; then
		echo "Packages are missing and there is no sudo. As root, run:" >&2
		echo "  apt-get install ${missing[*]}" >&2
		exit 1
	fi
	apt=(sudo "${apt[@]}")
fi

echo "Installing: ${missing[*]}" >&2
# One unreachable repository need not stop us; the install says if it does.
"${apt[@]}" update >&2 || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
