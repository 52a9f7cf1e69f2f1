#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cost of a sample on each clock, in the VM.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tests/tap.sh"

cd "$SCRATCH" || exit
echo "Cost of a sample, Linux $KVER (EMULATED: not what hardware would show)"
CLOCK=native vm "$BUILD/bench/sample-cost"
