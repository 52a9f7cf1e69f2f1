#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel is told a TSC rate that is 0.5% too high, and measures it a second after boot.
# The program must have started by then, so this needs a machine that is not busy.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

recalibration() {
	local khz scale step

	khz=$(awk '/^bogomips/ { printf "%d", $3 * 500 * 1.005; exit }' /proc/cpuinfo)
	for _ in {1..5}; do
		# Only this tree is built with the HPET, which the TSC is measured against.
		KVER=6.12 CLOCK=native APPEND=tsc_early_khz=$khz vm 'clock-changes recalibration 2>&1' | tee out
		grep -q 'scale +0 ppm' out || break
	done
	read -r _ _ scale _ _ step _ < <(grep '^recalibration: .* conversion exact' out)
	((scale > 4000 && scale < 6000))
	# The clock has not jumped: since the first sample it has gone at a rate between the two.
	((step >= 0 && step < 6000))
	equal "$(grep -c '^the page of .* is current' out)" 4
}

check "the ns clock and the user pages are right after a recalibration" recalibration
finish
