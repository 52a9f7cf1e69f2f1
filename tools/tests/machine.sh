# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Recording in the test VM, or with MACHINE=host on this machine, for a test to
# judge afterwards. Source tap.sh first.

guest=$SCRATCH/guest
mkdir "$guest"

# on_machine JOB...: run these functions of the test's there, in an empty
# directory that is also $HOME, and keep the files that they leave in $guest.
on_machine() {
	local status=0 script

	script="$(declare -p BUILD KVER guest && declare -f)
		set -ex; $(printf '%s;' "$@")"
	if [ "${MACHINE:-}" = host ]; then
		(cd "$guest" && HOME=$guest bash -c "$script") || status=$?
	else
		# Not on the host's files: writing to those makes more to record.
		vm "mkdir -m 777 /tmp/out; cd /tmp/out; HOME=/tmp/out
			trap 'tar -b 512 -cf \"$PWD/files\" .' EXIT; $script" || status=$?
		tar -xf files --no-same-owner -C "$guest"
	fi
	((!status)) || fail "$(tail -n 3 "$guest"/*.log)"
}

# The perf that judges: the installed one on a host, or else the tree's own.
judging_perf() {
	if [ "${MACHINE:-}" = host ]; then
		command -v perf
	else
		artifact stock-perf
	fi
}

# recorded NAME: skip the test, with the job's reason, if it left NAME.skip.
recorded() {
	[ ! -e "$guest/$1.skip" ] || skip "$(cat "$guest/$1.skip")"
}
