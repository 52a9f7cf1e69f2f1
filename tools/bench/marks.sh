#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A mark of perf-hwclock-marks.h against a bare rdtsc.
set -eu

: "${BUILD:=$(dirname "$0")/../../build}"
file=$(mktemp)
trap 'rm -f "$file"' EXIT
"$BUILD/bench/mark-cost" "$file"
