# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of record --span: processes in the background, and judging spans by the
# stamps of a program or a client. Source tap.sh first.

# in_background COMMAND...: it is stopped when the test ends. Its ID is in $!.
in_background() {
	"$@" <&0 &
	echo $! >>background
	trap 'xargs kill -KILL <background 2>/dev/null || true; wait' EXIT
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
	in_background unshare --net --mount --pid --fork --kill-child sh -ec "$1"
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

# true_spans NAME STAMPS: print how many spans have ended, and fail unless each lies
# between the first and last stamp of its own line, and covers any two between those.
true_spans() {
	list_spans "$1" | awk '!$4' >ended
	sort -n "$2" | awk -v slack="${SLACK_TICKS:-1000}" '
		function fits(i) {
			return !used[i] && $2 <= after[i] + slack && $1 <= first[i] + slack && $2 >= last[i] - slack
		}
		FILENAME != "ended" {
			before[++count] = $1; after[count] = $NF
			first[count] = NF > 2 ? $2 : $NF; last[count] = NF > 2 ? $3 : $1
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
