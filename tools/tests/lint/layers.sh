#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The library's layers, as Documentation/architecture.md lists them.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

LAYERS='base clock perfdata marks machine symbols pt timeline analysis'

# Lines of "FILE INCLUDED", both from tools/lib, but for the public headers.
includes() {
	cd "$ROOT/tools/lib"
	grep -r '^#include "' --include='*.[ch]' --exclude-dir=include . |
		sed -E 's|^\./([^:]*):#include "(.*)"|\1 \2|' |
		awk '$2 !~ /^perf-hwclock\// {
			if ($2 !~ /\//) { dir = $1; sub(/[^\/]*$/, "", dir); $2 = dir $2 }
			print
		}'
}

in_order() {
	includes | awk -v layers="$LAYERS" '
		BEGIN { for (n = split(layers, names); n; n--) rank[names[n]] = n }
		{ split($1, from, "/"); split($2, to, "/") }
		!rank[from[1]] || !rank[to[1]] || rank[to[1]] > rank[from[1]]' | silent
}

# A source file and its header count as one.
no_cycles() {
	includes | sed -E 's/\.[ch]\b//g' | tsort >/dev/null
}

check "a layer includes only those before it" in_order
check "no files include each other in a circle" no_cycles
finish
