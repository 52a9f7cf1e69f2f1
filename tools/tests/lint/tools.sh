#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-tidy and the second compiler on everything that is built outside a tree.
# LINT_FLAGS has the compiler's flags, one on each line.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

mapfile -t flags <<<"${LINT_FLAGS:?run 'make lint'}"
passed=$HWCLOCK_CACHE/lint

# The analyser is slow, so remember each exact input that has passed.
lint_file() {
	local key

	key=$({
		clang-tidy --version | grep version
		cat .clang-tidy "$1"
		clang "${flags[@]}" -E -P -C "$1"
	} | sha256sum | cut -c-32)
	[ ! -e "$passed/$key" ] || return 0
	clang "${flags[@]}" -Werror -fsyntax-only "$1"
	clang-tidy --quiet "$1" -- "${flags[@]}"
	touch "$passed/$key"
}

lint_directory() {
	local file failed=0

	cd "$ROOT"
	mkdir -p "$passed"
	for file in $(find "$@" -name '*.c' | sort); do
		lint_file "$file" &
		wait $! || failed=1
	done
	return $failed
}

for dir in tools/{lib,perf-hwclock,tests,bench,examples}; do
	check "$dir" lint_directory "$dir"
done
check "the VM's init" lint_directory selftests/vm/init.c
finish
