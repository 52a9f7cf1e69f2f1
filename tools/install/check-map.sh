#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fail unless the version map lists exactly the headers' HWCLOCK_API and HWMARK__API functions.
# Usage: check-map.sh MAP HEADER...
set -eu -o pipefail
export LC_ALL=C

map=$1
shift
declared=$(grep -hv '^#' "$@" | tr '\n' ' ' | grep -oE '(HWCLOCK_|HWMARK__)API [^(;]*\(' |
	grep -oE '\w+\($' | tr -d '(' | sort -u)
listed=$(sed -n 's/^\s*\(\w*\);$/\1/p' "$map" | sort)
[ "$declared" != "$listed" ] || exit 0

comm -23 <(echo "$declared") <(echo "$listed") |
	sed "s|.*|$map: error: & is HWCLOCK_API but is not listed|" >&2
comm -13 <(echo "$declared") <(echo "$listed") |
	sed "s|.*|$map: error: & is listed but no public header has it|" >&2
exit 1
