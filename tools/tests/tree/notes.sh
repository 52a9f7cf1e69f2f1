#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The notes of --waits: in this tree's unpatched perf, and from another kernel.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/samples.sh
. "$ROOT/tools/tests/samples.sh"

use_stock_perf

# stock_perf_reads [OPTION...]
stock_perf_reads() {
	need_root
	perf-hwclock record -q --waits -D 200 "$@" -- held-back late 2>/dev/null
	{
		perf script
		perf report --stdio
		perf sched timehist
		perf inject -b -i perf.data -o injected.data
	} >out 2>err
	silent <err
	has <(grep -A 20 'audit .*hwclock-sched' out) ' audit\+0x'
}

# It has cgroups of version 2, and throttles a whole queue at once.
parents_quota() {
	local counted found

	cat >guest.sh <<-'END'
		set -e
		mount -t cgroup2 none /sys/fs/cgroup
		echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
		mkdir -p /sys/fs/cgroup/pod/app
		echo 30000 >/sys/fs/cgroup/pod/cpu.max
		echo 10000 >/sys/fs/cgroup/pod/cpu.weight
		taskset -c 0 sh -c 'while :; do :; done' &
		perf-hwclock record -q -N --waits -F 200 -o /tmp/perf.data -- taskset -c 0 \
			sh -c 'echo 0 >/sys/fs/cgroup/pod/app/cgroup.procs; exec held-back burn 1 400'
		kill $!
		cp /tmp/perf.data /sys/fs/cgroup/pod/cpu.stat .
	END
	KERNEL=debian vm sh guest.sh
	counted=$(awk '/^throttled_usec/ { print int($2 / 1e3) }' cpu.stat)
	found=$(perf-hwclock explain --json |
		jq '[.spans[].causes[] | select(.reason == "throttled").ns] | add // 0 | . / 1e6 | floor')
	echo "counted $counted ms, and found $found"
	# The count includes the program's start. The request alone waits 70 ms in each of 12 periods.
	((found <= counted + 5 && found > 12 * 70 * 6 / 10))
}

check "perf reads the notes of waiting threads" stock_perf_reads
check "and those of a flight recorder's save" stock_perf_reads --trigger 'span:request>100ms' --window 50ms
# Debian's kernel is the same whichever tree is tested.
[ "$KVER" != 6.1 ] || check "a parent's quota on a busy CPU, on Debian's kernel" parents_quota
finish
