#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The critical path in real programs, to a cause that the test planted in another task.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# On a busy machine a function also waits for its CPU, so these count all of its states.
# Its time is by samples, and what a hypervisor steals has no function, so half must do.
# shellcheck disable=SC2016
defs='def in($name): map(select(.stack // [] | index($name)));
	def ms: map(.ns) | add // 0 | . / 1e6;
	def adds_up: (.path | map(.ns) | add) == .duration_ns;
	def root: .path | in("root_cause") | map(select(.state == "running"))[0];'

record() {
	need_root
	nice -n -20 perf-hwclock record -q --waits "$@"
	exits 0 perf-hwclock explain --json
}

# says JQ EXPECTED
says() {
	equal "$(jq -r "$defs [$1] | map(tostring) | join(\" \")" out)" "$2"
}

six_hops() {
	record -- hand-offs six-hops
	says '.spans[0] | adds_up, (.path | in("root_cause") | ms > 50), root.comm' 'true true grandchild'
	says '.spans[0] | root.via[] | "\(.comm):\(.function):\(.reason)"' "$(xargs <<-END
		server:on_child:child relay:on_socket:network reader:on_pipe:pipe
		signaller:on_futex:futex holder:on_condition:condition hand-offs:on_lock:lock
	END
	)"
	exits 0 perf-hwclock explain
	has out ' running in .* > root_cause, by samples'
	has out 'awaited by server \([0-9]+\), blocked \(child\) in .*on_child'
}

earlier_work_is_left_out() {
	record -- hand-offs busy-worker
	says '.spans[0] | adds_up, root.comm, (.path | in("earlier_job") | ms)' 'true worker 0'
}

polling() {
	record -- hand-offs polling
	says '.spans[0] | (.path | in("root_cause") | ms > 50), root.via[0].function,
		(.causes | any(.function == "poll_flag" and .by_comm == "timer")),
		(.path | any(.by_comm == "timer"))' 'true poll_flag true false'
}

queued_behind_another() {
	record -- "$BUILD/examples/pool"
	exits 0 perf-hwclock explain --json --name request --top 100
	says '[.spans[] | select(.id % 40 > 0).path | in("build_report")[]] |
		length > 0, all(.span == "serve" and .id % 40 == 0)' 'true true'
	exits 0 perf-hwclock explain --json --name request --top 4
	says '.comparisons[0].path | in("build_report") | length > 0, all(.comm == "worker")' 'true true'
}

totals() {
	local whole

	record -- "$BUILD/examples/pool"
	exits 0 perf-hwclock explain --json --name request --top 100
	says '(.totals | ms) == (.spans | map(.path[]) | ms), .total_ns == (.spans | map(.duration_ns) | add)' 'true true'
	whole=$(jq -c '[.selected, .total_ns, .totals]' out)
	exits 0 perf-hwclock explain --json --name request --top 1
	same "$(jq -c '[.selected, .total_ns, .totals]' out)" "$whole"
	perf-hwclock explain --folded --name request >folded
	same "$(awk '{ sum += $NF } END { printf "%.0f", sum }' folded)" "$(jq .total_ns out)"
	has folded ';worker;build_report;\[running\] [0-9]{8,}$'
	sed 's/ [0-9]*$//' folded | sort | uniq -d | silent
}

requests() {
	record -- hand-offs pipeline
	exits 0 perf-hwclock explain --json --id 5
	says '(.spans | length), (.requests[] | .id, adds_up, .between_spans_ns > 0.9 * .duration_ns)' '2 5 true true'
	says '.requests[0] | root | .comm, .span, .id' 'stage-2 reply 4'
	exits 0 perf-hwclock explain --json --requests
	says '(.spans | length), .selected, (.requests[:2] | map(.id) | sort[])' '0 5 4 5'
	exits 0 perf-hwclock explain --id 5
	has out 'between its spans'
	has out 'during reply with ID 4'
}

not_followed() {
	need_root
	mkfifo questions answers
	hand-offs answer <questions >answers &
	nice -n -20 perf-hwclock record -q --waits -- sh -c 'exec hand-offs ask >questions <answers'
	wait $!
	exits 0 perf-hwclock explain --json
	says '.spans[0].path | map(select(.comm == "outsider")) |
		(map(select(.state == "running")) | ms > 90), any(.followed or .function)' 'true false'
	exits 0 perf-hwclock explain --all
	has out "was not followed.* -a, or add [0-9]+ to -p"
	exits 0 perf-hwclock explain --json --threads
	says '.spans[].comm' hand-offs
	exits 0 perf-hwclock explain --json --threads --comm outsider
	says '.spans[].comm' outsider
}

callers_are_apart() {
	record -- hand-offs callers 20000 10000
	says '.spans[0].causes | map(select(.state == "blocked") | .stack[-2]) | sort[]' 'from_cache from_database'
}

baseline() {
	record -- hand-offs callers 40000 1000
	mv perf.data before.data
	record -- hand-offs callers 1000 60000
	exits 0 perf-hwclock explain --json --baseline before.data
	says '.comparisons[0].path | map(select(.state == "blocked")) | (first, last) |
		.stack[-2], ((.ns - .typical_ns) / 2e7 | round)' 'from_database 3 from_cache -2'
	exits 0 perf-hwclock explain --baseline before.data
	has out '^request: a typical one took .* in before.data'
	has out '^ +-[0-9.]+ ms  blocked \(sleep\) in .*from_cache > query'
	exits 1 perf-hwclock explain --baseline absent.data
	exits 2 perf-hwclock explain --baseline before.data --threads
}

open_span() {
	need_root
	perf-hwclock record -q --waits -- hand-offs hang 2>/dev/null || true
	exits 0 perf-hwclock explain --json
	says '.spans[0] | .open, .duration_ns > 2e8, adds_up,
		(.causes | map(select(.state == "blocked"))[0] | .reason, .function)' 'true true true lock on_lock'
	exits 0 perf-hwclock explain
	has out 'still open after'
	exits 0 perf-hwclock report --json
	says '(.spans[0] | .count, .open, .median_ns), .slowest_spans[0].open' '0 1 null true'
}

reasons() {
	local wait

	record -- hand-offs waits
	for wait in eventfd:pipe semop:lock signal:signal stop:stopped 'flock:file lock' timerfd:sleep; do
		jq -e "$defs .spans[0].causes | in(\"on_${wait%:*}\") | any(.reason == \"${wait#*:}\")" out >/dev/null ||
			fail "no $wait"
	done
	# Only posix_spawn() waits for a child here. The C library has no unwind rules at that place.
	says '.spans[0].causes | any(.reason == "child")' true
}

# The samples of these events do not measure the time in user code.
other_events() {
	local event

	for event in page-faults cpu-clock:k; do
		record -e $event -- hand-offs busy-worker
		says '.spans[0].path | map(select(.state == "running" and .reason == null)) | ms > 60' true
	done
}

# With the slower timer there is seldom any sample at all.
only_user_samples() {
	local period

	for period in 1000000 10000000; do
		record -e cpu-clock:u -c $period -- dd if=/dev/urandom of=/dev/null bs=4M count=32 status=none
		says '.spans[0] | (.causes | map(select(.reason == "unseen kernel")) | ms) > .running_ns / 2e6' true
	done
}

# The shell computes twice, and only the second time has samples.
# shellcheck disable=SC2016
delayed_samples() {
	local event loop='i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done'

	need_root
	for event in cpu-clock:u cpu-clock; do
		nice -n -20 perf-hwclock record -q --switch-events -e $event -D 1000 -- sh -c "$loop; sleep 1; $loop"
		exits 0 perf-hwclock explain --json --threads --comm sh
		says '.spans[0] | (.running_ns / 5e6) as $fifth | .causes | map(select(.state == "running")) |
			(map(select(.reason == null)), map(select(.reason == "computing"))) | ms > $fifth' 'true true'
	done
}

not_inherited() {
	record -i -e cpu-clock:u -- sh -c 'busy 100; :'
	exits 0 perf-hwclock explain --json --threads --comm worker
	says '.spans[0].path | map(select(.comm == "worker" and .state == "running")) |
		ms > 50, any(.followed or .reason == "unseen kernel")' 'true false'
}

check "six hops, through four processes" six_hops
check "what a waker did before the span is left out" earlier_work_is_left_out
check "timed waits that poll are one wait" polling
check "a request that is queued behind another" queued_behind_another
check "totals and folded stacks are of all spans" totals
check "a request that passes from thread to thread" requests
check "a path into a task that was not followed" not_followed
check "two callers of one function stay apart" callers_are_apart
check "a baseline" baseline
check "a span that never ended" open_span
check "each kind of wait has its reason" reasons
check "samples that are not of time name no function" other_events
check "time in the kernel is not given to user functions" only_user_samples
check "time before the first sample is given to nothing" delayed_samples
check "nor is that of a child that inherits no events" not_inherited
finish
