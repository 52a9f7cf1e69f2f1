#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of something built from the tree $KVER or $KSRC, building it
# first unless the cache has one that was made from the same inputs.
# Usage: artifact.sh stock-perf | patched-perf | libperf | libperf-tests |
#                    kselftests | stock-kernel | patched-kernel |
#                    disabled-kernel | vm-init | checkpatch | sparse | tidy | arm64
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/scripts/worktree.sh
. "$ROOT/tools/scripts/worktree.sh"
# shellcheck source=tools/scripts/tree-checks.sh
. "$ROOT/tools/scripts/tree-checks.sh"

# Only what the tests use, so that the host's other libraries do not matter.
PERF_FLAGS=(WERROR=0 NO_LIBPYTHON=1 NO_LIBPERL=1 NO_JEVENTS=1 NO_LIBBPF=1
	NO_SLANG=1 NO_GTK2=1 NO_LIBUNWIND=1 NO_LIBAUDIT=1
	NO_LIBCRYPTO=1 NO_LIBNUMA=1 NO_LIBBABELTRACE=1 NO_BABELTRACE2=1
	NO_JVMTI=1 NO_LIBLLVM=1 NO_CAPSTONE=1 NO_LIBPFM4=1 NO_LIBCAP=1
	NO_LIBDEBUGINFOD=1 NO_LIBBFD=1 NO_DEMANGLE=1 NO_SDT=1 NO_LZMA=1
	NO_SHELLCHECK=1 NO_RUST=1 NO_PERF_READ_VDSO32=1 NO_PERF_READ_VDSOX32=1
	DEBUG=1 'EXTRA_CFLAGS=-O1 -g0')

# Each build_NAME VARIANT OUT works in $WORK and leaves its results in OUT.

build_perf() {
	mkdir -p "$WORK/perf"
	kmake -C "$TREE/tools/perf" -f Makefile.perf O="$WORK/perf" \
		"${PERF_FLAGS[@]}" "$WORK/perf/perf"
	cp "$WORK/perf/perf" "$2"
}

build_kernel() {
	local configs=("$ROOT/selftests/vm/config")

	[ "$1" != patched ] || configs+=("$ROOT/Kconfig.fragment")
	configure_kernel "$WORK/kernel" "${configs[@]}"
	kmake -C "$TREE" O="$WORK/kernel" bzImage
	cp "$WORK/kernel/arch/x86/boot/bzImage" "$WORK/kernel/.config" "$2"
}

build_init() {
	gcc -O2 -D_GNU_SOURCE -o "$2/init" "$ROOT/selftests/vm/init.c"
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

# cached NAME VARIANT INPUT...: print the directory that build_NAME filled.
cached() {
	local name=$1 variant=$2 key out log

	shift 2
	[ "$variant-$name" != stock-perf ] || use_stock_tree
	key=$({
		source_identity
		gcc --version
		declare -f "build_$name" configure_kernel
		[ "$name" != perf ] || echo "${PERF_FLAGS[*]}"
		cat /dev/null "$@"
	} | sha256sum | cut -c-16)
	out=$OUT/$variant-$name-$key
	log=$WORK/$variant-$name.log

	[ -d "$out" ] || lock_tree
	if [ ! -d "$out" ]; then
		say "Building the $variant $name of Linux $KVER (log: $log)"
		[ "$variant" = vm ] || prepare_tree "$variant"
		rm -rf "$out.new"
		mkdir -p "$out.new"
		logged "$log" "build_$name" "$variant" "$out.new"
		mv "$out.new" "$out"
		find "$OUT" -maxdepth 1 -name "$variant-$name-*" -mtime +7 \
			-exec rm -rf {} +
	fi
	touch "$out"
	echo "$out"
}

# patches_under REGEX: the patches that touch a path matching it.
patches_under() {
	series "$KVER" | xargs -d '\n' grep -lE "^diff --git a/($1)"
}

vm_inputs=("$ROOT/selftests/vm/config" "$ROOT"/selftests/vm/kernel/*)
case ${1:-} in
patched-perf) paths='tools/(perf|lib|include)' ;;
libperf | libperf-tests) paths='tools/(lib|include)' ;;
kselftests) paths='tools/testing|include' ;;
patched-kernel | disabled-kernel | sparse) paths='arch|include|init|kernel' ;;
checkpatch | tidy | arm64) paths=. ;;
esac
if [ -n "${paths:-}" ]; then
	list=$(patches_under "$paths")
	mapfile -t patches <<<"$list"
fi

file=
case ${1:-} in
stock-perf) dir=$(cached perf stock) file=/perf ;;
patched-perf) dir=$(cached perf patched "${patches[@]}") file=/perf ;;
libperf) dir=$(cached libperf patched "${patches[@]}") ;;
libperf-tests) dir=$(cached libperf patched "${patches[@]}") file=/tests-static ;;
kselftests) dir=$(cached kselftests patched "${patches[@]}") ;;
stock-kernel) dir=$(cached kernel stock "${vm_inputs[@]}") file=/bzImage ;;
patched-kernel | disabled-kernel)
	dir=$(cached kernel "${1%-*}" "${vm_inputs[@]}" "$ROOT/Kconfig.fragment" \
		"${patches[@]}") file=/bzImage
	;;
checkpatch | sparse) dir=$(cached "$1" patched "${vm_inputs[@]}" "${patches[@]}") ;;
tidy | arm64) dir=$(cached "$1" patched "$ROOT/.clang-tidy" "${patches[@]}") ;;
vm-init) dir=$(cached init vm "$ROOT/selftests/vm/init.c") file=/init ;;
*) die "unknown artifact '${1:-}'" ;;
esac
echo "$dir$file"
