#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The patches are current and fit for posting, and so is the VM's kernel code.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

check "the patches are what 'make refresh' gives" "$ROOT/tools/scripts/refresh.sh" --check
for series in "$ROOT"/patches/*/series; do
	KVER=$(basename "$(dirname "$series")")
	check "$KVER: checkpatch --strict" artifact checkpatch
	check "$KVER: W=1 and sparse" artifact sparse
done
KVER=6.12
check "$KVER: clang-tidy on the files that the series adds" artifact tidy
check "$KVER: the kernel's perf core and perf build for arm64" artifact arm64
finish
