#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --span and explain on Debian's Redis, PostgreSQL and nginx, each with a planted cause.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/spans.sh
. "$ROOT/tools/tests/spans.sh"

# span_within BEFORE AFTER: of explain's slowest spans, the first to start between those stamps.
span_within() {
	perf-hwclock explain --json --top 10 |
		jq --argjson from "$1" --argjson to "$2" \
			'[.spans[] | select(.tsc > $from - 1000 and .tsc < $to)] | min_by(.tsc)'
}

cpu_ms() {
	echo $(($(cut -d' ' -f1 "/proc/$server/schedstat") / 1000000))
}

start_full_redis() {
	renice -n -20 $BASHPID >/dev/null
	start_redis --enable-debug-command local
	redis-cli -h 127.0.0.1 -p "$port" debug populate 1000000 >/dev/null
}

# get_behind_keys OPTION...: record some GETs, and one more once KEYS is under way.
get_behind_keys() {
	local before keys

	start_recorder "$@" -p "$server"
	tcp-client -n 100 "$port" $'GET key:1\r\n' >usual
	before=$(cpu_ms)
	tcp-client "$port" $'KEYS *absent*\r\n' >keys &
	keys=$!
	while (($(cpu_ms) < before + 10)) && [ ! -s keys ]; do
		sleep 0.002
	done
	tcp-client "$port" $'GET key:1\r\n' >behind
	wait $keys
	stop_recorder
}

redis() {
	local before after

	need_root
	start_full_redis
	get_behind_keys --waits --span "port:$port"
	lacks err warning
	cat usual keys behind >stamps
	all_spans "port:$port" stamps
	read -r before after <behind
	span_within "$before" "$after" >span
	equal "$(jq -r '.path[0] | .comm, .span, (.stack | .[0], any(. == "keysCommand"))' span | xargs)" \
		"redis-server port:$port _start true"
	read -r before after <keys
	same "$(jq '.path[0].id' span)" "$(span_within "$before" "$after" | jq .id)"
}

# shapes: the lines of "explain" that name spans and causes, without their numbers.
shapes() {
	grep -E '^port:| in |during' | sed -E 's/[0-9.]+ [mun]?s\b/T/g; s/[0-9]+/N/g; s/^ +//' | sort -u
}

readme() {
	local record explain

	need_root
	start_full_redis
	awk '/^```/ { inside = $0 == "```console"; next } inside' "$ROOT/README.md" | sed "s/port:7379/port:$port/g" >example
	record=$(sed -n 's/^\$ sudo perf hwclock record \(.*\) -p .*/\1/p' example | tr -d "'")
	explain=$(sed -n 's/^\$ sudo perf hwclock explain //p' example)
	shapes <example >expected
	has expected keysCommand
	# On a busy machine, waiting for a CPU can push a line out.
	for _ in 1 2 3; do
		# shellcheck disable=SC2086 # they are lists of options
		get_behind_keys $record && perf-hwclock explain $explain >output
		shapes <output >actual
		! (subset expected actual) || return 0
	done
	fail "$(cat output)"
}

constant_memory() {
	local early

	need_root
	start_redis
	start_recorder --span "port:$port" -p "$server"
	tcp-client -q -c -n 1000 "$port" $'PING\r\n'
	early=$(anonymous_kib "$recorder")
	tcp-client -q -c -n 16000 "$port" $'PING\r\n'
	(($(anonymous_kib "$recorder") < early + 2048))
	stop_recorder
	equal "$(perf-hwclock report --json | jq '.spans[0].count + .lost_marks')" 17000
}

postgres_bin() {
	find /usr/lib/postgresql/*/bin -name initdb | sort -V | tail -n 1 | xargs dirname
}

# It refuses to run as root, and nobody else can get into the test's directory.
start_postgres() {
	local as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups env -C /) data

	PATH=$(postgres_bin):$PATH
	data=$("${as_nobody[@]}" mktemp -d | tee remove)
	"${as_nobody[@]}" initdb --no-sync -D "$data" -U tester -A trust >/dev/null
	port=$(tcp-server -n)
	in_background "${as_nobody[@]}" postgres -D "$data" -h 127.0.0.1 -p "$port" -k '' -F \
		-c autovacuum=off 2>postgres.log
	server=$!
	await grep -q 'ready to accept' postgres.log
}

sql() {
	psql -h 127.0.0.1 -p "$port" -U tester -qtAX -v ON_ERROR_STOP=1 postgres "$@"
}

postgresql() {
	local name=postgresql:query__start holder waiter

	need_root
	start_postgres
	sql -c 'create table stock (item int)'
	start_recorder --waits --span usdt:postgresql:query__start,query__done -p "$server"
	sql >holder <<-END &
		select pg_backend_pid();
		begin;
		lock stock;
		\\! touch locked; for i in \$(seq 600); do pgrep -P $server -f waiting >/dev/null && break; sleep 0.05; done
		select pg_sleep(1.2);
		commit;
	END
	await test -e locked
	sql -c 'select pg_backend_pid()' -c '\timing on' -c 'select * from stock' >waiter
	wait $!
	stop_recorder
	lacks err warning
	holder=$(head -n 1 holder) waiter=$(head -n 1 waiter)
	equal "$(list_spans $name | awk '{ print $3, $4 }' | sort | uniq -c | xargs -L 1 | sort)" \
		"2 $waiter 0"$'\n'"5 $holder 0"

	perf-hwclock explain --json --top 10 | jq "[.spans[] | select(.tid == $waiter)][0]" >span
	equal "$(jq --argjson ms "$(awk '/^Time:/ { print $2 }' waiter)" \
		'.duration_ns / 1e6 | . > 1200 and . < $ms + 100' span)" true
	equal "$(jq '.causes[0].stack | any(. == "LockRelationOid")' span)" true
	equal "$(jq -r '.path[0] | .tid, .span, (.stack | any(. == "pg_sleep"))' span | xargs)" "$holder $name true"
}

start_upstream() {
	cat >upstream.py <<-END
		import http.server, time
		class Handler(http.server.BaseHTTPRequestHandler):
		    wbufsize = -1
		    def do_GET(self):
		        time.sleep(0.6 if self.path == "/slow" else 0)
		        self.send_response(204)
		        self.end_headers()
		server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
		print(server.server_port, flush=True)
		server.serve_forever()
	END
	in_background python3 upstream.py >upstream.port 2>upstream.log
	upstream=$!
	await test -s upstream.port
}

start_nginx() {
	port=$(tcp-server -n)
	cat >nginx.conf <<-END
		daemon off; pid nginx.pid; worker_processes 2;
		events {}
		http {
			access_log off;
			client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
			uwsgi_temp_path uwsgi; scgi_temp_path scgi;
			server {
				listen 127.0.0.1:$port;
				location / { proxy_pass http://127.0.0.1:$(cat upstream.port); }
			}
		}
	END
	in_background /usr/sbin/nginx -p "$PWD" -c nginx.conf -e stderr
	server=$!
	await sh -c "[ \$(pgrep -c -P $server) = 2 ]"
}

nginx() {
	local upstream headers=$' HTTP/1.1\r\nHost: localhost\r\n\r\n' before after

	need_root
	start_upstream
	start_nginx
	start_recorder --waits --span "port:$port" -p "$(pgrep -d, -P "$server"),$upstream"
	{
		tcp-client -n 20 "$port" "GET /$headers"
		tcp-client -n 20 -c "$port" "GET /$headers"
		tcp-client "$port" "GET /slow$headers"
	} >stamps
	stop_recorder
	lacks err warning
	all_spans "port:$port" stamps
	read -r before after < <(tail -n 1 stamps)
	span_within "$before" "$after" >span
	equal "$(jq -r '.comm, .duration_ns > 6e8, (.causes[0].stack | any(. == "ngx_process_events_and_timers"))' span | xargs)" \
		'nginx true true'
	equal "$(jq -r '.path[0] | .tid, .state, .reason' span | xargs)" "$upstream blocked sleep"
}

check "Redis by port: a GET behind KEYS" redis
check "the README's example is what explain says of it" readme
check "connections that have closed take no memory" constant_memory
check "PostgreSQL by static probes: a query that waits for another backend's lock" postgresql
check "nginx by port: a slow upstream" nginx
finish
