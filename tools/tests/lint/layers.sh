#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The layers of the library and of the recorder, as Documentation/architecture.md lists them.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

LIBRARY=(tools/lib base clock perfdata marks machine symbols pt timeline analysis)
# The files directly in the recorder's directory come last.
RECORDER=(tools/perf-hwclock/record host events plan capture spans flight output .)

# includes DIR: lines of "FILE INCLUDED", both in DIR, but for the public headers.
includes() {
	local file included

	cd "$ROOT/$1"
	grep -r '^#include "' --include='*.[ch]' --exclude-dir=include . |
		sed -E 's|^\./([^:]*):#include "(.*)"|\1 \2|' | while read -r file included; do
		[ ! -e "$(dirname "$file")/$included" ] || included=$(dirname "$file")/$included
		[ ! -e "$included" ] || echo "$file $(realpath --relative-to=. "$included")"
	done | grep -v ' \.\./'
}

# in_order DIR LAYER...
in_order() {
	includes "$1" | awk -v layers="${*:2}" '
		function rank_of(path, parts) { return rank[split(path, parts, "/") > 1 ? parts[1] : "."] }
		BEGIN { for (n = split(layers, names); n; n--) rank[names[n]] = n }
		!rank_of($1) || !rank_of($2) || rank_of($2) > rank_of($1)' | silent
}

# A source file and its header count as one.
no_cycles() {
	includes "$1" | sed -E 's/\.[ch]\b//g' | tsort >/dev/null
}

no_printing() {
	cd "$ROOT/$1"
	! grep -rE 'message\.h|\b(pr_(info|warning|error)|puts|printf)\(|stderr' ./*/ ||
		fail "use host/report.h"
}

check "a layer of the library includes only those before it" in_order "${LIBRARY[@]}"
check "and none of its files include each other in a circle" no_cycles "${LIBRARY[0]}"
check "a folder of the recorder includes only those before it" in_order "${RECORDER[@]}"
check "and none of its files include each other in a circle" no_cycles "${RECORDER[0]}"
check "the recorder's folders print nothing themselves" no_printing "${RECORDER[0]}"
finish
