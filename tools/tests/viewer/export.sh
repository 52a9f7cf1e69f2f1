#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the real Perfetto UI makes of exported traces.
USER_HOME=$HOME
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/timeline.sh
. "$ROOT/tools/tests/timeline.sh"
# shellcheck source=tools/tests/viewer/browser.sh
. "$ROOT/tools/tests/viewer/browser.sh"

trap 'stop_browser; rm -rf "$SCRATCH"' EXIT
serve_ui
start_browser

# Export and open, with no import error and no slice left open.
view() {
	perf-hwclock export -o trace "$@"
	open_trace trace
	query "select name, value from stats where value > 0 and severity != 'info'" | silent
	equal "$(query 'select count(*) from slice where dur < 0')" 0
}

# on TRACK_PATTERN COLUMNS
on() {
	query "select $2 from slice s join track t on s.track_id = t.id
		where t.name glob '$1' order by ts"
}

tangled_spans() {
	small_recording ticks
	tangled_marks >m.csv
	view --marks m.csv
	equal "$(query "select name, ts, dur, depth from slice where track_id in
		(select t.id from thread_track t join thread using (utid)
		 join process using (upid) where tid = 101 and pid = 100 and
		 thread.name = 't101' and t.name is null) order by ts, depth" | xargs)" \
		'outer|6000|7000|0 first|6000|1000|1 second|7000|6000|1 instant|7500|0|2 empty|8000|0|2'
	equal "$(on 't101 101 marks 2' 's.name, ts, dur')" 'crossing|9000|5000'
	equal "$(query "select state, ts, dur from thread_state join thread using (utid)
		where tid = 101 and dur > 0 order by ts" | xargs)" \
		'Running|5000|3000 S|8000|2000 Running|10000|1000 R|11000|500 Running|11500|3500'
	equal "$(query "select count(*) from track where name glob '* state'")" 0
	equal "$(on 'CPU 0 running' "s.name, ts, dur, extract_arg(arg_set_id, 'debug.tid')")" \
		't101|5000|3000|101'
}

perfettos_tables() {
	local samples

	samples=$(perf script -F event -G --tid "$(query "select group_concat(tid) from thread
		where name glob 'worker-*'")" | grep -c cpu-clock)
	equal "$(query "select count(*) from perf_sample join thread using (utid)
		where name glob 'worker-*'")" "$samples"
	equal "$(query "select count(*) > 10 from perf_sample s
		join stack_profile_callsite c on s.callsite_id = c.id
		join stack_profile_callsite p on c.parent_id = p.id
		join stack_profile_frame f on p.frame_id = f.id where f.name = 'rebuild_index'")" 1
	equal "$(query "select distinct state from thread_state join thread using (utid)
		where name = 'worker-1' and state in ('R', 'Running', 'S') order by 1" | xargs)" 'R Running S'
	equal "$(query "select count(*) > 0 from thread_state s join thread t using (utid)
		join thread waker on s.waker_utid = waker.utid
		where t.name = 'worker-1' and waker.name = 'worker-0'")" 1
	equal "$(query "select count(*) > 60 from sched join thread using (utid) where name = 'worker-0'")" 1
	equal "$(query "select count(*) > 0 from counter join counter_track t on track_id = t.id
		where name glob '*cpu-clock*'")" 1
	equal "$(query "select count(*) > 0 from args where key = 'debug.prev_comm'")" 1
	equal "$(query "select count(*) > 0 from clock_snapshot where clock_name = 'MONOTONIC_RAW'")" 1
}

one_request_across_threads() {
	perf-hwclock record share-marks threads 3
	view
	equal "$(query 'select count(*) from flow')" 4
}

# The VM gives the trace, and the program's source its stacks.
flame_chart() {
	vm "cd /tmp; perf-hwclock record -N -m,16M -e intel_pt/cyc/u -o - stacks >'$PWD/perf.data'"
	view
	equal "$(query "select group_concat(name, ';') from (select name from ancestor_slice(
		(select id from slice where name = 'at_cleanup')) order by depth desc limit 3)")" 'passes_on;catcher;main'
	equal "$(query "select count(*) from slice where name = 'timed'")" 20
	mkdir -p "$BUILD/viewer"
	perf-hwclock export -o trace --tid "$(query "select tid from thread where is_main_thread and name = 'stacks'")"
	open_trace trace "hideSidebar=true&$(query "select 'visStart=' || ts || '&visEnd=' || (ts + dur)
		from slice where name = 'catcher'")"
	screenshot "$BUILD/viewer/calls.png" calls
}

real_program() {
	perf-hwclock record --waits -F 10000 -- "$BUILD/examples/requests"
	view --comm worker-0,worker-1
	equal "$(query "select thread.name, count(*) from slice s
		join thread_track t on s.track_id = t.id join thread using (utid)
		where s.name = 'request' group by 1" | xargs)" 'worker-0|60 worker-1|60'
	same "$(query "select ts from slice where
		extract_arg(arg_set_id, 'debug.tsc') order by ts")" \
		"$(csv_times mark)"
	perfettos_tables
}

# The slowest request's path fills it, and is mostly the worker's running time.
critical_path() {
	local slowest="select ts, dur, utid from slice s join thread_track t on s.track_id = t.id
		where s.name = 'request' order by dur desc limit 1"

	perf-hwclock record --waits -- "$BUILD/examples/pool"
	view --comm client-1,client-2,worker
	equal "$(query "select abs(sum(p.dur) - r.dur) < 100,
		sum(iif(p.name = 'worker running', p.dur, 0)) > 30e6
		from ($slowest) r join thread using (utid), slice p join track t on p.track_id = t.id
		where t.name glob '* ' || tid || ' critical path' and p.ts >= r.ts and p.ts < r.ts + r.dur")" '1|1'

	mkdir -p "$BUILD/viewer"
	open_trace trace "hideSidebar=true&$(query "select 'visStart=' || (ts - 5000000) ||
		'&visEnd=' || (ts + dur + 4000000) from ($slowest)")"
	screenshot "$BUILD/viewer/timeline.png" 'client,worker'
}

never_ran() {
	local pid

	held-back hang &
	pid=$!
	sleep 1
	perf-hwclock record --waits -p $pid -- sleep 0.3
	kill $pid
	view --comm audit
	equal "$(on 'audit * state' 's.name, dur > 250e6')" 'blocked|1'
}

# on_clock NAME [OPTION...]: states keep their times, and the wall clock's are true.
on_clock() {
	local before after

	before=$(date +%s%N)
	perf record -q -o perf.data --switch-events --sample-cpu -e cpu-clock "${@:2}" -- planted sleep 1
	after=$(date +%s%N)
	view
	same "$(query "select min(ts) from sched join thread using (utid) where name = 'planted'")" \
		"$(on 'CPU * running' ts | head -n 1)"
	equal "$(query "select ifnull(group_concat(clock_name), 'none') from clock_snapshot
		where clock_name in ('BOOTTIME', 'MONOTONIC', 'MONOTONIC_RAW')")" "$1"
	[ $# = 1 ] ||
		equal "$(query "select to_realtime(min(ts)) between $before and $after from sched")" 1
}

intel_pt() {
	need_corpus
	view -i "$PT_RECORDING"
	same "$(on '* samples' ts)" "$(perf_times "$PT_RECORDING")"
	# A context switch starts a slice too.
	subset <(csv_times pge -i "$PT_RECORDING") <(on '* PT traced' ts)
	equal "$(query "select name from counter join counter_track t on track_id = t.id
		where value in (313567, 2397732) order by value")" \
		$'CPU 0 PT cycles\nCPU 3 PT cycles'
}

pt_faults() {
	troubled_trace
	view
	equal "$(on 'CPU 0 PT faults' 's.name, ts')" $'overflow|6500\nlost data|12000'
	equal "$(on '* PT ptwrite' "extract_arg(arg_set_id, 'debug.payload')")" $((0xabc))
}

ptwrites() {
	local file=$CORPUS/memgaze/ubench-500k_O3.data

	need_corpus
	view -i "$file"
	equal "$(on '* PT ptwrite' 'count(*)')" 85859
	view -i "$file" --max-size 1
	equal "$(on '* PT ptwrite' \
		"sum(ifnull(extract_arg(arg_set_id, 'debug.count'), 1)), count(*) < 85859")" \
		'85859|1'
}

tracepoints() {
	local file=$CORPUS/linuxtracepoints/perf.data

	need_corpus
	view -i "$file"
	equal "$(on '* tracepoints' 'count(*)')" 539
	same "$(on '* tracepoints' ts)" "$(csv_times sample -i "$file")"
}

check "spans nest on their thread, in nanoseconds" tangled_spans
check "a real program's marks, stacks, states and wakers" real_program
check "a slow request's critical path" critical_path
check "a thread that never ran" never_ran
check "perf's own clock is not taken for another" on_clock none
check "nor is CLOCK_MONOTONIC" on_clock MONOTONIC -k monotonic
check "nor a clock that the viewer does not know" on_clock none -k tai
check "spans with one ID are joined by arrows" one_request_across_threads
check "calls as a flame chart" flame_chart
check "a real PT trace" intel_pt
check "an overflow, lost data and a payload" pt_faults
check "85,859 PTWRITEs, singly and merged" ptwrites
check "tracepoints" tracepoints
finish
