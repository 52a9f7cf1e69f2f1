#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's Python example, on the library's exported mark functions.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

export LD_LIBRARY_PATH=$BUILD

example() {
	awk '/^```/ { inside = $0 == "```python"; next } inside' "$ROOT/Documentation/marks.md"
}

# The priority keeps other tests from being the cause.
planted_sleep() {
	need_root
	example >app.py
	nice -n -20 perf-hwclock record -q --waits -- /usr/bin/python3 app.py
	equal "$(perf-hwclock report --json | jq -c '[.marks, .lost_marks, .spans[0].name]')" '[100,0,"request"]'
	exits 0 perf-hwclock explain --json
	equal "$(jq -r '.spans[0].causes[0] | "\(.state) \(.reason) \(.ns >= 299e6)"' out)" 'blocked sleep true'
}

# Python forks with fork(), and leaves its child by _exit().
threads_and_children() {
	{
		example | sed '/^for request/,$d'
		cat <<-END
			import os, threading
			def work(name):
			    with span(name):
			        print(threading.get_native_id(), name.decode(), sep=",", flush=True)
			work(b"main")
			thread = threading.Thread(target=work, args=[b"thread"])
			thread.start(), thread.join()
			if not os.fork():
			    work(b"child"), os._exit(0)
			os.wait()
		END
	} >app.py
	perf-hwclock record -q -- /usr/bin/python3 app.py >made
	perf-hwclock script --csv --kind mark --fields tid,name | sed 1d | identical - made
	equal "$(wc -l <made)" 3
}

check "the planted sleep is the first cause" planted_sleep
check "threads and children have their own marks" threads_and_children
finish
