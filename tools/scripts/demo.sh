#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Trace four tasks and the kernel in a guest on kvm-clock, with unpatched and with
# patched perf, and compare what each decodes with what the tasks measured.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/tests/calls.sh
. "$ROOT/tools/tests/calls.sh"

export KVER BUILD=${BUILD:-$ROOT/build}
artifact=$ROOT/tools/scripts/artifact.sh
steps=0

step() {
	printf '\n[%d/6] %s (%d:%02d so far)\n' $((++steps)) "$1" $((SECONDS / 60)) $((SECONDS % 60))
}

step "A QEMU that has Intel PT. What is built now is kept in $CACHE"
"$ROOT/selftests/vm/qemu.sh" >/dev/null
step "Linux $KVER with the series"
"$artifact" patched-kernel >/dev/null
step "perf with the series, and without"
declare -A perf
perf[patched]=$("$artifact" patched-perf)
perf[stock]=$("$artifact" stock-perf)
rm -rf "$BUILD/demo"
mkdir -p "$BUILD/demo"
cd "$BUILD/demo"

step "Tracing in a guest on kvm-clock"
echo "Four tasks each call a function 50 times, which calls into the kernel, and read"
echo "the TSC before and after."
# The kernel's code, no build IDs, and room for the whole trace on a busy host.
options='--kcore -NB -m,32M'
CLOCK=paravirt KERNEL=patched CPU=intel "$ROOT/selftests/vm/run.sh" "set -e; cd /tmp
	echo; echo 'unpatched\$ perf record -e intel_pt// $options calls kernel'
	'${perf[stock]}' record -o stock.data -e intel_pt// $options calls kernel 2>&1 >stock.calls
	echo; echo 'patched\$ perf record --clockid perf_hw_clock -e intel_pt// $options calls kernel'
	perf record -o patched.data --clockid perf_hw_clock -e intel_pt// $options calls kernel \\
		2>&1 >patched.calls
	tar -b 512 -cf '$PWD/files.tar' {stock,patched}.{data,calls}"
tar -xf files.tar --no-same-owner
rm files.tar

step "Decoding"
for name in stock patched; do
	call_table "${perf[$name]}" $name.{data,calls} 2>$name.errors | sort -sk1,1n >$name.user
	CALLEE=si_meminfo call_table "${perf[$name]}" $name.{data,calls} 2>/dev/null | sort -sk1,1n >$name.kernel
done
echo "Times are in ticks after the first read. A call has the time of the MTC packet"
echo "before it, so it can be early by up to their period; cyc would make it exact."
echo
paste patched.{user,kernel} <(grep -v extra stock.user) | sort -k2n | awk '
	function since(tsc) { return tsc == "-" ? tsc : tsc - $2 }
	BEGIN {
		format = "%6s %13s %9s %-6s %9s %-6s %11s   %s\n"
		printf format, "thread", "first read", "user call", "", "in kernel", "", "second read", "unpatched perf"
	}
	{ printf format, $1, $2, since($3), $5, since($8), $10, since($4), $13 == "-" ? "no time" : $15 }'

# right TABLE
right() {
	grep -cE 'inside|early' "$1" || true
}

# summary NAME
summary() {
	decoded_calls "${perf[$1]}" "$1.data" 2>/dev/null | awk '
		{ threads += !seen[$1]++; timed += $2 != "-" }
		END { printf "%d calls on %d of 4 threads, %d with a time, ", NR, threads, timed }'
	echo "$(right "$1.user") of 200 right, and $(right "$1.kernel") in the kernel;" \
		"$(grep -c 'trace error type' "$1.errors" || true) decoding errors"
}

echo
echo "unpatched perf: $(summary stock)"
echo "patched perf:   $(summary patched)"
[ "$(right patched.user) $(right patched.kernel)" = '200 200' ] || die "patched perf got calls wrong"

step "What ran"
echo '$ perf hwclock functions'
"$BUILD/perf-hwclock" functions -i patched.data
echo
echo "'make demo-marks' shows why requests were slow, with no patch and no VM."
