# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The linters that need a patched tree, as artifacts with nothing in them: that
# one exists says that its inputs have passed. Sourced by artifact.sh.

build_checkpatch() {
	local checkpatch=(scripts/checkpatch.pl --strict --quiet) file

	cd "$TREE" || exit
	# By name it would take a patch that git knows for a source file. The
	# tree has no history in which to look up a Fixes tag.
	series "$KVER" | while read -r file; do
		"${checkpatch[@]}" --no-signoff --ignore UNKNOWN_COMMIT_ID - <"$file" || die "in $file"
	done
}

# Our objects and those that we edit, which have other people's warnings too.
build_sparse() {
	local dir=$WORK/kernel ours='hw_clock|ns_clockid' objects

	objects=(arch/x86/events/{core,hw_clock,intel/core,intel/ds}.o arch/x86/power/cpu.o
		arch/x86/kernel/tsc.o kernel/events/core.o)
	configure_kernel "$dir" "${VM_CONFIGS[@]}" "$ROOT/Kconfig.fragment"
	kmake -C "$TREE" O="$dir" prepare
	touch "$TREE/arch/x86/events/hw_clock.c"
	# Linux 7.3 uses two things that Debian 12's sparse does not know.
	printf '#define %s\n' '__typeof_unqual__ __typeof__' \
		'__builtin_strlen(s) (sizeof(s) - 1)' >"$2/compat.h"
	kmake -C "$TREE" O="$dir" W=1 C=2 CHECK="sparse -include $2/compat.h" "${objects[@]}" 2>&1 |
		tee "$2/output"
	! grep -E "^[^ ]*($ours)[^ ]*: (warning|error)|C=[12] specified" "$2/output" ||
		die "our code has warnings"
}

build_tidy() {
	local tools=$TREE/tools
	local tidy=(clang-tidy --quiet --config-file="$ROOT/.clang-tidy" --header-filter='hw.clock|ratios')

	kmake -C "$TREE" O="$WORK/headers" headers
	"${tidy[@]}" "$tools"/perf/util/{hw-clock,intel-pt-ratios}.c "$tools/lib/perf/tests/test-clock.c" \
		-- -D_GNU_SOURCE -I"$tools"/{perf/util/include,perf/arch/x86/include,include,arch/x86/include/uapi,include/uapi,arch/x86/include,perf/util,perf,lib,lib/perf/include}
	# The harness's macros trip these three.
	"${tidy[@]}" --checks=-bugprone-macro-parentheses,-bugprone-sizeof-expression,-bugprone-suspicious-semicolon \
		"$tools"/testing/selftests/perf_hw_clock/*.c -- -isystem "$WORK/headers/usr/include"
}

ARM64=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)

build_arm64() {
	local dir=$WORK/arm64

	mkdir -p "$dir/kernel"
	printf 'CONFIG_%s=y\n' PERF_EVENTS PERF_HW_CLOCK >"$dir/wanted.config"
	kmake -C "$TREE" O="$dir/kernel" "${ARM64[@]}" KCONFIG_ALLCONFIG="$dir/wanted.config" allnoconfig
	kmake -C "$TREE" O="$dir/kernel" "${ARM64[@]}" kernel/events/core.o
	! aarch64-linux-gnu-nm "$dir/kernel/kernel/events/core.o" | grep hw_clock ||
		die "arm64 has no hook, and must not call one"
}

build_arm64_perf() {
	local dir=$WORK/arm64/perf

	mkdir -p "$dir"
	kmake -C "$TREE/tools/perf" -f Makefile.perf O="$dir" "${ARM64[@]}" "${PERF_FLAGS[@]}" \
		EXTRA_CFLAGS='-O0 -g0' NO_LIBELF=1 NO_LIBTRACEEVENT=1 NO_LIBZSTD=1 "$dir/perf"
}
