#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# However a recording ends, nothing is lost in silence.
# shellcheck disable=SC2016,SC2086
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/faults.sh
. "$ROOT/tools/tests/faults.sh"

# ends STATUS SCRIPT: the workload runs SCRIPT after its faults.
ends() {
	exits "$1" perf-hwclock record $FAULTS -- sh -c "page-faults; $2"
	all_faults_right perf perf.data out
}

# As a terminal does, to the whole process group. The command gets to clear up.
ctrl_c() {
	exits 7 setsid -w env --default-signal=INT perf-hwclock record $FAULTS -- \
		sh -c 'trap "sleep 0.05; exit 7" INT; page-faults; kill -INT 0; sleep 60'
	all_faults_right perf perf.data out
}

killed() {
	local recorder

	mkfifo gate
	perf-hwclock record $FAULTS -- sh -c 'page-faults >brackets; cat gate' &
	recorder=$!
	exec 3>gate
	until [ "$(faults_by_script perf.data 2>/dev/null | count_inside brackets)" = 200 ]; do
		((++tries < 600)) || fail "the faults never reached the file"
		sleep 0.05
	done
	kill -9 $recorder
	exec 3>&-
	wait $recorder || true
	equal "$(faults_by_script perf.data 2>err | count_inside brackets)" 200
	has err warning
	exits 0 perf-hwclock script
	has out 'page-faults:u'
}

# On one CPU, so that the first faults are also the first to be written.
full_disk() {
	taskset -pc "$(taskset -pc $$ | grep -oE '[0-9]+$')" $BASHPID
	mkdir disk
	exits 1 unshare -rm sh -c 'mount -t tmpfs -o size=128k none disk
		perf-hwclock record -o disk/perf.data '"$FAULTS"' -- \
			sh -c "while page-faults && [ \$(stat -c %s disk/perf.data) -lt 131072 ]; do :; done
				sleep 0.3; touch finished"
		status=$?; cp disk/perf.data .; exit $status'
	has err 'No space left on device.*can read what was written'
	[ -e finished ]
	head -n 200 out >brackets
	equal "$(stat -c %s perf.data)" 131072
	equal "$(faults_by_script perf.data | count_inside brackets)" 200
}

# The recorder is perf's child, and holds the FIFO open for as long as it lives.
perf_is_killed() {
	mkfifo alive
	perf hwclock record $FAULTS -- sh -c \
		'page-faults >out; kill $(cut -d" " -f4 /proc/$PPID/stat); exec sleep 60' >alive &
	timeout 50 cat alive
	all_faults_right perf perf.data out
}

closed_pipe() {
	{ perf-hwclock record -e cpu-clock:u -o - -- \
		sh -c 'until grep -q "runs on" err; do busy 50; done' 2>err || echo $? >status; } |
		head -c 20000 >/dev/null
	equal "$(cat status)" 1
	has err 'Broken pipe'
}

old_file() {
	echo first >perf.data
	echo older >perf.data.old
	exits 1 perf-hwclock record no-such-command
	has err "cannot run 'no-such-command': command not found"
	exits 1 perf-hwclock record /etc/passwd
	exits 1 perf-hwclock record -e software/config=9999/ true
	equal "$(cat perf.data perf.data.old | xargs)" "first older"

	printf '#!/no/such/shell\n' >script
	chmod +x script
	exits 1 perf-hwclock record -e cs:u ./script
	equal "$(cat perf.data)" first

	exits 0 perf-hwclock record -e cs:u true
	equal "$(cat perf.data.old)" first
	: >empty
	chmod 666 empty
	exits 0 perf-hwclock record -e cs:u -o empty true
	equal "$(stat -c %a empty)" 600
}

# The recorder is stopped while the buffer overflows, and nothing follows.
lost_records() {
	local lost

	exits 0 perf-hwclock record $FAULTS -m 1 -- sh -c \
		'kill -STOP $PPID; page-faults; kill -CONT $PPID'
	lost=$(sed -n 's/.*warning: lost \([0-9]*\) records.*-m.*/\1/p' err)
	((lost + $(faults_by_perf perf perf.data | count_inside out) >= 200 && lost > 0))
	equal "$(perf report -D 2>/dev/null |
		awk -F: '/PERF_RECORD_LOST/ { n += $NF } END { print n }')" "$lost"
}

# The kernel makes a CPU's topology directory early on its way up. Here that way takes a
# second, in a copy of the CPU's directory.
slow_hotplug() {
	need_root
	mkdir -p cpu/{topology,hotplug}
	echo 200 >cpu/hotplug/state
	exits 0 unshare -m sh -c 'mount --bind cpu /sys/devices/system/cpu/cpu0 && exec "$@"' - \
		perf-hwclock record -a -e cpu-clock -F 100 -- sh -c \
		'mv cpu/topology old; sleep 0.5; echo 60 >new; mv new cpu/hotplug/state
		mkdir cpu/topology; sleep 1; echo 200 >cpu/hotplug/state; sleep 0.5'
	equal "$(perf-hwclock report --json | jq '.unrecorded_ns > 1e9')" true
}

check "the command's exit status is passed on" ends 42 'exit 42'
check "a crashing command leaves a complete file" ends 139 'ulimit -c 0; kill -SEGV $$'
check "SIGTERM leaves a complete file" ends 143 'kill $PPID; exec sleep 60'
check "Ctrl-C leaves a complete file" ctrl_c
check "a signal that ends 'perf' ends the recording" perf_is_killed
check "after kill -9, what was written is readable" killed
check "after a full disk, what was written is readable, and the command runs on" full_disk
check "a closed pipe ends the recording, and not the command" closed_pipe
check "the old file is kept, and moved only once recording starts" old_file
check "lost records are counted, aloud and in the file" lost_records
check "a CPU's events are opened again only when it is all the way up" slow_hotplug
finish
