# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the tests of names and stacks.

# Only the servers that a test starts are to be asked.
unset DEBUGINFOD_URLS

record() {
	HOME=$PWD
	perf-hwclock record -q -F 5000 -e "${EVENT:-cpu-clock}" "$@"
}

# fields LIST [OPTION...]: of each sample, into "out", with tabs between them.
fields() {
	exits 0 perf-hwclock script --csv --kind sample --fields "$@"
	python3 -c 'import csv, sys
for row in list(csv.reader(sys.stdin))[1:]: print(*row, sep="\t")' <out >rows
	mv rows out
}

# spinner OUTPUT FUNCTION [CC-OPTION...]: a program that spends its time in FUNCTION.
# With -DLINGER it then stays for a second, so that even a busy recorder finds its container.
spinner() {
	cat >spin.c <<-END
		#include <unistd.h>
		static inline __attribute__((always_inline)) void inlined(void) {
			for (volatile int i = 0; i < ROUNDS; i++); }
		__attribute__((noipa)) static void spin(void) __asm__("$2");
		static void spin(void) { inlined(); }
		const char unique_build[] = "$2";
		int main(void) {
			spin();
		#ifdef LINGER
			sleep(1);
		#endif
			return 0; }
	END
	gcc -O1 -w -o "$1" spin.c -DROUNDS=20000000 "${@:3}"
}

# samples_at FILE: a recording of FILE, with a sample at each address on standard input.
samples_at() {
	{
		readelf -lW "$1" | awk -v file="$(realpath "$1")" \
			'$1 == "LOAD" && / E / { print "map", $3, $5, $2, file }'
		sed 's/^/sample /'
	} | make-samples >perf.data
}

# functions_of NM-ARGUMENT...: the addresses of the functions.
functions_of() {
	nm "$@" | awk '$2 ~ /^[TtWi]$/ { print $1 }' | sort -u
}
