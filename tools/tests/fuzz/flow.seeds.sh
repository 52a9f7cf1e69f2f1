#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Generated programs, each followed by its trace.
set -eu
cd "$1"

for seed in {1..8}; do
	make-flow "$seed" $((seed * 400)) "$seed" trace >/dev/null
	cat trace >>"$seed"
done
rm trace
