#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Trace four tasks in a paravirtual guest with unpatched and with patched perf,
# and compare what each decodes with what the tasks themselves measured.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/tests/calls.sh
. "$ROOT/tools/tests/calls.sh"

export KVER BUILD=${BUILD:-$ROOT/build}
stock=$("$ROOT/tools/scripts/artifact.sh" stock-perf)
patched=$("$ROOT/tools/scripts/artifact.sh" patched-perf)
mkdir -p "$BUILD/demo"
cd "$BUILD/demo"

echo "Booting Linux $KVER with a paravirtual sched_clock and an emulated Intel PT."
echo "Four tasks each make 50 indirect calls, reading the TSC before and after."
# No build IDs, and room for the whole trace even on a busy host.
options='-NB -m,8M -e intel_pt//'
CLOCK=paravirt "$ROOT/selftests/vm/run.sh" "set -e; cd /tmp
	echo; echo 'unpatched\$ perf record $options calls'
	'$stock' record -o stock.data $options calls 2>&1 >stock.calls
	echo; echo 'patched\$ perf record --clockid perf_hw_clock $options calls'
	perf record -o patched.data --clockid perf_hw_clock $options calls 2>&1 >patched.calls
	for file in {stock,patched}.{data,calls}; do cat \$file >'$PWD'/\$file; done"

call_table "$patched" patched.data patched.calls >patched.table
call_table "$stock" stock.data stock.calls >stock.table 2>stock.errors

echo
echo "Each call as patched perf decodes it, between the task's own TSC reads:"
{
	echo thread before decoded after
	sort -k2n patched.table
} | awk '{ printf "%8s %15s %15s %15s  %s\n", $1, $2, $3, $4, $5 }'

# summary NAME PERF
summary() {
	decoded_calls "$2" "$1.data" 2>"$1.errors" | awk '
		{ threads += !seen[$1]++; timed += $2 != "-" }
		END { printf "%d calls on %d of 4 threads, %d with a time, ", NR, threads, timed }'
	echo "$(grep -c right "$1.table" || true) of 200 right," \
		"$(grep -c 'trace error type' "$1.errors" || true) decoding errors"
}

echo
echo "unpatched perf: $(summary stock "$stock")"
echo "patched perf:   $(summary patched "$patched")"
[ "$(grep -c right patched.table)" = 200 ] || die "patched perf got calls wrong"

echo
exec "$ROOT/tools/scripts/demo-marks.sh"
