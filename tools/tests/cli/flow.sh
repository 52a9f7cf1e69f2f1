#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Control flow in generated programs, whose generator knows what ran.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

readonly INPUT=(--raw -i trace --image image@0x400000 --tsc-khz 2000000
	--tsc-art-ratio 100:2 --mtc-period 3)

branches() {
	perf-hwclock script "${INPUT[@]}" --csv --kind call,return,interrupt,resume \
		--fields kind,ip,addr "$@" | sed 1d
}

# exact FIRST-SEED LAST-SEED STEPS
exact() {
	for seed in $(seq "$1" "$2"); do
		echo "seed $seed"
		make-flow "$seed" "$3" image trace >truth
		exits 0 perf-hwclock functions "${INPUT[@]}" --json -j2
		same "$(jq -r '"\(.instructions) \(.errors)"' out)" "$(tail -n 1 truth) 0"
		branches -j2 | identical - <(sed '$d' truth)
		perf-hwclock functions "${INPUT[@]}" --json -j1 | cmp - out
	done
}

# Nothing is made up: what is decoded is in the truth, and in its order.
missing_code() {
	for seed in {2..40..2}; do
		echo "seed $seed"
		make-flow "$seed" 20000 image trace >truth
		truncate -s $((14 * 128)) image
		exits 0 perf-hwclock functions "${INPUT[@]}" --json
		equal "$(jq '.errors > 0' out)" true
		has err 'is not at hand; .*--image'
		lacks err 'is not what the trace ran'
		branches 2>/dev/null >found
		awk 'NR == FNR { found[NR] = $0; count = NR; next } $0 == found[at + 1] { at++ }
			END { exit at < count }' found truth
		cat found >>all-found
		cat truth >>all-truth
	done
	(($(wc -l <all-found) * 2 > $(wc -l <all-truth)))
}

wrong_code() {
	make-flow 1 20000 other trace >/dev/null
	make-flow 2 0 image other >/dev/null
	exits 0 perf-hwclock functions "${INPUT[@]}" --json
	equal "$(jq '.errors > 0' out)" true
	has err 'is not what the trace ran; give the file that ran'

	# "jmp ." needs no packet, however long it runs.
	printf '\xeb\xfe%.0s' {1..1024} >image
	exits 0 timeout 60 perf-hwclock functions "${INPUT[@]}" --json
	equal "$(jq '.errors > 0' out)" true

	# Nor does "call .", whose stack only grows.
	printf '\xe8\xfb\xff\xff\xff%.0s' {1..400} >image
	exits 0 timeout 60 perf-hwclock functions "${INPUT[@]}" --folded
}

# The decoder's buffers are sized by the trace.
tiny() {
	make-flow 1 100 image whole >/dev/null
	for size in {1..80}; do
		head -c "$size" whole >trace
		exits 0 timeout 10 perf-hwclock functions "${INPUT[@]}" --json -j1
		equal "$(jq '.instructions | type == "number" and . < 1000' out)" true
	done
}

check "every branch and instruction of 40 programs" exact 1 40 20000
check "and of traces long enough for two threads" exact 41 42 2000000
check "missing code is an error, and decoding goes on after it" missing_code
check "so is code that did not run" wrong_code
check "a trace of a few bytes ends" tiny

finish
