# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# median FILE: of the numbers that start its lines.
median() {
	sort -n "$1" | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'
}
