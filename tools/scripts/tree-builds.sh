# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What is built from a kernel tree. Source worktree.sh first.

# Nobody reads these builds' warnings; "make lint" has builds for that. Without
# them gcc makes the same code in a fifth less time.
QUICK_CFLAGS='-w -ftrack-macro-expansion=0 --param=ggc-min-heapsize=1000000'

# Only what the tests use, so that the host's other libraries do not matter.
PERF_FLAGS=(WERROR=0 NO_LIBPYTHON=1 NO_LIBPERL=1 NO_JEVENTS=1 NO_LIBBPF=1
	NO_SLANG=1 NO_GTK2=1 NO_LIBUNWIND=1 NO_LIBAUDIT=1
	NO_LIBCRYPTO=1 NO_LIBNUMA=1 NO_LIBBABELTRACE=1 NO_BABELTRACE2=1
	NO_JVMTI=1 NO_LIBLLVM=1 NO_CAPSTONE=1 NO_LIBPFM4=1 NO_LIBCAP=1
	NO_LIBDEBUGINFOD=1 NO_LIBBFD=1 NO_DEMANGLE=1 NO_SDT=1 NO_LZMA=1
	NO_SHELLCHECK=1 NO_RUST=1 NO_PERF_READ_VDSO32=1 NO_PERF_READ_VDSOX32=1
	DEBUG=1 "EXTRA_CFLAGS=-O1 -g0 $QUICK_CFLAGS")

VM_CONFIGS=("$ROOT"/selftests/vm/config{,-acpi})
[[ $KVER == "$DEFAULT_KVER" || -n ${KSRC:-} ]] || VM_CONFIGS[1]=$ROOT/selftests/vm/config-lean
[[ $KVER != 6.1 && -z ${KSRC:-} ]] || VM_CONFIGS+=("$ROOT/selftests/vm/config-inet")

# Each build_NAME VARIANT OUT works in $WORK and leaves its results in OUT.

build_perf() {
	mkdir -p "$WORK/perf"
	kmake --no-silent -C "$TREE/tools/perf" -f Makefile.perf O="$WORK/perf" \
		"${PERF_FLAGS[@]}" "$WORK/perf/perf"
	cp "$WORK/perf/perf" "$2"
}

build_kernel() {
	local configs=("${VM_CONFIGS[@]}") flags=()

	[ "$1" != patched ] || configs+=("$ROOT/Kconfig.fragment")
	configure_kernel "$WORK/kernel" "${configs[@]}"
	# Without INET, which is slow to build, nothing uses this file, and in some
	# stable kernels it does not link. The option lets the compiler empty it.
	grep -qx CONFIG_INET=y "$WORK/kernel/.config" || flags=(CFLAGS_request_sock.o=-fwhole-program)
	kmake --no-silent -C "$TREE" O="$WORK/kernel" KCFLAGS="$QUICK_CFLAGS" "${flags[@]}" bzImage
	cp "$WORK/kernel/arch/x86/boot/bzImage" "$WORK/kernel/.config" "$2"
}

build_libperf() {
	local make=(kmake -C "$TREE/tools/lib/perf" O="$WORK/libperf"
		OUTPUT="$WORK/libperf/" WERROR=0)

	mkdir -p "$WORK/libperf" "$2/lib"
	"${make[@]}" libs
	"${make[@]}" TESTS_IN="$WORK/libperf/tests-in.o" "$WORK/libperf/tests-static"
	"${make[@]}" DESTDIR="$2" prefix= install_headers
	cp "$WORK"/libperf/lib{perf,api}.a "$2/lib"
	cp "$WORK/libperf/tests-static" "$2"
}

build_kselftests() {
	kmake -C "$TREE" O="$WORK/headers" headers
	kmake -C "$TREE/tools/testing/selftests" TARGETS=perf_hw_clock \
		O="$WORK/headers" INSTALL_PATH="$2" USERCFLAGS=-Werror install
}
