#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Seed DIR by NAME.seeds.sh, if there is one, and fuzz from it. An input that
# fails is saved as $BUILD/fuzz/NAME-crash-*; give it to the fuzzer to repeat it.
# Usage: BUILD=... CORPUS=... run.sh NAME DIR [LIBFUZZER_OPTION...]
set -eu

name=$1 dir=$2 seeds=$(dirname "$0")/$1.seeds.sh
shift 2
export PATH=$BUILD:$BUILD/tests/programs:$PATH

if [ ! -x "$BUILD/fuzz/$name" ]; then
	echo "There is no fuzz target called $name." >&2
	exit 1
fi
mkdir -p "$dir"
[ ! -x "$seeds" ] || "$seeds" "$dir"
# clang 14's ASan crashes at random on kernels with 32 bits of mmap entropy.
fixed=(setarch -R)
"${fixed[@]}" true 2>/dev/null || fixed=()
exec "${fixed[@]}" "$BUILD/fuzz/$name" -timeout=60 -malloc_limit_mb=256 \
	-entropic_scale_per_exec_time=1 \
	-artifact_prefix="$BUILD/fuzz/$name-" -print_final_stats=1 "$@" "$dir"
