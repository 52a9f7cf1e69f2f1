#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "record --waits" costs, beside "perf sched record -g". It needs root.
# The contenders take turns, and each figure is the median of RUNS. A shared host changes speed
# from one round to the next, so a ratio is taken within each round.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"
# shellcheck source=tools/bench/lib/median.sh
. "$ROOT/tools/bench/lib/median.sh"

: "${RUNS:=7}" "${TRIPS:=100000}" "${REQUESTS:=100000}" "${PARTS:=pipe redis}"
export HOME=$dir
cd "$dir"

ours=(perf-hwclock record -q --waits -o ours.data)
flight=("${ours[@]}" --trigger signal)
theirs=(perf sched record -q -g --no-bpf-event -o theirs.data)

# Prints the microseconds of a round trip between two tasks on one CPU.
cat >trips <<-END
	#!/bin/sh
	taskset -c 0 perf bench sched pipe -l $TRIPS | awk '/usecs.op/ { print \$1 }'
END
chmod +x trips

# beside RECORDER...: run the round trips while it follows something else.
beside() {
	mkfifo started ended
	"$@" -- sh -c 'echo >started; cat ended' 2>>warnings &
	cat started >/dev/null
	./trips
	: >ended
	wait $!
	rm started ended
}

pipe() {
	for ((run = 0; run < RUNS; run++)); do
		./trips >>alone
		beside "${ours[@]}" >>bystander
		"${flight[@]}" -- ./trips >>trigger 2>>warnings
		"${ours[@]}" -- ./trips >>followed 2>>warnings
		stat -c %s ours.data >>ours.size
		"${theirs[@]}" -- ./trips >>perf 2>>warnings
		stat -c %s theirs.data >>theirs.size
		rm ./*.data*
	done
	printf '%-44s %7s %16s\n' "a round trip through a pipe" us "of what perf adds"
	for row in 'alone:alone' 'perf:perf sched record -g' 'followed:--waits' \
		'trigger:--waits with a trigger' 'bystander:--waits, in tasks that are not followed'; do
		paste "${row%%:*}" alone perf | awk '{ print ($1 - $2) / ($3 - $2) }' >shares
		printf '  %-42s %7.2f %16.2f\n' "${row#*:}" "$(median "${row%%:*}")" "$(median shares)"
	done
	awk -v ours="$(median ours.size)" -v perf="$(median theirs.size)" -v trips="$TRIPS" 'BEGIN {
		printf "  bytes a round trip: %d, perf %d, ratio %.2f\n", ours / trips, perf / trips, ours / perf }'
}

# load CLIENTS [RECORDER...]: print the requests a second.
load() {
	local recorder

	if (($# > 1)); then
		mkfifo started ended
		"${@:2}" -- sh -c 'echo >started; cat ended' 2>>warnings &
		recorder=$!
		cat started >/dev/null
	fi
	taskset -c 1 redis-benchmark -h 127.0.0.1 -p "$port" -c "$1" -n $((REQUESTS * ($1 > 1 ? 3 : 1))) \
		-t get --csv | awk -F'"' '/GET/ { print $4 }'
	if (($# > 1)); then
		: >ended
		wait "$recorder"
		rm started ended ./*.data*
	fi
}

redis() {
	local clients name

	port=$(tcp-server -n)
	# redis-tools has the server under another name.
	ln -s "$(command -v redis-check-rdb)" redis-server
	taskset -c 0 ./redis-server --bind 127.0.0.1 --port "$port" --save '' >redis.log &
	server=$!
	trap 'kill $server; rm -rf "$dir"' EXIT
	until grep -q Ready redis.log; do kill -0 $server && sleep 0.1 || exit; done

	printf '%-30s %9s %9s %9s %9s\n' "Redis, share of requests lost" "alone, /s" --waits +trigger perf
	for clients in 1 50; do
		for ((run = 0; run < RUNS; run++)); do
			load "$clients" >>"alone.$clients"
			load "$clients" "${ours[@]}" -p $server >>"ours.$clients"
			load "$clients" "${flight[@]}" -p $server >>"flight.$clients"
			load "$clients" "${theirs[@]}" >>"theirs.$clients"
		done
		printf '  %-28s %9.0f' "$clients client(s)" "$(median "alone.$clients")"
		for name in ours flight theirs; do
			paste {"$name",alone}".$clients" | awk '{ print 100 * (1 - $1 / $2) }' >losses
			printf ' %8.1f%%' "$(median losses)"
		done
		echo
	done
}

for part in $PARTS; do
	case $part in
	pipe) pipe ;;
	redis) redis ;;
	esac
done
echo "runs that lost records: ours $(grep -c 'hwclock.* lost' warnings || true)," \
	"perf's $(grep -c '^Processed .* lost' warnings || true)"
