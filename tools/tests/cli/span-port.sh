#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --span port:, on a server of the tests' own.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/spans.sh
. "$ROOT/tools/tests/spans.sh"

# every_kind TARGET SERVER-OPTION...: kept-alive and new connections, and last words.
every_kind() {
	local family=()

	need_root
	[[ $* != *-6* ]] || family=(-6)
	start_server "${@:2}"
	if [ "$1" = -p ]; then
		start_recorder --span "port:$port" -p "$server"
	else
		start_recorder --span "port:$port" -a -F 10 --no-buildid
	fi
	{
		tcp-client "${family[@]}" -n 30 "$port" $'2\n'
		tcp-client "${family[@]}" -n 30 -c -l $'q\n' "$port" $'2\n'
		# A request in two pieces, and a client that thinks between requests.
		tcp-client "${family[@]}" -n 3 -t 20 "$port" 00 $'2\n'
	} >stamps
	stop_recorder
	lacks err "warning.*(span|port)"
	# On a busy machine, last words can wait long enough to be an open span.
	same "$(true_spans "port:$port" stamps)" "$(wc -l <stamps)"
	span_ms "port:$port" | awk '$1 < 2' | silent
	equal "$(perf-hwclock script --csv --kind mark --fields name,comm | sed -n "s/^port:$port,//p" | sort -u)" tcp-server
	# Those in two pieces start with the first.
	span_ms "port:$port" | tail -n 3 | awk '$1 < 20' | silent
}

# The client sends its next request as soon as it can, on the server's CPU and on another.
back_to_back() {
	need_root
	start_server
	start_recorder --span "quick=port:$port" -p "$server" -m 16M
	tcp-client -n 3000 "$port" $'\n' >stamps
	taskset -apc 0 "$server"
	taskset -c 0 tcp-client -n 3000 "$port" $'0\n' >>stamps
	stop_recorder
	all_spans quick stamps
}

# The answers are lost at first, so the client repeats requests that have been served.
duplicates() {
	need_root
	start_server
	start_recorder --span "port:$port" -p "$server"
	tcp-client -n 2 -d 300 "$port" $'0\n' >stamps
	stop_recorder
	all_spans "port:$port" stamps
}

with_a_command() {
	local own

	need_root
	start_server
	own=$(tcp-server -n)
	# The first server is not recorded, and the clients' ends of connections do not count.
	exits 0 perf-hwclock record --span "port:$own" --span "port:$port" -- bash -ec "
		tcp-server -p $own >ready &
		for _ in {1..600}; do [ -s ready ] || sleep 0.05; done
		tcp-client -n 5 $own $'1\n' >stamps
		tcp-client -q -n 5 $port $'1\n'
		kill \$!"
	all_spans "port:$own" stamps
	list_spans "port:$port" | silent
	has err "port $port is served by process $server, which was not recorded"
}

# Another server has the same port outside.
in_a_container() {
	local inside

	need_root
	start_server
	in_container "ip link set lo up; exec tcp-server -p $port" >ready
	await test -s ready
	start_recorder --span "port:$port" -p "$inside"
	tcp-client -q -n 20 "$port" $'1\n' &
	nsenter -t "$inside" -n tcp-client -n 10 "$port" $'3\n' >stamps
	wait $!
	stop_recorder
	all_spans "port:$port" stamps
}

only_marks_are_stored() {
	need_root
	start_server
	start_recorder --span "port:$port" -p "$server"
	tcp-client -n 3 "$port" $'0 hunter2\n' >stamps
	stop_recorder
	all_spans "port:$port" stamps
	lacks perf.data hunter2
	exits 0 perf evlist -v
	lacks out 'tcp|sock|REGS|STACK'
	perf script 2>&1 >out | silent
	equal "$(grep -c hwclock-marks out)" 3
}

unanswered() {
	need_root
	start_server
	start_recorder --span "port:$port" -p "$server"
	in_background tcp-client "$port" $'60000\n'
	await sh -c "grep -q nanosleep /proc/$server/task/*/wchan"
	# This one is never even accepted.
	kill -STOP "$server"
	await grep -q 'State:.T' "/proc/$server/status"
	in_background tcp-client "$port" $'0\n'
	await sh -c "ss -Htn state established sport = :$port | grep -q '^2 '"
	stop_recorder
	equal "$(list_spans "port:$port" | awk '{ print $4 }' | xargs)" '1 1'
}

in_flight() {
	need_root
	start_server
	start_recorder --trigger "port:$port>300ms" --window 10ms --max-triggers 1 -p "$server"
	tcp-client -q -n 300 "$port" $'1\n'
	tcp-client "$port" $'400\n' >stamps
	wait "$recorder"
	has err "port:$port took [0-9.]+ m?s; saving"
	(($(list_spans "port:$port" | wc -l) < 150))
	list_spans "port:$port" | tail -n 1 | awk -v before="$(cut -d' ' -f1 stamps)" '$1 < before - 1000' | silent
}

too_often() {
	need_root
	start_server
	start_recorder --span "port:$port" -p "$server" -m 2
	tcp-client -n 20000 "$port" $'\n' >stamps &
	for _ in {1..10}; do
		kill -STOP "$recorder"
		sleep 0.01
		kill -CONT "$recorder"
		sleep 0.01
	done
	wait $!
	stop_recorder
	has err "lost $(lost_spans) spans, because the kernel's buffers were full"
	same $(($(true_spans "port:$port" stamps) + $(lost_spans))) 20000
}

# before_6_3 TEST ARGUMENT...: as on a kernel that lacks sock_send_length, and the packet's address in tcp_probe.
before_6_3() {
	need_root
	mkdir bin
	cat >bin/perf-hwclock <<-END
		#!/bin/sh
		exec unshare -m sh -ec 'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
			mount -t tmpfs none /sys/kernel/tracing/events/sock/sock_send_length
			grep -v skbaddr\; /sys/kernel/tracing/events/tcp/tcp_probe/format >format
			mount --bind format /sys/kernel/tracing/events/tcp/tcp_probe/format
			exec "\$@"' - '$BUILD/perf-hwclock' "\$@"
	END
	chmod +x bin/perf-hwclock
	[ ! -e /sys/kernel/tracing/events ] || [ -e /sys/kernel/tracing/events/sock/sock_send_length ] || rm bin/*
	PATH=$PWD/bin:$PATH
	exits 0 perf-hwclock record --dry-run --span port:1 true
	has out raw_syscalls:sys_enter
	"$@"
}

wrong_port() {
	need_root
	start_server
	exits 0 perf-hwclock record --span port:1 -p "$server" -- true
	has err "do not listen on port 1, but on 'port:$port'"
	has err "no span of 'port:1' ended"
}

wrong_text() {
	local text

	for text in port: port:0 port:65536 port:http port:80,81; do
		exits 2 perf-hwclock record --span "$text" true
		has err 'a TCP port from 1 to 65535'
	done
	exits 2 perf-hwclock record --span 6379 true
	has err 'write port:N, function:'
	exits 2 perf-hwclock record --span =port:1 true
	has err "the name before '='"
	exits 2 perf-hwclock record --span a=port:1 --span b=port:1 true
	has err "are called 'a' already"
	exits 2 perf-hwclock record --trigger port:1 true
	has err "write 'port:1>50ms', in quotes"
}

check "every request of a server's threads is one true span" every_kind -p
check "over IPv6, in processes that start later, with -a" every_kind -a -6 -f
check "with a deferred accept, and answers from other threads" every_kind -p -d -H
check "a connection's spans do not run together" back_to_back
check "a repeated segment starts no span" duplicates
check "requests are the same before Linux 6.3" before_6_3 every_kind -p -6 -f
check "and so are repeated segments" before_6_3 duplicates
check "with a command, only its own ports' requests count" with_a_command
check "in a container" in_a_container
check "the file has marks, and nothing of the sockets" only_marks_are_stored
check "requests with no answer are open spans" unanswered
check "a slow request triggers the flight recorder" in_flight
check "with full buffers, each request is a true span or a counted loss" too_often
check "a port that is not the server's" wrong_port
check "wrong spellings" wrong_text
finish
