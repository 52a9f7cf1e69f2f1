# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of script and report. programs/make-trace.c lists its words.

# shellcheck disable=SC2034
QUIPPER=$CORPUS/quipper/perf.data.intel_pt-4.14
# shellcheck disable=SC2034
MEMGAZE=$CORPUS/memgaze/ubench-500k_O3.data
# shellcheck disable=SC2034
DYNAMORIO=(--raw -i "$CORPUS/dynamorio/pt.bin" --tsc-art-ratio 308:2 --max-nonturbo-ratio 37)

# trace WORD...: write perf.data. An MTC is 400 ticks, and at CBR 40 a tick is
# two cycles. Thread 7 runs on CPU 0 unless the words have records of their own.
trace() {
	local records=()

	[[ " $* " =~ \ (aux|sample)= ]] || records=("in=0,7,2" aux=0)
	make-trace perf.data "$@" "${records[@]}"
}

# columns NAME,... [OPTION...]: those columns of script --csv, one row to a line.
# Warnings go to the file "err".
columns() {
	perf-hwclock script --csv "${@:2}" 2>err | awk -F, -v want="$1" '
		NR == 1 {
			for (i = 1; i <= NF; i++)
				place[$i] = i
			count = split(want, names)
			next
		}
		{
			for (i = 1; i <= count; i++) {
				value = $place[names[i]]
				printf "%s%s", value == "" ? "-" : value, i < count ? " " : "\n"
			}
		}'
}

# rows NAME,... [OPTION...]: the same for PT events but CBR, joined by commas.
rows() {
	columns "$1" --kind ^switch-in,switch-out,sample,cbr "${@:2}" | paste -sd, | sed 's/,/, /g'
}

# fact JQ_FILTER [OPTION...]: a value of report --json.
fact() {
	perf-hwclock report --json "${@:2}" 2>err | jq -cr "$1"
}

quiet() {
	equal "$(cat err)" ""
}
