#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run TAP programs, show what failed or was skipped, and add up the results.
# Usage: run.sh TEST...
set -u

export CMOCKA_MESSAGE_OUTPUT=TAP
passed=0 failed=0 skipped=0
mkdir -p "$BUILD/logs"

count() {
	grep -acE "$1" "$log"
}

for test; do
	name=$(basename "$(dirname "$test")")/$(basename "$test" .sh)
	[[ $name == tree/* ]] && name+=-$KVER
	log=$BUILD/logs/${name//\//-}.log
	SECONDS=0
	# The limit only catches hangs: a test may have to build a kernel.
	timeout 2400 "$test" </dev/null >"$log" 2>&1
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

	if ((bad)); then
		cat "$log"
	elif ((skips)); then
		grep -aE '# SKIP' "$log"
	fi
	printf '%-4s %-36s %3d tests %4d s\n' \
		"$( ((bad)) && echo FAIL || echo ok)" "$name" \
		$((good + bad + skips)) $SECONDS
	((passed += good, failed += bad, skipped += skips))
done

echo "$passed passed, $failed failed$( ((skipped)) && echo ", $skipped skipped")"
((passed && !failed))
