#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names and stacks of samples, judged by stock perf and by programs that the tests build.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

record() {
	HOME=$PWD
	perf-hwclock record -q -F 5000 -e cpu-clock "$@"
}

# fields LIST [OPTION...]: of each sample, into "out", with tabs between them.
fields() {
	exits 0 perf-hwclock script --csv --kind sample --fields "$@"
	python3 -c 'import csv, sys
for row in list(csv.reader(sys.stdin))[1:]: print(*row, sep="\t")' <out >rows
	mv rows out
}

# spinner OUTPUT FUNCTION [CC-OPTION...]: a program that spends its time in FUNCTION.
spinner() {
	cat >spin.c <<-END
		static inline __attribute__((always_inline)) void inlined(void) {
			for (volatile int i = 0; i < ROUNDS; i++); }
		__attribute__((noipa)) static void spin(void) __asm__("$2");
		static void spin(void) { inlined(); }
		const char unique_build[] = "$2";
		int main(void) { spin(); return 0; }
	END
	gcc -O1 -w -o "$1" spin.c -DROUNDS=20000000 "${@:3}"
}

# Where perf has no name, we give the file and an offset.
as_perf() {
	record -- "$@"
	fields ip,symbol
	lacks err warning
	sed 's/^0x//; s/\t/ /' out | sort >ours
	perf script -F ip,sym | sed 's/^ *//' | sort >theirs
	same "$(wc -l <ours)" "$(wc -l <theirs)"
	grep -vE ' (\[unknown\]|.*@plt)$' theirs >named
	(($(wc -l <named) > 50))
	comm -13 ours named | silent
}

dwarf() {
	HOME=$PWD
	perf record -q -e cpu-clock:u -F 1000 --call-graph dwarf -- /usr/bin/python3 -SIc \
		'import json; [json.dumps(list(range(1000))) for i in range(2000)]'
	fields stack
	awk -F';' '{ print NF }' out >ours
	perf script -F ip --no-inline | awk -v RS= -F'\n' '{ print NF - /ffffffffffffffff/ }' >theirs
	(($(grep -c '^_start;.*;Py_BytesMain;' out) * 10 > $(wc -l <out) * 9))
	(($(paste ours theirs | awk '$1 == $2' | wc -l) * 10 > $(wc -l <out) * 9))
}

demangled() {
	spinner program "$1"
	record ./program
	fields symbol
	grep -qxF "$2" out
}

lines() {
	spinner program hot -g -fno-omit-frame-pointer
	record -g ./program
	fields symbol,srcline,stack --inline
	has out $'\t.*spin.c:2\t.*;main;(hot|spin);inlined$'
}

debug_files() {
	spinner whole hot -g
	objcopy --only-keep-debug whole linked.debug
	objcopy -S --add-gnu-debuglink=linked.debug whole linked
	record -N ./linked
	fields symbol
	has out '^hot$'

	objcopy -S whole stripped
	xz <linked.debug >mini.xz
	objcopy --add-section .gnu_debugdata=mini.xz stripped mini
	rm linked.debug
	record -N ./mini
	fields symbol
	has out '^hot$'
	record -N ./stripped
	fields symbol
	has out '^stripped\+0x[0-9a-f]+$'
}

other_build() {
	spinner program old
	record -N ./program
	mkdir -p "root$PWD"
	mv program "root$PWD"
	spinner program new
	fields symbol
	lacks out '^(old|new)$'
	has out '^program\+0x'
	equal "$(grep -c 'program.*build ID.*--symfs' err)" 1
	fields symbol --symfs root
	has out '^old$'

	record ./program
	head -c 1000 "root$PWD/program" >damaged
	mv damaged program
	fields symbol
	has out '^new$'
	rm -r .debug
	fields symbol
	has out '^program\+0x'
}

replaced_meanwhile() {
	spinner program old
	spinner next new
	record -N sh -c 'ln program kept; ./program; mv next program; ./program'
	fields symbol
	equal "$(grep -E '^(old|new|program\+)' out | cut -c1-3 | uniq | xargs)" 'pro new'
}

opened_and_closed() {
	spinner one.so one -shared -fPIC
	spinner two.so two -shared -fPIC
	spinner last last
	gcc -x c -o program - <<-END
		#include <dlfcn.h>
		#include <unistd.h>
		static void run(const char *path) {
			void *library = dlopen(path, RTLD_NOW);
			((int (*)(void))dlsym(library, "main"))();
			dlclose(library);
		}
		int main(void) { run("./one.so"); run("./two.so"); return execl("last", "last", NULL); }
	END
	record ./program
	fields symbol
	equal "$(grep -xE 'one|two|last' out | uniq | xargs)" 'one two last'
}

container() {
	need_root
	mkdir inside
	# The recorder copies the file while the process lives.
	spinner program contained -DROUNDS=500000000
	record unshare -m sh -c 'mount -t tmpfs none inside; mv program inside; inside/program'
	fields symbol
	has out '^contained$'
}

bpf_program() {
	need_root
	load-bpf run &
	trap 'kill $!' EXIT
	sleep 0.3
	record -p $! sleep 0.5
	fields symbol
	has out '^bpf_prog_[0-9a-f]{16}_planted$'
	same "$(grep -c bpf_prog_ out)" "$(perf script -F ip,sym | grep -c bpf_prog_)"
}

# jit FORMAT: code in anonymous memory, and then other code at the same address.
jit() {
	record -- jit-symbols "$1" >pid
	fields symbol
	rm -f "/tmp/perf-$(<pid).map"
	equal "$(grep '^jitted' out | uniq | xargs)" "$2"
}

check "python3 has the symbols that perf gives it" as_perf /usr/bin/python3 -SIc \
	'import json, time; [(json.dumps(list(range(100))), time.time()) for i in range(20000)]'
check "and gcc" as_perf g++ -O2 -S -o /dev/null "$ROOT/tools/tests/programs/stacks.cc"
check "and a C++ program" as_perf stacks 1000000
check "DWARF stacks are as deep as perf's" dwarf
check "a C++ name" demangled _ZN5space4Type6methodEi space::Type::method
check "a Rust name" demangled _ZN4core3fmt5write17h0123456789abcdefE core::fmt::write
check "and a newer one" demangled _RNvCs1234_7mycrate3hot mycrate::hot
check "source lines and inlined functions" lines
check "separate debug files and MiniDebugInfo" debug_files
check "another build is never used; the cache and --symfs are" other_build
check "a program that is replaced during the recording" replaced_meanwhile
check "libraries that are opened and closed, and exec" opened_and_closed
check "a file in another mount namespace" container
check "a BPF program that was there before" bpf_program
check "perf-PID.map" jit map jitted_first
check "jitdump on CLOCK_MONOTONIC" jit monotonic 'jitted_first jitted_second'
check "jitdump on the TSC" jit tsc 'jitted_first jitted_second'
finish
