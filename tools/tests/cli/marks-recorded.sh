#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Marks that the recorder takes from a program's memory.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# marks [OPTION...]: "COMM,NAME" for each, into "out".
marks() {
	perf-hwclock script --csv --kind mark --fields comm,name "$@" | sed 1d >out
}

# on_own_threads COUNT: the programs give a mark the name of its thread.
on_own_threads() {
	marks
	equal "$(awk -F, '$1 == $2' out | wc -l) $(wc -l <out)" "$1 $1"
}

killed() {
	exits 137 perf-hwclock record -- share-marks killed
	has err ' 1000 marks'
	marks
	equal "$(uniq -c out | xargs)" '1000 share-marks,last words'
}

# follows COUNT ARG...
follows() {
	need_root
	perf-hwclock record -q "${@:2}" 2>err
	equal "$(cat err)" ''
	on_own_threads "$1"
}

daemon() {
	follows 22 share-marks daemon 10
	[ ! -s own-file ]
}

# attaches [WRAPPER...]
attaches() {
	need_root
	"$@" share-marks steady 100000 &
	trap 'pkill -KILL -P $! || kill $!' EXIT
	sleep 0.3
	perf-hwclock record -q -p "$(pgrep -P $! || echo $!)" sleep 0.5
	marks
	equal "$(sort -u out)" steady,steady
	(($(wc -l <out) > 20))
	exits 0 perf-hwclock report --json
	equal "$(jq -c '[.spans_outside, .lost_marks]' out)" '[0,0]'
}

every_task() {
	need_root
	perf-hwclock record -a -F 100 2>log &
	until grep -q Ctrl-C log; do sleep 0.1; done
	share-marks forks &
	wait $!
	kill %1
	wait
	marks --tid $!
	equal "$(grep -v '^,' out | uniq -c | xargs)" '4 parent,parent'
}

only_the_followed() {
	perf-hwclock record -q sh -c 'touch started; until [ -e ended ]; do sleep 0.1; done' &
	until [ -e started ]; do sleep 0.1; done
	share-marks threads 3
	touch ended
	wait
	marks
	[ ! -s out ]
	perf evlist >events
	lacks events hwclock-marks
}

overflow() {
	exits 0 perf-hwclock record share-marks flood 1000000
	has err 'lost [0-9]+ marks'
	mv err summary
	exits 0 perf-hwclock report --json
	has summary ", $(jq .marks out) marks;"
	has err '[0-9]+ marks were lost'
	equal "$(jq -c '[.marks > 100000, .marks + .lost_marks]' out)" '[true,1000000]'
}

scribbled() {
	exits 0 timeout 60 perf-hwclock record share-marks scribble 200
	exits 0 perf-hwclock script --csv --kind mark --fields tid
	lacks err damaged
	equal "$(perf script -F pid,event | awk '/hwclock-marks/ { print $1 }' | sort -u | wc -l)" 1
}

# A listener of our own, under another user, at every address that is free.
another_user() {
	need_root
	setpriv --reuid 1234 --clear-groups /usr/bin/python3 -SIc '
import select, socket, sys
listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
listener.bind("\0perf-hwclock-marks-p")
listener.listen()
print("ready", flush=True)
print(len(socket.recv_fds(listener.accept()[0], 1, 1)[1]))' >log &
	until [ -s log ]; do sleep 0.1; done
	share-marks threads 1
	wait
	equal "$(xargs <log)" 'ready 0'
}

stock_tools() {
	perf-hwclock record -q -g "$@" -o - share-marks steady 50 | cat >pipe
	perf-hwclock record -q -g "$@" share-marks steady 50
	{
		equal "$(perf script -F event | grep -c hwclock-marks)" 100
		equal "$(perf script -F event -i - <pipe | grep -c hwclock-marks)" 100
		perf script -F +period,+cpu >/dev/null
		perf report --stdio -C 0 >/dev/null
		perf inject -b -i perf.data -o injected
	} 2>err
	equal "$(cat err)" ''
	perf-hwclock script --csv --kind mark --fields tsc,tid,name >first
	perf-hwclock convert --to ticks -o ticks
	for file in injected ticks; do
		perf-hwclock script --csv --kind mark --fields tsc,tid,name -i $file | cmp - first
	done
	equal "$(perf-hwclock script --kind mark -i - <pipe | grep -c steady)" 100
}

same_as_csv() {
	perf-hwclock record -q "$BUILD/examples/requests" m.csv
	perf-hwclock script --csv --kind mark >own
	perf-hwclock script --csv --kind mark --marks m.csv | cmp - own
	(($(wc -l <own) > 240))
	head -n 3 m.csv >two.csv
	marks --marks two.csv
	equal "$(wc -l <out)" 2
}

ids() {
	perf-hwclock record -q share-marks threads 3
	exits 0 perf-hwclock explain --json --id 7
	equal "$(jq -c '[.spans[] | [.comm, .id]] | sort' out)" '[["thread-0",7],["thread-1",7],["thread-2",7]]'
}

foreign_csv() {
	need_root
	perf-hwclock record -q unshare -pf "$BUILD/examples/requests" m.csv
	exits 0 perf-hwclock report --marks m.csv
	has err 'another PID namespace'
	exits 0 perf-hwclock report
	equal "$(cat err)" ''
}

check "marks survive SIGKILL" killed
check "threads that live for microseconds" follows 400 share-marks threads 200
check "in another PID namespace" follows 400 unshare -pf share-marks threads 200
check "and in another network namespace" follows 600 unshare -pfn share-marks steady 300
check "a forked child" follows 6 share-marks forks
check "a daemon that closes its descriptors" daemon
check "-p" attaches
check "-p into a container" attaches unshare -pfn
check "-a, and a program that starts later" every_task
check "other programs' marks stay out, and so does the event" only_the_followed
check "what a ring overwrote is counted" overflow
check "a program that scribbles on its ring harms only its own marks" scribbled
check "another user's listener is sent nothing" another_user
check "stock perf reads them, and inject and convert keep them" stock_tools
check "also beside data addresses" stock_tools -d
check "they equal the CSV file's, which replaces them" same_as_csv
check "--id follows a request across threads" ids
check "a CSV file from another PID namespace gets a warning" foreign_csv
finish
