#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The subcommands that read need nothing but the library's public interface.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# It is linked against the shared library, and its sources include no private header.
only_public() {
	readelf -d "$BUILD/tests/readers" >dynamic
	has dynamic 'NEEDED.*libperf-hwclock\.so'
	grep -oh 'tools/lib/[^ :]*' "$BUILD"/obj/tools/perf-hwclock/{reader,report,script,explain,functions,export}{,/*}.d 2>/dev/null |
		sort -u >headers || true
	has headers include/perf-hwclock/analysis.h
	sed -E '\,^tools/lib/(include/|base/(util|map|id-list)\.h),d' headers | silent
}

same_output() {
	need_corpus
	set -- "$@" -i "$CORPUS/quipper/perf.data.intel_pt-4.14"
	perf-hwclock "$@" >static
	LD_LIBRARY_PATH=$BUILD "$BUILD/tests/readers" "$@" | cmp - static
	[ -s static ]
}

check "the readers use only public headers and the shared library" only_public
check "report is the same there" same_output report --json
check "so is script" same_output script --fields +symbol
check "so is explain" same_output explain
check "so is functions" same_output functions
check "so is export" same_output export -o -
finish
