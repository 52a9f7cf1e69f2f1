#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "perf hwclock record" beside "perf record", run in turns; medians of RUNS.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tests/tap.sh"
# shellcheck source=tools/bench/lib/median.sh
. "$ROOT/tools/bench/lib/median.sh"
set -e -o pipefail
cd "$SCRATCH"

: "${RUNS:=11}"
sampling=(-q -e cpu-clock -F 20000 -g -o perf.data)
work=(busy -n 3000)

# elapsed_ns COMMAND...
elapsed_ns() {
	local start=${EPOCHREALTIME/./}

	"$@" >/dev/null
	echo $(((${EPOCHREALTIME/./} - start) * 1000))
}

# lost ADD: perf's closing count repeats its LOST records; ours adds to them.
lost() {
	perf report -D 2>/dev/null | awk -F: -v add="$1" '
		/PERF_RECORD_LOST:/ { during += $NF }
		/PERF_RECORD_LOST_SAMPLES/ { last += $NF }
		END { print (add ? during + last : during > last ? during : last) + 0 }'
}

# row LABEL OURS PERFS DIVISOR
row() {
	awk -v label="$1" -v a="$2" -v b="$3" -v d="$4" 'BEGIN {
		printf "%-38s %9.3f %9.3f %7s\n", label, a / d, b / d,
			b ? sprintf("%.2f", a / b) : "-" }'
}

# Fill the build-ID cache, which both use.
perf record -q --no-bpf-event -o perf.data true
perf-hwclock record -q true
for ((run = 0; run < RUNS; run++)); do
	"${work[@]}" >>bare
	perf-hwclock record "${sampling[@]}" "${work[@]}" >>ours
	lost 1 >>ours.lost
	# Its thread for BPF events holds up perf's exit by as much as a second.
	perf record --no-bpf-event "${sampling[@]}" "${work[@]}" >>perfs
	lost 0 >>perfs.lost
	elapsed_ns perf-hwclock record -q true >>ours.true
	elapsed_ns perf record -q --no-bpf-event true >>perfs.true
	((run >= 3)) || elapsed_ns perf record -q true >>perfs.default
done

printf '%-38s %9s %9s %7s\n' "record, beside $(perf --version)" hwclock perf ratio
row "slowdown at 20 kHz with call chains" "$(median ours)" "$(median perfs)" "$(median bare)"
row "lost samples, all runs" "$(($(paste -sd+ ours.lost)))" "$(($(paste -sd+ perfs.lost)))" 1
row "'true', s" "$(median ours.true)" "$(median perfs.default)" 1e9
row "'true', s; perf with --no-bpf-event" "$(median ours.true)" "$(median perfs.true)" 1e9
