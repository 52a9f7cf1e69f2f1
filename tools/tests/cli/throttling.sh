#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Time that a CPU quota took, judged by the cgroup's own cpu.stat.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

V1=$(findmnt -nft cgroup -O cpu -o TARGET)
MOUNT=${V1:-$(findmnt -nft cgroup2 -o TARGET)}
MOST_WEIGHT=$([ -n "$V1" ] && echo 262144 || echo 10000)
spinners=()
BASE=$MOUNT/perf-hwclock-test-$$
SPIN=(timeout 20 sh -c 'while :; do :; done')

clean_up() {
	local dir

	for dir in $(find "$BASE"-* -type d | sort -r); do
		xargs -r kill -9 <"$dir/cgroup.procs" 2>/dev/null || :
		for _ in $(seq 200); do
			rmdir "$dir" 2>/dev/null && break
			sleep 0.05
		done
	done
}

begin() {
	need_root
	[ -n "$V1" ] || grep -qw cpu "$MOUNT/cgroup.subtree_control" || skip "no CPU controller"
	[ -w "$MOUNT" ] || skip "cannot make a cgroup"
	trap clean_up EXIT
}

# set_file CGROUP FILE_IN_V1 FILE_IN_V2 VALUE
set_file() {
	if [ -n "$V1" ]; then echo "$4" >"$BASE-$1/$2"; else echo "$4" >"$BASE-$1/$3"; fi
}

# cgroup NAME [MILLISECONDS_IN_100]
cgroup() {
	mkdir "$BASE-$1"
	[ $# = 1 ] || set_file "$1" cpu.cfs_quota_us cpu.max "${2}000"
	# With this weight, a small quota gets used up on a busy machine too.
	((${2:-100} >= 100)) || set_file "$1" cpu.shares cpu.weight "$MOST_WEIGHT"
}

# The start of a command line that goes on with a cgroup's directory and a command.
# shellcheck disable=SC2016
IN=(sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"')

counted_ms() {
	awk '/^throttled_time/ { print int($2 / 1e6) } /^throttled_usec/ { print int($2 / 1e3) }' "$BASE-$1/cpu.stat"
}

# ms CONDITION: the time of all spans in causes that meet it.
ms() {
	perf-hwclock explain --json --top 100 -i "${DATA:-perf.data}" 2>/dev/null |
		jq "[.spans[].causes[] | select($1).ns] | add // 0 | . / 1e6 | floor"
}

# agrees CGROUP
agrees() {
	local counted found maybe

	counted=$(counted_ms "$1")
	found=$(ms '.reason == "throttled"')
	maybe=$(ms '.state == "runnable" and .reason == null')
	echo "counted $counted ms, found $found, and perhaps $maybe"
	((counted > 100 && found <= counted + 5 && found > counted * 6 / 10))
	equal "$(ms '.reason == "throttled" and .by_comm != null')" 0
}

# spin CPU CGROUP: until the recording has been made.
spin() {
	taskset -c "$1" "${IN[@]}" "$BASE-$2" "${SPIN[@]}" &
	spinners+=($!)
}

hog() {
	cgroup hog
	spin 0 hog
}

# [PREFIX=...] record ARGUMENT...
record() {
	# shellcheck disable=SC2086
	nice -n -20 ${PREFIX:-} perf-hwclock record -q --waits "$@"
	((${#spinners[@]} == 0)) || kill "${spinners[@]}"
}

# moves [PREFIX...]: the command moves under a quota, and shares its CPU.
moves() {
	begin
	cgroup app 10
	hog
	PREFIX=$* record -- taskset -c 0 "${IN[@]}" "$BASE-app" held-back burn 1 60
	agrees app
	(($(ms '.by_comm == "sh"') < $(counted_ms app) / 2))
	perf script >/dev/null 2>err
	silent <err
	perf-hwclock convert --to ticks -o ticks.data
	DATA=ticks.data agrees app
}

parent() {
	begin
	cgroup pod 10
	cgroup pod/app
	record -- "${IN[@]}" "$BASE-pod/app" held-back burn 1 60
	agrees pod
}

several_cpus() {
	begin
	cgroup app 10
	hog
	record -- taskset -c 0,1 "${IN[@]}" "$BASE-app" held-back burn 2 40
	agrees app
}

# The recorder is throttled too, and sees only its own part of the hierarchy.
container() {
	local mount=(-t cgroup2)

	begin
	cgroup app 20
	[ -z "$V1" ] || mount=(-t cgroup -o "$(basename "$V1")")
	taskset -c 0 "${IN[@]}" "$BASE-app" unshare -Cpfm --mount-proc sh -ec "umount -R /sys/fs/cgroup
		mount ${mount[*]} none /sys/fs/cgroup
		perf-hwclock record -q --waits -- held-back burn 1 100"
	(($(ms '.reason == "throttled"') > 240 && $(ms '.reason == "throttled"') < $(counted_ms app)))
}

# A quota that is never reached, beside one that is.
not_ours() {
	begin
	cgroup app 200
	cgroup other 10
	hog
	spin 0 other
	record -- taskset -c 0 "${IN[@]}" "$BASE-other" \
		sh -c 'sleep 20 & "$@"; kill $!' - "${IN[@]}" "$BASE-app" held-back burn 1 100
	(($(counted_ms other) > 100 && $(ms '.reason == "preempted"') > 20))
	equal "$(ms '.reason == "throttled"')" 0
}

moves_out() {
	begin
	cgroup app 10
	cgroup free
	hog
	spin 1 app
	record -- "${IN[@]}" "$BASE-app" \
		sh -c 'sleep 0.3; exec "$@"' - taskset -c 0 "${IN[@]}" "$BASE-free" held-back burn 1 100
	(($(counted_ms app) > 100 && $(ms '.reason == "preempted"') > 20))
	equal "$(ms '.reason == "throttled"')" 0
}

in_flight() {
	begin
	cgroup app 10
	hog
	record --trigger 'span:request>100ms' --window 50ms -- \
		taskset -c 0 "${IN[@]}" "$BASE-app" sh -c 'sleep 0.5; held-back burn 1 60' 2>/dev/null
	agrees app
}

# To search so many takes longer than the recorder may spend in several seconds.
make_many() {
	cgroup many
	trap 'rmdir "$BASE-many"/*/; clean_up' EXIT
	mkdir "$BASE-many"/{1..3000}
}

many_cgroups() {
	begin
	cgroup app 10
	hog
	make_many
	record -- sh -c 'sleep 0.5; exec "$@"' - taskset -c 0 "${IN[@]}" "$BASE-app" held-back burn 1 200
	agrees app
}

# set_late [PREPARATION SECONDS]: the command gets its quota without a move, and ends half a second later.
set_late() {
	local file=cpu.max

	begin
	cgroup app
	set_file app cpu.shares cpu.weight "$MOST_WEIGHT"
	hog
	"${1:-true}"
	[ -z "$V1" ] || file=cpu.cfs_quota_us
	# shellcheck disable=SC2016
	record -- taskset -c 0 "${IN[@]}" "$BASE-app" \
		sh -c 'sleep "$1"; echo 10000 >"$0" && exec held-back burn 1 50' \
		"$BASE-app/$file" "${2:-0.1}"
	echo "counted $(counted_ms app) ms; found $(ms '.reason == "throttled"')," \
		"and blamed others for $(ms '.reason == "preempted"')"
	(($(counted_ms app) > 200 && $(ms '.reason == "preempted"') < $(counted_ms app) / 4))
	(($# || $(ms '.reason == "throttled"') > 60))
}

check "a quota on a busy CPU" moves
check "the same in a PID namespace" moves unshare -pfm --mount-proc
check "a parent's quota" parent
check "threads on several CPUs" several_cpus
check "a recorder inside the container" container
check "another cgroup's throttling is not ours" not_ours
check "nor is that of a cgroup which we have left" moves_out
check "a flight recorder's save" in_flight
check "a move among thousands of cgroups" many_cgroups
check "a quota that is set shortly before the end" set_late
check "if the search for it is too slow, nobody is blamed" set_late make_many 0.7
finish
