#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The patches are current and fit for posting.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/passed.sh
. "$ROOT/tools/tests/passed.sh"
# shellcheck source=tools/tests/pristine.sh
. "$ROOT/tools/tests/pristine.sh"

# As Documentation/kernel.md says, on a copy of the project and a made-up release.
ported() {
	local git=(git -C linux -c user.name=test -c user.email=test)

	mkdir project
	cp -a "$ROOT"/{Documentation,kernel,patches,selftests,tools,Makefile} project
	KVER=7.3 copy_tree linux
	sed -i 's/^PATCHLEVEL = .*/PATCHLEVEL = 99/' linux/Makefile
	"${git[@]}" init -q
	"${git[@]}" add -Af
	"${git[@]}" commit -qm release
	"${git[@]}" tag v7.99
	"${git[@]}" am -q "$ROOT"/patches/7.3/*.patch
	"${git[@]}" tag ported

	make -sC project refresh KSRC="$PWD/linux" BASE=v7.99
	diff -r -x 7.99 project/patches "$ROOT/patches"
	"${git[@]}" checkout -q v7.99
	make -sC project apply KSRC="$PWD/linux"
	"${git[@]}" add -Af
	"${git[@]}" diff --exit-code ported
}

fixes_go_to_stable() {
	local fix

	for fix in "$ROOT"/patches/*/0000-*.patch; do
		has "$fix" '^Cc: stable@vger\.kernel\.org$'
	done
}

check "the fixes that stand apart are marked for stable" fixes_go_to_stable
check "the patches are what 'make refresh' gives" "$ROOT/tools/scripts/refresh.sh" --check
check "'make refresh' stores a port to a new release" \
	unless_passed "$(digest kernel patches selftests tools/{scripts,tests/lint} Documentation/kernel-abi.rst)" ported
for series in "$ROOT"/patches/*/series; do
	KVER=$(basename "$(dirname "$series")")
	check "$KVER: checkpatch --strict" artifact checkpatch
	check "$KVER: W=1 and sparse" artifact sparse
done
KVER=6.12
check "$KVER: clang-tidy on the files that the series adds" artifact tidy
check "$KVER: the kernel's perf core builds for arm64" artifact arm64
finish
