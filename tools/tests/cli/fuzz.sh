#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every fuzz target, briefly, from its seeds and in a way that does not depend on time.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

survives() {
	need_corpus
	"$ROOT/tools/tests/fuzz/run.sh" "$1" corpus -seed=1 -runs=600 -reload=0 \
		-entropic_scale_per_exec_time=0 -error_exitcode=1 2>&1 | grep -av '^#[0-9]' | tee log
	has log '^Done [0-9]+ runs'
}

for target in "$ROOT"/tools/tests/fuzz/*.c; do
	name=$(basename "$target" .c)
	check "$name survives mutated input under ASan and UBSan" survives "$name"
done
finish
