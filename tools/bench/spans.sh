#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What record --span costs Redis and a probed function, beside perf on the same events, run in
# turns; medians of RUNS. It needs root. PARTS chooses among redis, calls and memory.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tests/tap.sh"
# shellcheck source=tools/tests/spans.sh
. "$ROOT/tools/tests/spans.sh"
# shellcheck source=tools/bench/lib/median.sh
. "$ROOT/tools/bench/lib/median.sh"
set -e -o pipefail

: "${RUNS:=5}" "${PARTS:=redis calls memory}"

# load NAME: add the requests a second to the files NAME.CLIENTS.
load() {
	local clients

	for clients in 1 50; do
		redis-benchmark -h 127.0.0.1 -p "$port" -t get -c $clients -n $((clients > 1 ? 100000 : 20000)) --csv |
			awk -F'"' 'END { print $4 }' >>"$1.$clients"
	done
}

# load_with_ours NAME OPTION...
load_with_ours() {
	start_recorder --span "port:$port" "${@:2}" -p "$server"
	load "$1"
	stop_recorder
	grep 'lost' err || true
}

# load_with_perf NAME OPTION...: on the tracepoints of --span, with the same filters.
load_with_perf() {
	local ours="sport == $port"

	rm -f started
	in_background perf record -q --no-bpf-event -a -o peer.data \
		-e tcp:tcp_probe --filter "$ours && data_len > 0" \
		-e tcp:tcp_rcv_space_adjust --filter "$ours" \
		-e sock:inet_sock_set_state --filter "$ours" \
		-e tcp:tcp_destroy_sock --filter "$ours" \
		-e sock:sock_send_length --filter "common_pid == $server" \
		"${@:2}" -- sh -c 'touch started; exec sleep 600' 2>/dev/null
	await test -e started
	load "$1"
	kill -INT $!
	wait $! || true
	rm peer.data
}

# redis_row LABEL NAME CLIENTS: a shared host changes speed, so ratios are taken within each round.
redis_row() {
	paste {"ours-$2","perf-$2"}".$3" | awk '{ print $1 / $2 }' >ratios
	paste {"ours-$2",bare}".$3" | awk '{ print 100 * (1 - $1 / $2) }' >losses
	printf '%-40s %9.0f %9.0f %9.0f %7.2f %7.1f%%\n' "$1" "$(median "bare.$3")" \
		"$(median "ours-$2.$3")" "$(median "perf-$2.$3")" "$(median ratios)" "$(median losses)"
}

redis() {
	local run event scheduler=()

	for event in sched:sched_{switch,waking}/call-graph=fp/ sched:sched_{wakeup_new,migrate_task} \
		irq:softirq_{raise,entry,exit} irq:irq_handler_{entry,exit}; do
		scheduler+=(-e "$event")
	done
	start_redis
	for ((run = 0; run < RUNS; run++)); do
		load bare
		load_with_ours ours-alone
		load_with_perf perf-alone
		load_with_ours ours-waits --waits --trigger "span:port:$port>1s"
		load_with_perf perf-waits "${scheduler[@]}"
	done
	printf '%-40s %9s %9s %9s %7s %8s\n' "Redis, GETs a second" bare hwclock perf ratio loss
	redis_row "--span port:, 1 client" alone 1
	redis_row "--span port:, 50 clients" alone 50
	redis_row "with --waits and a trigger, 1 client" waits 1
	redis_row "with --waits and a trigger, 50 clients" waits 50
}

calls() {
	local run group=hwclock_bench_$$ work=(./probed cost 50000)

	cp "$BUILD/tests/programs/probed" .
	for ((run = 0; run < RUNS; run++)); do
		"${work[@]}" >>bare
		perf-hwclock record -q --span function:has_cold_part -- "${work[@]}" >>ours
		perf probe -q -x ./probed -a "$group:entry=has_cold_part" -a "$group:exit=has_cold_part%return"
		perf record -q --no-bpf-event -e "$group:*" -- "${work[@]}" >>perfs || true
		perf probe -q -d "$group:*"
	done
	awk -v bare="$(median bare)" -v a="$(median ours)" -v b="$(median perfs)" 'BEGIN {
		printf "%-40s %9d %9d %9d %7.2f\n", "ns for a call; perf has a return probe", bare, a, b, a / b }'
}

memory() {
	local count so_far=0

	start_redis
	start_recorder --span "port:$port" -p "$server"
	for count in 10000 100000 1000000; do
		tcp-client -q -c -n $((count - so_far)) "$port" $'PING\r\n'
		so_far=$count
		printf '%-40s %9s %9d\n' "KiB of heap after $count connections" "" "$(anonymous_kib "$recorder")"
	done
	stop_recorder
	printf '%-40s %9s %9d\n' "spans in the file" "" "$(perf-hwclock report --json | jq '.spans[0].count')"
}

if [ "$(id -u)" != 0 ]; then
	echo "needs root"
	exit
fi
for part in $PARTS; do
	mkdir "$SCRATCH/$part"
	(
		cd "$SCRATCH/$part"
		"$part"
	)
done
