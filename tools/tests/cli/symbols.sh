#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names and stacks of samples, judged by stock perf and by programs that the tests build.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/symbols.sh
. "$ROOT/tools/tests/symbols.sh"

# Where perf has no name, we give the file and an offset. It leaves the versions on.
as_perf() {
	record -- "$@"
	fields ip,symbol
	lacks err warning
	sed 's/^0x//; s/\t/ /' out | sort >ours
	perf script -F ip,sym | sed -E 's/^ *//; s/@@?[A-Z].*//' | sort >theirs
	same "$(wc -l <ours)" "$(wc -l <theirs)"
	grep -vE ' (\[unknown\]|.*@plt)$' theirs >named
	(($(wc -l <named) > 50))
	comm -13 ours named | silent
}

# Every function of a library, which has many aliases.
aliases() {
	local library

	library=$(g++ -print-file-name="$1")
	functions_of -D "$library" | samples_at "$library"
	fields symbol
	perf script -F ip,sym | sed -E 's/^ *[0-9a-f]+ //; s/@.*//' | identical out -
}

versions() {
	spinner library.so hot -shared -fPIC
	objcopy --redefine-sym hot=hot@@V_1 library.so
	nm library.so | awk '/hot@/ { print $1 }' | samples_at library.so
	fields symbol
	equal "$(<out)" hot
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

# Without frame pointers, through the C library, and for a system call through the vdso.
dwarf_32_bit() {
	gcc -m32 -O1 -fomit-frame-pointer -fno-pie -no-pie -nostdlib -o program -x c - \
		-x none /usr/lib32/libc.so.6 -Wl,--dynamic-linker=/usr/lib32/ld-linux.so.2 <<-END
		void qsort(void *, unsigned, unsigned, int (*)(void));
		int getppid(void), _exit(int);
		__attribute__((noipa)) int compare(void) {
			for (volatile int i = 0; i < 100000000; i++);
			for (int i = 0; i < 1000000; i++) getppid();
			return 0; }
		__attribute__((noipa)) int sort(void) { qsort((int[2]){ 0 }, 2, 4, compare); return 1; }
		void _start(void) { _exit(sort() - 1); }
	END
	record -F 1000 "$@" ./program
	fields stack
	has out '(^|;)_start;sort;qsort(;[^;]+)*;compare$'
	has out '(^|;)_start;sort;qsort(;[^;]+)*;compare;getppid;__kernel_vsyscall'
}

# JIT code with no frame pointer calls a function.
jit_unwinding() {
	record -F 1000 --call-graph dwarf -- jit-symbols unwind
	fields stack
	has out '^_start;.*;main;(run_caller;)?jitted_caller;spin$'
}

demangled() {
	spinner program "$1" -no-pie
	nm program | awk -v name="$1" '$3 == name { print $1 }' | samples_at program
	fields symbol
	equal "$(<out)" "$2"
}

# lines CC-OPTION...
lines() {
	spinner program hot -g -fno-omit-frame-pointer "$@"
	record -g ./program
	fields symbol,srcline,stack --inline
	has out $'\t.*spin.c:3\t.*;main;(hot|spin);inlined$'
}

# dwz moves what two programs have in common, such as the inlined function's name, to a third file.
shared_dwarf() {
	spinner program hot -g -gdwarf-4
	spinner other cold -g -gdwarf-4
	dwz -m shared.debug program other
	record ./program
	fields symbol --inline
	has out '^inlined$'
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
	spinner program contained -DLINGER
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
check "of the C library's aliases we show the one that perf shows" aliases libc.so.6
check "and of the C++ library's" aliases libstdc++.so.6
check "a symbol's version is left off" versions
check "DWARF stacks are as deep as perf's" dwarf
check "and those of a 32-bit program are whole" dwarf_32_bit --call-graph dwarf
check "a jitdump's unwind tables are used" jit_unwinding
check "a C++ name" demangled _ZN5space4Type6methodEi space::Type::method
check "a Rust name" demangled _ZN4core3fmt5write17h0123456789abcdefE core::fmt::write
check "and a newer one" demangled _RNvCs1234_7mycrate3hot mycrate::hot
# shellcheck disable=SC2016
check "one with escapes, letters that are not ASCII, and LLVM's suffix" demangled \
	'_ZN34_$LT$$RF$T$u20$as$u20$a..Trait$GT$13gr$uf6$$udf$e17h0000000011111111E.llvm.123' \
	'<&T as a::Trait>::größe'
printf -v long 'n%01500d' 0
check "a very long C++ name" demangled "_ZN5space1501${long}Ev" "space::$long"
check "source lines and inlined functions" lines
check "with split DWARF" lines -gsplit-dwarf
check "and its older form" lines -gsplit-dwarf -gdwarf-4
check "and with DWARF that programs share" shared_dwarf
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
