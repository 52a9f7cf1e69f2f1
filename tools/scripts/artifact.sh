#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of something built from the tree $KVER or $KSRC, building it
# first unless the cache has one that was made from the same inputs.
# Usage: artifact.sh stock-perf | patched-perf | libperf | libperf-tests |
#                    kselftests | stock-kernel | patched-kernel |
#                    disabled-kernel | checkpatch | sparse | tidy | arm64 |
#                    arm64_perf
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/scripts/worktree.sh
. "$ROOT/tools/scripts/worktree.sh"
# shellcheck source=tools/scripts/tree-builds.sh
. "$ROOT/tools/scripts/tree-builds.sh"
# shellcheck source=tools/scripts/tree-checks.sh
. "$ROOT/tools/scripts/tree-checks.sh"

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
		prepare_tree "$variant"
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

case ${1:-} in
patched-perf) paths='tools/(perf|lib|include)' ;;
libperf | libperf-tests) paths='tools/(lib|include)' ;;
kselftests) paths='tools/testing|include' ;;
patched-kernel | disabled-kernel | sparse) paths='arch|include|init|kernel' ;;
checkpatch | tidy | arm64 | arm64_perf) paths=. ;;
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
stock-kernel) dir=$(cached kernel stock "${VM_CONFIGS[@]}") file=/bzImage ;;
patched-kernel | disabled-kernel)
	dir=$(cached kernel "${1%-*}" "${VM_CONFIGS[@]}" "$ROOT/Kconfig.fragment" \
		"${patches[@]}") file=/bzImage
	;;
checkpatch | sparse) dir=$(cached "$1" patched "${VM_CONFIGS[@]}" "${patches[@]}") ;;
tidy | arm64 | arm64_perf) dir=$(cached "$1" patched "$ROOT/.clang-tidy" "${patches[@]}") ;;
*) die "unknown artifact '${1:-}'" ;;
esac
echo "$dir$file"
