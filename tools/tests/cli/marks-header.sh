#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-hwclock-marks.h: what a program marks is what the library reads back.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

round_trip() {
	write-marks "$1" m.csv | sort >made
	list-marks m.csv | sort | cmp - made
	equal "$(wc -l <made)" "$2"
	equal "$(cut -d '|' -f 3 made | sort -u | wc -l)" "$3"
}

edges() {
	write-marks edges m.csv >made
	list-marks m.csv | identical - <(head -n 1 made)
	list-marks second.csv | sort | identical - <(tail -n +2 made | sort)
}

write_error() {
	exits 0 write-marks full m.csv
	has err 'marks were lost: File too large'
}

# A C file, a C++ file and a shared library mark into one table.
standalone() {
	local strict=(-Wall -Wextra -Wshadow -Wconversion -pedantic -Werror)

	cp "$ROOT/tools/lib/include/perf-hwclock-marks.h" .
	cat >library.c <<-EOF
		#include "perf-hwclock-marks.h"
		__attribute__((visibility("default"))) void library(void)
		{
			hwmark("so");
		}
	EOF
	cat >main.cc <<-EOF
		#include "perf-hwclock-marks.h"
		extern "C" void library();
		int main()
		{
			if (hwmark_open("m.csv"))
				return 1;
			printf("%llu\n", __builtin_ia32_rdtsc());
			hwmark_now_ordered();
			{
				HWMARK_SCOPE("scope");
				hwmark_now_ordered();
				library();
				hwmark_now_ordered();
			}
			hwmark_now_ordered();
			printf("%llu\n", __builtin_ia32_rdtsc());
		}
	EOF
	gcc -std=c99 -O0 "${strict[@]}" -fvisibility=hidden -shared -fPIC -o library.so library.c
	g++ -std=c++11 -O2 "${strict[@]}" -o main main.cc ./library.so
	mapfile -t bracket < <(./main)

	list-marks m.csv >marks
	equal "$(cut -d '|' -f 4 marks | xargs)" "scope so"
	IFS='|' read -r begin end _ <marks
	inner=$(tail -n 1 marks | cut -d '|' -f 1)
	((bracket[0] <= begin && begin <= inner && inner <= end && end <= bracket[1]))
}

check "four threads, while another flushes" round_trip threads 60000 4
check "a child writes its own marks once" round_trip fork 3 2
check "odd names, extreme stamps and reopening" edges
check "a failed write is reported" write_error
check "the header alone, as strict C and C++, inside rdtsc brackets" standalone
finish
