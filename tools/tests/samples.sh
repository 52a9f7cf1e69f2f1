# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Our reading of a recording beside that of the perf on PATH.

SPIN=(awk 'BEGIN { for (i = 0; i < 1000000; i++) n += i }')

# Time, thread, event and IP of each sample, sorted.
ours() {
	list-records "$1" | awk '$1 == "sample" { print $2, $3, $4, $5 }' | sort
}

perfs() {
	perf script -f -i "$1" --ns --no-itrace -G -F pid,tid,time,event,ip |
		awk '{ sub(/\./, "", $2); sub(/^0+/, "", $2); sub(/:$/, "", $2)
			sub(/:$/, "", $3); print $2, $1, $3, $4 }' | sort
}

same_as_perf() {
	ours "$1" >our.list 2>err
	perfs "$1" >perf.list
	[ -s perf.list ] || fail "perf found no samples"
	diff our.list perf.list
	lacks err .
}

record() {
	perf record -q -N --no-bpf-event -e cpu-clock:u -F 10000 "$@" -- "${SPIN[@]}"
}

# Put the unpatched perf of the tree $KVER first on PATH.
use_stock_perf() {
	local perf

	perf=$(artifact stock-perf) || exit
	mkdir "$SCRATCH/bin"
	ln -s "$perf" "$SCRATCH/bin/perf"
	PATH=$SCRATCH/bin:$PATH
}
