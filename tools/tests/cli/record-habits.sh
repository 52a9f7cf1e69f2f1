#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What people bring from "perf record", natively and through --perf. Stock perf is the judge.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/faults.sh
. "$ROOT/tools/tests/faults.sh"

groups() {
	perf-hwclock record -q -e '{cpu-clock,page-faults}:u' -- planted compute
	has <(perf evlist -g) '\{cpu-clock,page-faults\}'
	has <(perf report --stdio --group) 'anon group'
	perf-hwclock record -q -e '{cpu-clock,task-clock}:S' -- planted compute
	perf script -F event | grep -v marks | sort | uniq -c | awk '{ print $1 }' >counts
	equal "$(wc -l <counts) $(uniq counts | wc -l)" '2 1'
	same "$(perf-hwclock script --csv --kind sample | grep -c task-clock)" "$(head -n 1 counts)"
}

tracepoint_filter() {
	need_root
	perf-hwclock record -q -e raw_syscalls:sys_enter --filter 'id == 1' --filter 'id != 0' -- \
		dd if=/dev/zero of=/dev/null count=7 status=none
	equal "$(perf script -F trace | cut -d' ' -f1,2 | uniq -c | xargs)" '7 NR 1'
	exits 1 perf-hwclock record -e raw_syscalls:sys_enter --filter 'nonsense == 1' true
	has err "refuses the filter 'nonsense == 1'"
	exits 2 perf-hwclock record -e cpu-clock --filter 'id == 1' true
}

breakpoint() {
	gcc -O1 -no-pie -x c -o program - <<<'volatile long counter;
		int main(void) { while (counter < 25) counter++; }'
	perf-hwclock record -q -e "mem:0x$(nm program | awk '$3 == "counter" { print $1 }')/8:w:u,page-faults" ./program
	equal "$(perf script -F event,ip,sym | grep -c 'mem:.* main')" 25
}

delay() {
	perf-hwclock record -q -D 700 -e page-faults -c 1 -- sh -c '/bin/true; sleep 1.5; /bin/echo' >/dev/null
	perf script -F comm,ip,dso >out
	lacks out '^ *true '
	has out '^ *echo .*libc'
}

# dwarf OPTION...: the program has no frame pointers.
dwarf() {
	perf-hwclock record -q "$@" -- stacks 500000
	(($(perf-hwclock script --kind sample --fields stack | grep -c 'main;branchy') > 20))
	(($(perf script -F ip,sym --no-inline | grep -cw main) > 20))
}

sample_time() {
	perf-hwclock record -q -- planted compute
	perf script -F time --time 0%-10% >part
	(($(wc -l <part) > 0 && $(wc -l <part) * 2 < $(perf script -F time | wc -l)))
}

timehist_stacks() {
	need_root
	perf-hwclock record -q -a -g -e sched:sched_switch -- sleep 0.1
	has <(perf sched timehist 2>&1) 'do_nanosleep'
}

# Each thread makes one page fault, in a place of its own, once we are recording.
attaching_to_new_threads() {
	gcc -O1 -x c -pthread -o program - <<-'END'
		#include <pthread.h>
		#include <signal.h>
		#include <stdio.h>
		#include <sys/mman.h>
		#include <unistd.h>
		static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
		static void *touch(void *page) { pthread_rwlock_rdlock(&gate); *(char *)page = 1; return 0; }
		static void *spawn(void *pages) {
			static pthread_t threads[3000];
			int count = 0;
			for (; count < 3000 && !(access("log", F_OK) == 0 && access("go", F_OK) == 0); usleep(300))
				pthread_create(&threads[count], 0, touch, (char *)pages + 4096 * count), count++;
			printf("%d\n", count);
			fflush(stdout);
			while (count--) pthread_join(threads[count], 0);
			return 0;
		}
		int main(void) {
			pthread_t last, idle;
			void *pages = mmap((void *)0x77000000, 3001 * 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
			madvise(pages, 3001 * 4096, MADV_NOHUGEPAGE);
			pthread_rwlock_wrlock(&gate);
			for (int i = 0; i < 200; i++) pthread_create(&idle, 0, touch, &idle);
			pthread_create(&last, 0, spawn, pages);
			while (access("go", F_OK)) usleep(10000);
			usleep(100000);
			pthread_rwlock_unlock(&gate);
			return pthread_join(last, 0);
		}
	END
	./program >count &
	sleep 0.05
	perf-hwclock record -m 4M -e page-faults:u -c 1 -d -p $! 2>log &
	until grep -qE 'Ctrl-C|error' log; do sleep 0.01; done
	touch go
	wait
	perf script -F addr | grep -E '^ *77[0-9a-f]{6}$' >faults
	same "$(wc -l <faults) $(sort -u faults | wc -l)" "$(<count) $(<count)"
}

stalled_reader() {
	mkfifo pipe
	exec 3<>pipe
	perf-hwclock record -F 20000 -g -o - -- planted compute 100000 >pipe 2>err &
	sleep 1.5
	kill $!
	timeout 30 tail --pid $! -f /dev/null
	has err 'cannot write standard output'
}

# through_perf OPTION...: every fault lies between the TSC reads around it.
through_perf() {
	perf-hwclock record --perf -e page-faults -c 1 -d "$@" -o data -- page-faults >brackets
	equal "$(faults_by_script data | count_inside brackets)" 200
	perf script -i data >out 2>err
	equal "$(cat err)" ''
}

through_pipe() {
	perf-hwclock record -e page-faults -c 1 -d -o - --perf -- page-faults 2>brackets | cat >data
	equal "$(perf-hwclock report --json -i data | jq '.route != null')" true
}

switched_output() {
	exits 0 perf-hwclock record --perf --switch-output=1s -- sleep 1.5
	for file in perf.data.*; do
		perf-hwclock report --json -i "$file" | jq '.route != null'
	done >routes
	has <(xargs <routes) '^true( true)+$'
}

advice() {
	exits 2 perf-hwclock record -z true
	has err "only 'perf record' has -z; add --perf"
	exits 2 perf-hwclock record --perf -g sort -o sorted /dev/null
	has err 'put -- before the command'
	exits 3 perf-hwclock record --perf -- sh -c 'exit 3'
	exits 0 perf-hwclock record echo not --perf
	has out '^not --perf$'
}

# What the recorder has read of the limit can be out of date when it opens an event.
stale_limit() {
	local limit=/proc/sys/kernel/perf_event_max_sample_rate most

	need_root
	most=$(<$limit)
	echo $((8 * most)) >stale
	exits 0 unshare -m sh -c "mount --bind stale $limit &&
		perf-hwclock record -e cpu-clock -F $((4 * most)) true"
	has err "cpu-clock: sampling at $most Hz, to keep within"
}

check "groups, also with leader sampling" groups
check "a tracepoint's filters" tracepoint_filter
check "a breakpoint" breakpoint
check "-D" delay
check "--call-graph dwarf, which perf unwinds too" dwarf --call-graph dwarf -e cpu-clock
check "and the term" dwarf -e cpu-clock/call-graph=dwarf/
check "perf script --time takes percentages" sample_time
check "perf sched timehist has the stacks" timehist_stacks
check "-p has each thread that starts meanwhile, once" attaching_to_new_threads
check "a signal ends a recorder whose reader has stalled" stalled_reader
check "--perf gives a file that has the TSC" through_perf
check "also compressed" through_perf -z
check "and as a directory" through_perf --threads
check "and through a pipe" through_pipe
check "and each file of --switch-output" switched_output
check "an option that we lack points to --perf, which passes the status on" advice
check "a rate that the kernel has ceased to allow is lowered" stale_limit
finish
