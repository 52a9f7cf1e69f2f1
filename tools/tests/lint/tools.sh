#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-tidy and the second compiler on everything that is built outside a tree.
# LINT_FLAGS has the compiler's flags, one on each line.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/passed.sh
. "$ROOT/tools/tests/passed.sh"

: "${LINT_FLAGS:?run 'make lint'}"
SETUP=$(clang-tidy --version | grep version && cat "$ROOT/.clang-tidy")
SOURCES=$(digest tools selftests/vm -name '*.[ch]' && digest tools/tests/lint && stat -c %Y /usr/include)
export SETUP

analyse() {
	local flags

	mapfile -t flags <<<"$LINT_FLAGS"
	clang "${flags[@]}" -Werror -fsyntax-only "$1"
	clang-tidy --quiet "$1" -- "${flags[@]}"
}

lint_file() {
	local flags text

	mapfile -t flags <<<"$LINT_FLAGS"
	text=$(clang "${flags[@]}" -E -P -C "$1" | cat "$1" - | sha256sum)
	unless_passed "$SETUP $text" analyse "$1"
}
export -f analyse lint_file

lint_directory() {
	cd "$ROOT"
	# shellcheck disable=SC2016 # for the inner shell
	find "$1" -name '*.c' ! -name glue.c -print0 |
		xargs -0 -n1 -P"$(nproc)" bash -e -o pipefail -c 'lint_file "$0"'
}

# The one file that needs QEMU's headers, which are not ours to lint.
lint_glue() {
	local tree dir flags=(-std=gnu11 -Wall -Wextra -D_GNU_SOURCE -DNEED_CPU_H
		'-DCONFIG_TARGET="x86_64-softmmu-config-target.h"'
		'-DCONFIG_DEVICES="x86_64-softmmu-config-devices.h"')

	tree=$("$ROOT/selftests/vm/qemu.sh" --tree)
	for dir in "$tree"/{,build,include,target/i386,tcg/i386,linux-headers} \
		$(pkg-config --cflags-only-I glib-2.0); do
		flags+=(-isystem "${dir#-I}")
	done
	LINT_FLAGS=$(printf '%s\n' "${flags[@]}") lint_file "$ROOT/selftests/vm/qemu/testvm/glue.c"
}

for dir in tools/{lib,perf-hwclock,tests,bench,examples}; do
	check "$dir" unless_passed "$SETUP $SOURCES $LINT_FLAGS" lint_directory "$dir"
done
check "the VM's init and its emulated hardware" lint_directory selftests/vm
check "what joins that to QEMU" lint_glue
finish
