#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run TAP programs, $JOBS at a time, show what failed or was skipped, and add up
# the results. One that judges real schedules has the line "# Runs alone.", since
# another test's load would be a cause that it has not planted.
# Usage: run.sh TEST...
set -u

export CMOCKA_MESSAGE_OUTPUT=TAP
mkdir -p "$BUILD/logs"
totals=$(mktemp)
trap 'rm -f "$totals"' EXIT

count() {
	grep -acE "$1" "$log"
}

run_test() {
	local name log status skips good bad planned start=$SECONDS

	name=$(basename "$(dirname "$1")")/$(basename "$1" .sh)
	[[ $name == tree/* ]] && name+=-$KVER
	log=$BUILD/logs/${name//\//-}.log
	# The limit only catches hangs: a test may have to build kernels.
	timeout --foreground 3600 "$1" </dev/null >"$log" 2>&1
	status=$?

	skips=$(count '^(not )?ok .*# SKIP')
	good=$(($(count '^ok [0-9]') - $(count '^ok .*# SKIP')))
	bad=$(($(count '^not ok [0-9]') - $(count '^not ok .*# SKIP')))
	planned=$(grep -aE '^1\.\.[0-9]+' "$log" |
		awk -F. '{ n += $3 } END { print n + 0 }')
	if ((!bad && (status || !planned || planned != good + skips))); then
		echo "# exit status $status, $planned tests planned" >>"$log"
		bad=1
	fi

	exec 9>>"$totals"
	flock 9
	echo "$good $bad $skips" >&9
	if ((bad)); then
		cat "$log"
	elif ((skips)); then
		grep -aE '# SKIP' "$log"
	fi
	printf '%-4s %-36s %3d tests %4d s\n' \
		"$( ((bad)) && echo FAIL || echo ok)" "$name" \
		$((good + bad + skips)) $((SECONDS - start))
}

: "${JOBS:=$(nproc)}"
running=0 alone=()
for test; do
	if grep -qxI '# Runs alone\.' "$test"; then
		alone+=("$test")
		continue
	fi
	((running++ < JOBS)) || wait -n
	run_test "$test" &
done
wait
for test in "${alone[@]}"; do
	(run_test "$test")
done

if ((EUID && $(cat /proc/sys/kernel/perf_event_paranoid) > 2)); then
	echo "The tests that record on this machine need root or" \
		"'sysctl kernel.perf_event_paranoid=2'."
fi
awk -v tests=$# '{ passed += $1; failed += $2; skipped += $3 }
END {
	failed += tests - NR
	printf "%d passed, %d failed", passed, failed
	print skipped ? ", " skipped " skipped" : ""
	exit failed || !passed
}' "$totals"
