# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of record --span: processes in the background, and judging spans by the
# stamps of a program or a client. Source tap.sh first.

stop_background() {
	local signal pid

	while read -r signal pid; do
		! kill "-$signal" "$pid" || kill -CONT "$pid" || true
	done <background 2>/dev/null
	wait
	[ ! -s remove ] || xargs rm -rf <remove
}

# [STOP_WITH=SIGNAL] in_background COMMAND...: it is stopped when the test ends. Its ID is in $!.
in_background() {
	"$@" <&0 &
	echo "${STOP_WITH:-TERM} $!" >>background
	trap stop_background EXIT
}

# await COMMAND...: until it succeeds, for up to a minute.
await() {
	for _ in {1..1200}; do
		! "$@" 2>/dev/null || return 0
		sleep 0.05
	done
	fail "gave up waiting for: $*"
}

# in_container SCRIPT: run it in the background in new namespaces, and set $inside to its ID.
# shellcheck disable=SC2034 # for the caller
in_container() {
	STOP_WITH=KILL in_background unshare --net --mount --pid --fork --kill-child sh -ec "$1"
	await pgrep -P $! >inside
	inside=$(cat inside)
}

# start_server OPTION...: start tcp-server, and set $server and $port.
# shellcheck disable=SC2034 # for the caller
start_server() {
	rm -f port
	in_background tcp-server "$@" >port
	server=$!
	await test -s port
	port=$(cat port)
}

# start_recorder OPTION...: its messages go to the file "err".
start_recorder() {
	rm -f err
	in_background perf-hwclock record "$@" 2>err
	recorder=$!
	await grep -qE 'until Ctrl-C|error' err
	lacks err error
}

stop_recorder() {
	kill "$recorder"
	wait "$recorder"
}

# list_spans NAME: "START END TID OPEN" for each span of that name, by its start.
list_spans() {
	perf-hwclock script --csv --kind mark --fields tsc,tid,detail,name 2>/dev/null |
		awk -F, -v name="$1" '$4 == name {
			split($3, words, /[= ]/)
			print $1, words[2], $2 == "" ? -1 : $2, $3 ~ / open/ }'
}

lost_spans() {
	perf-hwclock report --json 2>/dev/null | jq '.lost_marks // 0'
}

# true_spans NAME STAMPS: print how many spans have ended, and fail unless each fits a line
# of its own. A program's line has the TSC before a call, twice inside it, and after it.
# A client's has the TSC before a request and at its answer. The client can be faster than
# the server's return from its write, so such a span may end during the next line.
true_spans() {
	list_spans "$1" | awk '!$4' >ended
	sort -n "$2" | awk -v slack=1000 '
		function covers(i) { return $1 <= first[i] + slack && $2 >= last[i] - slack }
		function is_late(i) { return $2 > after[i] + slack }
		function may_be_late(i) { return of_client && (i == count || $2 <= after[i + 1]) }
		function fits(i) { return !used[i] && covers(i) && (!is_late(i) || may_be_late(i)) }
		FILENAME != "ended" {
			of_client = NF == 2
			before[++count] = $1; after[count] = $NF
			first[count] = of_client ? $2 - slack : $2; last[count] = of_client ? $1 : $3
			next
		}
		{
			for (oldest += !oldest; oldest < count && (used[oldest] || after[oldest] < $1);) oldest++
			for (i = oldest; i <= count && before[i] <= $1 + slack && !fits(i);) i++
			if (i > count || before[i] > $1 + slack) {
				print "no stamps fit the span " $0 >"/dev/stderr"
				exit 1
			}
			used[i] = 1; matched++
		}
		END { print matched + 0 }' - ended
}

# all_spans NAME STAMPS: there is a true span for each line, and no other.
all_spans() {
	local count

	count=$(true_spans "$@")
	same "$count" "$(wc -l <"$2")"
	list_spans "$1" | awk '$4' | silent
}

# span_ms NAME: the milliseconds that each span that ended took, in the order of their starts.
span_ms() {
	list_spans "$1" | awk -v khz="$(tsc_khz)" '!$4 { print ($2 - $1) / khz }'
}

tsc_khz() {
	perf-hwclock report --json 2>/dev/null | jq .tsc_khz
}

# start_redis OPTION...: set $server and $port. redis-tools has the server under another name.
# shellcheck disable=SC2034,SC2120 # for the caller
start_redis() {
	ln -sf "$(command -v redis-check-rdb)" redis-server
	port=$(tcp-server -n)
	in_background ./redis-server --bind 127.0.0.1 --port "$port" --save '' "$@" >redis.log
	server=$!
	await grep -q 'Ready to accept' redis.log
}

# anonymous_kib PID
anonymous_kib() {
	awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
}
