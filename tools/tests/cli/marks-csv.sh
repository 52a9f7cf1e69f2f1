#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The marks header's CSV file, in programs that close descriptors, unload libraries and exit untidily.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# build OUTPUT [OPTION...]: from the C++ on standard input.
build() {
	g++ -O1 -Wall -Werror -I"$ROOT/tools/lib/include" -include "${HEADER:-perf-hwclock-marks.h}" \
		-include dlfcn.h -include signal.h -include sys/wait.h -x c++ - -x none -o "$@"
}

names() {
	equal "$(sed '1d; s/.*,//' m.csv | sort | xargs)" "$*"
}

daemon() {
	build program <<<'int main() {
		hwmark_open("m.csv");
		hwmark("before");
		closefrom(3);
		for (int i = 0; i < 3; i++) open("own", O_WRONLY | O_CREAT, 0600);
		if (chdir("/")) return 1;
		hwmark("after");
		return hwmark_close() || write(3, "x", 1) != 1; }'
	./program
	equal "$(cat own)" x
	names after before
}

library() {
	build library.so -shared -fPIC "$@" <<<'extern "C" void work() { hwmark("library"); }'
}

unloaded() {
	library
	build program <<<'static void *library;
		static void *run(void *) { ((void (*)())dlsym(library, "work"))(); dlclose(library); return 0; }
		int main() {
		pthread_t thread;
		hwmark_open("m.csv");
		library = dlopen("./library.so", RTLD_NOW);
		pthread_create(&thread, 0, run, 0);
		pthread_join(thread, 0);
		hwmark("program"); }'
	./program
	names library program
}

# linked [LIBRARY-OPTION...]
linked() {
	echo '{ global: work; local: *; };' >versions
	library "$@"
	build program ./library.so <<<'extern "C" void work();
		int main() { hwmark_open("m.csv"); work(); hwmark("program"); return hwmark_close(); }'
	./program
	names library program
}

# The two share no CSV file, but a recorder takes the marks of both.
released_program() {
	library
	HEADER=$ROOT/tools/tests/released/v2/include/perf-hwclock-marks.h build program ./library.so \
		<<<'extern "C" void work(); int main() { work(); hwmark("program"); }'
	perf-hwclock record -q ./program
	equal "$(perf-hwclock script --csv --kind mark --fields name | xargs)" 'name library program'
}

destructors() {
	build program <<<'static struct global { ~global() { hwmark("global"); } } global;
		__attribute__((destructor)) static void last() { hwmark("function"); }
		int main() { hwmark_open("m.csv"); }'
	./program
	names function global
}

exit_in_handler() {
	build program <<<'int main() {
		hwmark_open("m.csv");
		signal(SIGALRM, [](int) { exit(0); });
		ualarm(20000, 0);
		for (;;) { hwmark("busy"); hwmark_flush(); } }'
	for _ in {1..10}; do
		timeout 10 ./program
	done
}

shared_pipe() {
	build program <<<'int main() {
		hwmark_open("/dev/stdout");
		fork(), fork();
		for (int i = 0; i < 50000; i++) hwmark("a name of some length");
		hwmark_close();
		while (wait(0) > 0); }'
	./program | (sleep 0.2 && cat) >m.csv
	equal "$(grep -cE '^[0-9]+,,[0-9]+,"a name of some length"$' m.csv)" 200000
}

torn_last_row() {
	printf 'tsc,end,tid,name\n1,2,3,"whole"\n4,5,6,"to' >m.csv
	exits 0 list-marks m.csv
	has out whole
	has err 'm.csv:3: the last row is cut short'
	echo >>m.csv
	exits 1 list-marks m.csv
}

# Once its ring is full, a mark writes about as much as was added, and not all that waits.
bit_by_bit() {
	build program <<<'int main() {
		int fd = (hwmark_open("m.csv"), open("m.csv", O_RDONLY));
		for (long i = 0, last = 0, size; i < 1000000; i++, last = size) {
			hwmark("one");
			size = i % 100 ? last : lseek(fd, 0, SEEK_END);
			if (size - last > 1000000) return 1;
		}
		return lseek(fd, 0, SEEK_END) < 1000000; }'
	./program
	equal "$(wc -l <m.csv)" 1000001
}

check "a daemon's own file is not written to, and ours is opened again" daemon
check "a library that is unloaded" unloaded
check "one that is linked with -Bsymbolic" linked -Wl,-Bsymbolic
check "or with a version script, and LTO" linked -Wl,--version-script=versions -flto -Wl,--gc-sections
check "a library in a program that has the released header" released_program
check "destructors" destructors
check "exit() in a signal handler" exit_in_handler
check "processes that share a pipe" shared_pipe
check "a torn last row is left out" torn_last_row
check "the file is written bit by bit" bit_by_bit
finish
