#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A file holds only what was asked for, and watching does no harm.
# shellcheck disable=SC2016
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/privacy.sh
. "$ROOT/tools/tests/privacy.sh"

by_default() {
	need_root
	record_beside_bystander perf.data
	keeps_secrets perf perf.data
	each_switch_once perf perf.data
	has samples 'cpu-clock: +[0-9a-f]+ spin_on_false_frames'
}

with_dwarf() {
	need_root
	record_beside_bystander perf.data --call-graph dwarf
	has perf.data 'SECRET!'
	only_names perf perf.data
	perf-hwclock script --fields comm,name,stack >out
	has out 'followed .*sched_switch.*main;keep_secret.*nanosleep.*schedule'

	{ watched secret 100000 || true; } |
		perf-hwclock record -q --waits --call-graph dwarf -- dd bs=64k count=30 of=/dev/null
	lacks perf.data 'SECRET!'
}

every_task() {
	need_root
	record_beside_bystander perf.data -a
	lacks perf.data 'SECRET!'
	samples_of perf perf.data bystander >out
	has out 'sched_switch: .*clock_nanosleep.* keep_secret.* main'
	each_switch_once perf perf.data
}

# perf's own unwinder is the judge, on a recording with whole copies of the stack.
stacks_are_whole() {
	local mode

	need_root
	for mode in '' --call-graph=dwarf; do
		# shellcheck disable=SC2086
		perf-hwclock record -q --waits $mode -- planted sleep
		perf script --no-inline -c planted -F comm,event,ip,sym | awk -v RS= '/sched_switch/ && / nap/ {
			for (i = 4; i <= NF; i += 2) if ($(i - 1) !~ /^ffff/) { printf "%s ", $i; if ($i == "main") break }
			print "" }' | sed -E 's/[^ ]*clock_nanosleep[^ ]*/sleep/' | grep ^sleep | sort -u >"stacks$mode"
	done
	has stacks ' nap.* main $'
	identical stacks stacks--call-graph=dwarf
}

# No record comes in the last half second, but for the recording's end.
begins_and_ends() {
	local recorder

	mkfifo gate
	perf-hwclock record -q -e page-faults:u --switch-events -- sh -c 'echo >ready; read -r _ <gate' &
	recorder=$!
	until [ -e ready ]; do sleep 0.05; done
	sleep 1
	kill $recorder
	wait $recorder || true
	equal "$(perf-hwclock explain --json | jq '.spans[0].blocked_ns > 5e8')" true

	exits 0 perf-hwclock record -q -e major-faults:u -o idle.data -p $$ -- sleep 0.3
	equal "$(perf-hwclock report --json -i idle.data | jq '.last_ns - .first_ns > 3e8')" true
}

descriptors_stay_few() {
	need_root
	exits 0 perf-hwclock record -q --waits -- sh -c '
		ls /proc/$PPID/fd | wc -l
		for i in $(seq 100); do cp "$(command -v watched)" copy$i; ./copy$i secret 1 >/dev/null; done
		sleep 0.3
		ls /proc/$PPID/fd | wc -l'
	(($(tail -n 1 out) < $(head -n 1 out) + 10))
}

# as_user CAPABILITIES COMMAND...: one whose locked memory no other test uses.
as_user() {
	prlimit --memlock=65536 setpriv --reuid 65531 --regid 65531 --clear-groups \
		--inh-caps "+dac_override$1" --ambient-caps "+dac_override$1" "${@:2}"
}

# planned_bytes COMMAND...: with --waits, the kernel wakes us at an eighth of a buffer.
planned_bytes() {
	"$@" perf-hwclock record --waits --dry-run --json true | jq '.events[0].wakeup_watermark * 8'
}

locked_memory() {
	need_root
	equal "$(planned_bytes as_user ,+ipc_lock)" $((8 << 20))
	exits 0 as_user ,+ipc_lock perf-hwclock record -N --waits -o big.data true
	equal "$(planned_bytes as_user '')" $((512 << 10))
	# Being root is not enough, as in a container.
	equal "$(planned_bytes prlimit --memlock=65536 setpriv --bounding-set -ipc_lock)" $((512 << 10))
	equal "$(planned_bytes prlimit --memlock=65536 unshare -r)" $((512 << 10))
}

advice() {
	local stall='kill -STOP $PPID; watched churn 3000; kill -CONT $PPID'

	need_root
	exits 0 perf-hwclock record -e page-faults:u -c 1 -m 16 -- sh -c "$stall"
	has err 'lost .* use a larger -m'
	exits 0 as_user '' perf-hwclock record -N -o user.data -e page-faults:u -c 1 --call-graph dwarf,32768 -- sh -c "$stall"
	has err "lost .* raise 'ulimit -l'"
	# No buffer is enough for an output that is slower than the events.
	perf-hwclock record -e page-faults:u -c 1 --call-graph dwarf,32768 -m 8M -o - -- \
		sh -c 'until [ -e enough ]; do /bin/true; done' 2>err | {
		for _ in {1..120}; do head -c 1M >/dev/null && sleep 0.03; done
		touch enough
		cat >/dev/null
	}
	has err 'lost .* faster than they could be written'
	lacks err ' -m'
}

check "--waits stores no memory or registers, and only names of other tasks" by_default
check "--call-graph dwarf stores the stacks of followed tasks alone" with_dwarf
check "-a follows every task" every_task
check "stacks through the C library are those that perf unwinds" stacks_are_whole
check "a thread that is asleep at the end has that wait" begins_and_ends
check "the recorder's descriptors do not grow with what runs" descriptors_stay_few
check "CAP_IPC_LOCK decides the size of the buffers" locked_memory
check "a larger -m is advised only when it would help" advice
finish
