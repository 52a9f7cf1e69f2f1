#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Small recordings of every form.
set -eu

for file in "$CORPUS"/*/*.data*; do
	[ -f "$file" ] || continue
	head -c 32768 "$file" >"$1/$(basename "$file")"
done
for kind in tracepoint fields pt compressed oddities raw-clock fitted \
	off-cpu simd; do
	make-recording "$kind" >"$1/$kind"
	# The same as a file, with a table of features.
	perf-hwclock convert --to ns -i "$1/$kind" -o "$1/$kind.file" 2>/dev/null ||
		true
done
