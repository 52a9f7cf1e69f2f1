#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recording on this machine's kernel, judged by the distribution's perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/faults.sh
. "$ROOT/tools/tests/faults.sh"

record() {
	exits 0 perf-hwclock record "$@"
}

# shellcheck disable=SC2086
faults() {
	record $FAULTS "$@" page-faults
	has err 'route (kernel|native|fitted)'
	all_faults_right perf perf.data out
	equal "$(stat -c %a perf.data)" 600
}

# shellcheck disable=SC2086
faults_in_pipe() {
	perf-hwclock record -q $FAULTS -o - page-faults 2>brackets | cat >pipe.data
	all_faults_right perf pipe.data brackets
	equal "$(faults_by_script - <pipe.data | count_inside brackets)" 200
}

# shellcheck disable=SC2086
time_namespace() {
	unshare -rT --fork --monotonic 86400 --boottime 7 \
		perf-hwclock record --route fitted $FAULTS page-faults >brackets
	all_faults_right perf perf.data brackets
}

# Some kernels give software events that fire together the same time.
proof_beside_another_tool() {
	perf record -q --no-bpf-event -B -k realtime -e page-faults:u -c 1 -o outer.data \
		perf-hwclock record -e cs:u --route fitted -o - true >/dev/null
	perf script -i outer.data -F time | awk -v now="$(date +%s)" '$1 + 0 < now - 600' >stray
	equal "$(cat stray)" ""
}

fit_is_close() {
	local left updated bound

	read -r left updated bound < <(fit-error 0.5)
	((updated <= bound)) || fail "$updated ns out, but reported $bound"
	if grep -qx tsc /sys/devices/system/clocksource/*/current_clocksource; then
		((left <= 20 && updated <= 20)) || fail "$left and $updated ns out"
	fi
}

example() {
	exits 0 "$BUILD/examples/fault-time"
	same "$(awk '$1 == "back" { print $2 }' out)" "$(awk '$1 == "time" { print $2 }' out)"
}

jit() {
	export JITDUMPDIR=$PWD
	record -e cpu-clock:u jit-twice
	exits 0 perf inject --jit -i perf.data -o jit.data
	equal "$(perf script -i jit.data -F ip,sym | grep -o 'jitted_.*' | uniq | xargs)" \
		"jitted_first jitted_second"
	# The same job fails in stock perf wherever that has no conversion.
	perf-hwclock record --route native -o /dev/null true && return
	perf record --no-bpf-event -B -k mono -e cpu-clock:u jit-twice
	exits 0 bash -c 'perf inject --jit -i perf.data -o jit.data || true'
	has err 'no timestamp conversion'
}

symbols() {
	record -g -F 2000 -e cpu-clock busy 40
	exits 0 perf script -F comm,ip,sym
	has out busy_leaf
	has out busy_caller
	has out '^worker'
	equal "$(cat err)" ""
	perf buildid-list >ids
	has ids "^$(perf buildid-list -i "$(command -v busy)") .*/busy"
	has ids '\[vdso\]'
	[ -s "$HOME/.debug/[vdso]/$(awk '/vdso/ { print $1 }' ids)/vdso" ]
}

wall_clock() {
	local before after stamp

	before=$(date +%s%N)
	record --route fitted -e page-faults:u -c 1 true
	after=$(date +%s%N)
	stamp=$(date +%s%N -d "$(perf script --ns -F tod | sed -n 1p)")
	((before < stamp && stamp < after))
}

# attach OPTION...: to a process whose thread "worker" is busy; PID and TID.
attach() {
	local pid tid

	busy 60000 &
	pid=$!
	# shellcheck disable=SC2064
	trap "kill $pid" EXIT
	until tid=$(grep -l worker /proc/"$pid"/task/*/comm); do sleep 0.01; done
	tid=$(cut -d/ -f5 <<<"$tid")
	set -- "${@/PID/$pid}"
	# The command lasts until the thread has had 30 ms more of a CPU.
	# shellcheck disable=SC2016
	record -e cpu-clock:u "${@/TID/$tid}" -- bash -c '
		used() { cut -d" " -f14 "$1"; }
		end=$(($(used "$0") + 3))
		while (($(used "$0") < end)); do sleep 0.01; done' /proc/"$pid"/stat
	perf script -F comm,tid,ip,sym >samples
	has samples "worker +$tid .* busy_leaf"
}

every_task() {
	need_root
	attach -a
}

target_ends() {
	mkfifo gate
	cat gate &
	perf-hwclock record -p $! &
	until [ -s perf.data ]; do sleep 0.01; done
	: >gate
	wait $!
	perf report --header-only >/dev/null
}

one_cpu() {
	local cpu

	need_root
	cpu=$(taskset -pc $$ | grep -oE '[0-9]+$')
	record -C "$cpu" -e cpu-clock taskset -c "$cpu" busy 20
	equal "$(perf script -F cpu | sort -u | tr -d '[] ')" "$(printf %03d "$cpu")"
	perf script -F ip,sym >samples
	has samples busy_leaf
}

kernel_and_tracepoints() {
	need_root
	record -e 'sched:sched_process_e*,sched:sched_switch' --switch-events sleep 0.01
	exits 0 perf script --show-switch-events
	has out 'sched:sched_process_exec: filename=.*sleep'
	has out 'sched:sched_switch: .*sleep'
	has out 'PERF_RECORD_SWITCH OUT'
	equal "$(cat err)" ""
	perf script -F ip,sym,dso >samples
	has samples 'schedule.* \(.*(kernel|vmlinux)'
	exits 2 perf-hwclock record -e sched:no_such true
}

fixed_period() {
	local all some

	# Each task keeps a remainder for each CPU that it has run on.
	taskset -pc "$(taskset -pc $$ | grep -oE '[0-9]+$')" $BASHPID
	record -e page-faults:u,minor-faults/period=1/u -c 10 page-faults
	perf script -F event >events
	all=$(grep -c minor-faults events) some=$(grep -c page-faults events)
	((all >= 200 && some >= all / 10 - 5 && some <= all / 10 + 5)) || fail "$some of $all"
}

wrong_options() {
	local words

	for words in '-F 0' '-F fast' '-c 1 -F 1' '-m 0' '-m 1,' '-m 99G' '-C x' '-C 3-1' \
		'-p me' '-a -p 1' '--per-thread -a' '-k sundial' '--route scenic' -S --json \
		'--route native -k mono' '--call-graph lbr' '--tsc-art-ratio 5' --nope; do
		# shellcheck disable=SC2086
		exits 2 perf-hwclock record $words true
		has err "record -h"
	done
	exits 1 perf-hwclock record -p 2147483647
	has err 'no process 2147483647'
	exits 1 perf-hwclock record -C 8000 true
	has err 'CPU 8000 is not online'
	exits 1 perf-hwclock record -k 99 true
	has err 'cannot use clock 99'
	exits 1 perf-hwclock record -o missing/file touch ran
	has err 'cannot create missing/file'
	[[ ! -e perf.data && ! -e ran ]]
}

# Set "user" to a command that records without privileges, and "dir" to where it
# and "busy" are. Under root that is "nobody", who may not reach the checkout.
become_a_user() {
	dir=$(mktemp -d /tmp/hwclock.XXXXXX)
	# shellcheck disable=SC2064
	trap "rm -rf $dir" EXIT
	cp "$(command -v perf-hwclock)" "$(command -v busy)" "$dir"
	chmod a+rx "$dir"
	user=(prlimit --memlock=0 "$dir/perf-hwclock" record -N -o -)
	[ "$(id -u)" != 0 ] ||
		user=(setpriv --reuid 65534 --regid 65534 --clear-groups "${user[@]}")
}

call_chains_of_a_user() {
	become_a_user
	"${user[@]}" -m 16 -g -e cpu-clock "$dir/busy" 20 >pipe.data
	perf script -i pipe.data -F ip,sym >samples
	has samples busy_caller
}

# refused LEVEL REGEX OPTION...: wherever perf_event_paranoid is above LEVEL.
refused() {
	(($(cat /proc/sys/kernel/perf_event_paranoid) > $1)) || return 0
	exits 1 "${user[@]}" -m 1 "${@:3}" true
	has err "$2"
}

refusals() {
	become_a_user
	refused 1 'sampling the kernel.*perf_event_paranoid=1' -e cpu-clock:k
	refused 0 'every task.*perf_event_paranoid=0' -a
	refused -1 "perf_event_mlock_kb.*ulimit -l" -m 1G
	[ "$(id -u)" != 0 ] || refused -2 "thread $$ belongs to another user" -p $$
}

options_of_perf() {
	exits 2 perf-hwclock record -gz true
	has err "only 'perf record' has -z"
	exits 2 perf-hwclock record --uid=0 true
	has err "only 'perf record' has --uid;"
	record --no-bpf-event --sample-cpu -T -e cs:u true
	has err 'cs:u will give no samples'
}

check "200 of 200 page faults are inside their brackets" faults
check "the same with -k perf_hw_clock" faults -k perf_hw_clock
check "the same on a POSIX clock" faults -k monotonic_raw -m 128K -N
check "the same through a pipe" faults_in_pipe
check "the same inside a time namespace" time_namespace
check "proving a route spoils no other tool's samples" proof_beside_another_tool
check "the fit is within 20 ns, and within what it reports" fit_is_close
check "the library's example" example
check "perf inject --jit places symbols by rdtsc stamps" jit
check "symbols, call chains, build IDs and the vdso" symbols
check "the wall-clock reference is true" wall_clock
check "-p has the names and maps of a running process" attach -p PID
check "-t" attach -t TID
check "--per-thread" attach --per-thread -p PID
check "-a" every_task
check "recording ends with the process of -p" target_ends
check "-C" one_cpu
check "tracepoints, switches and kernel symbols" kernel_and_tracepoints
check "-c samples every Nth event" fixed_period
check "wrong options record nothing" wrong_options
check "perf's other options are named as such" options_of_perf
check "an unprivileged user gets call chains" call_chains_of_a_user
check "a refusal names the setting to change" refusals
finish
