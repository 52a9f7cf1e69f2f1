#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "explain --host" beside reading its two files apart, on a generated host's file of
# MB=2000 megabytes. Then, unless EXITS=0, what recording adds to an exit in the test VM.
# shellcheck source=tools/bench/lib/race.sh
. "$(dirname "$0")/lib/race.sh"

: "${MB:=2000}" "${EXITS:=1}"
cd "$dir"

apart() {
	perf-hwclock "$1" -i guest.data --marks marks.csv
	perf-hwclock "$1" -i host.data
}

reading() {
	local joined=(perf-hwclock explain -i guest.data --marks marks.csv --host host.data)

	# A round has a hundred exits in its span, and takes 25 kB.
	make-host -n $((MB * 40)) >/dev/null
	for _ in 1 2 3; do
		run joined 1 "${joined[@]}"
		run explain 1 apart explain
		run report 1 apart report
	done
	awk -v mb="$(du -m host.data | cut -f1)" -v peak="$(peak "${joined[@]}")" \
		-v joined="${best[joined]}" -v explain="${best[explain]}" -v report="${best[report]}" 'BEGIN {
		printf "explain --host on %d MB: %.2f s and %d MB of memory\n", mb, 1 / joined, peak
		printf "  %.2f times as long as explain on each file, and %.2f times report on each\n",
			explain / joined, report / joined }'
	rm ./*.data
}

# On the emulated host: each recorder in turn, while the guest executes CPUID.
measure_exits() {
	local rounds=(exits.{1,2,3}.{alone,ours,perf}) round recorder word value
	# A recorder starts this once its events are on, which takes seconds here.
	local hold=(sh -c 'echo >started; read -r _ <ended')

	mkdir /tmp/work && cd /tmp/work && mkfifo out started ended
	CPUS=1 guest "hosted ${rounds[*]}" >out &
	exec 3<out
	read -r -u 3
	for round in "${rounds[@]}"; do
		case $round in
		*alone) "${hold[@]}" & ;;
		*ours) perf-hwclock record -qN --kvm -o ours.data -- "${hold[@]}" & ;;
		*perf) perf kvm stat record -a -- "${hold[@]}" &>/dev/null & ;;
		esac
		recorder=$!
		read -r <started
		touch "go.$round"
		while read -r -u 3 word value && [ "$word" != ready ]; do
			[ "$word" != cpuid ] || echo "${round##*.} $value"
		done
		echo >ended
		wait "$recorder" || exit
	done
	touch go.end
	wait
}

((!MB)) || reading
((!EXITS)) || "$ROOT/selftests/vm/host.sh" "$(declare -f measure_exits); measure_exits" | awk '
	!($1 in least) || $2 < least[$1] { least[$1] = $2 }
	END {
		ours = least["ours"] - least["alone"]; perf = least["perf"] - least["alone"]
		printf "an emulated exit takes %.1f us; --kvm adds %.1f us, and perf kvm stat record %.1f us: %.2f times as much\n",
			least["alone"] / 1000, ours / 1000, perf / 1000, ours / perf
	}'
