#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names and stacks of the real node, Python and Go.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/symbols.sh
. "$ROOT/tools/tests/symbols.sh"

export EVENT=cpu-clock:u

runtimes=$("$ROOT/tools/scripts/runtimes.sh")
export GOTOOLCHAIN=local GOPROXY=off GOFLAGS=-buildvcs=false GOCACHE=$HWCLOCK_CACHE/runtimes/go-build

need_runtimes() {
	[ -n "$runtimes" ] || skip "needs micromamba, to install the runtimes"
}

# most_are REGEX: over half of the lines in "out" match it.
most_are() {
	(($(grep -cE "$1" out) * 2 > $(wc -l <out))) ||
		fail "few lines have '$1':"$'\n'"$(sort out | uniq -c | sort -rn | head -n 5)"
}

# go_program GO OUTPUT BUILD-OPTION...
go_program() {
	cat >main.go <<-END
		package main
		var sink int
		//go:noinline
		func coldStart() { for i := 0; i < 200000000; i++ { sink += i } }
		func main() { coldStart() }
	END
	env -u GOROOT CGO_ENABLED=0 "$1" build -o "$2" "${@:3}" main.go
}

go_stripped() {
	need_runtimes
	go_program "$runtimes/go" program -ldflags='-s -w'
	record -g ./program
	fields stack
	most_are ';runtime.main;(main.main;)?main.coldStart$'
}

# go_table GO BUILD-OPTION...: stripping changes no name, except those that the linker spells differently in the two tables.
go_table() {
	[ -x "$1" ] || need_runtimes
	go_program "$1" program "${@:2}"
	nm -S program | awk '$3 ~ /^[Tt]$/ && $2 !~ /^0+$/ { print $1 }' | sort -u >addresses
	samples_at program <addresses
	fields symbol
	grep -n '' out | grep -vE '\[|·|(go|type)[.:]' | sed 's/\.abi0$//' >whole
	strip program
	samples_at program <addresses
	fields symbol
	(($(wc -l <whole) > 500))
	grep -n '' out >stripped
	subset whole stripped
}

script='function hotLoop() { let s = 0; for (let i = 0; i < 2e6; i++) s = (s + i * 7) % 1000003; return s }
for (let i = 0; i < 60; i++) hotLoop()'

# node_directly NODE-OPTION
node_directly() {
	need_runtimes
	record -N -F 1000 "$runtimes/node" "$1" -e "$script; console.log(process.pid)" >pid
	fields symbol
	rm -f "/tmp/perf-$(<pid).map"
	most_are hotLoop
}

node_injected() {
	need_runtimes
	perf record -q -N -o plain.data -k monotonic -F 1000 -e cpu-clock:u -- \
		"$runtimes/node" --perf-prof -e "$script"
	perf inject --jit -i plain.data -o perf.data
	fields symbol
	lacks err jitted
	most_are hotLoop
	perf script -F ip,sym | sed -E 's/^ *[0-9a-f]+ //' | grep hotLoop >theirs
	grep hotLoop out | identical - theirs
}

# node_in_container NODE-OPTION: it has its own /tmp and process IDs, and then they are gone.
node_in_container() {
	need_root
	need_runtimes
	# shellcheck disable=SC2016
	record -F 1000 unshare -m -p -f --mount-proc sh -c \
		'mount -t tmpfs none /tmp; cd /tmp; exec "$@"' - "$runtimes/node" "$1" -e "$script"
	fields symbol
	most_are hotLoop
}

# python_stacks X-OPTION: the child has the frames that were there at the fork.
python_stacks() {
	local pid

	need_runtimes
	cat >main.py <<-END
		import os
		def inner():
		    for i in range(5000000): pass
		def outer():
		    inner()
		    if os.fork() == 0:
		        inner()
		    else:
		        os.wait()
		    print(os.getpid())
		outer()
	END
	record -F 1000 --call-graph dwarf,16384 "$runtimes/python3" -SI -X "$1" main.py >pids
	while read -r pid; do
		rm -f "/tmp/perf-$pid.map" "/tmp/jit-$pid.dump"
	done <pids
	fields pid,stack
	mv out all
	equal "$(wc -l <pids)" 2
	while read -r pid; do
		grep "^$pid" all >out
		most_are $'\t_start;.*;py::<module>:.*;py::outer:.*;py::inner:'
	done <pids
}

check "a stripped Go program" go_stripped
check "Go's table has the names of the symbols" go_table "$runtimes/go"
check "and so has that of Go 1.19" go_table /usr/bin/go
check "and of a position-independent program" go_table /usr/bin/go -buildmode=pie
check "node with a jitdump" node_directly --perf-prof
check "node with a perf map" node_directly --perf-basic-prof
check "node after perf inject --jit, as perf names it" node_injected
check "node's jitdump outlasts its container" node_in_container --perf-prof
check "and so does its perf map" node_in_container --perf-basic-prof
check "Python with -X perf, across a fork" python_stacks perf
check "Python with -X perf_jit, across a fork" python_stacks perf_jit
finish
