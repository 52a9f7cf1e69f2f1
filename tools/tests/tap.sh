# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the shell tests. A test is a function that "check" runs under
# "set -e" in an empty directory; its output is shown when it fails.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
: "${BUILD:=$ROOT/build}" "${CORPUS:=$ROOT/../shared/traces}" "${KVER:=6.12}"
export ROOT BUILD CORPUS KVER
export PATH=$BUILD:$BUILD/tests/programs:$PATH

# Under the build directory, so that the VM can write there too.
SCRATCH=$(mkdir -p "$BUILD/tmp" && mktemp -d "$BUILD/tmp/XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
# Keep the user's perf configuration and build-ID cache out of the results.
export HWCLOCK_CACHE=${HWCLOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-hwclock}
export HOME=$SCRATCH LC_ALL=C
unset PERF_BUILDID_DIR

tap_count=0 tap_failed=0
readonly TAP_SKIP=77

# check DESCRIPTION FUNCTION [ARG...]
check() {
	# Tests see these names too.
	local tap_what=$1 tap_dir=$SCRATCH/$((++tap_count))

	shift
	mkdir "$tap_dir"
	(
		set -eE -o pipefail
		trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
		cd "$tap_dir"
		"$@"
	) >"$tap_dir.log" 2>&1
	case $? in
	0) echo "ok $tap_count - $tap_what" ;;
	"$TAP_SKIP") echo "ok $tap_count - $tap_what # SKIP $(tail -n 1 "$tap_dir.log")" ;;
	*)
		echo "not ok $tap_count - $tap_what"
		tail -n 60 "$tap_dir.log" | sed 's/^/#   /'
		tap_failed=1
		;;
	esac
}

finish() {
	echo "1..$tap_count"
	return $tap_failed
}

skip() {
	echo "$*"
	exit $TAP_SKIP
}

fail() {
	echo "$*" >&2
	exit 1
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

need_corpus() {
	[ -d "$CORPUS/quipper" ] || skip "no recordings in $CORPUS; set CORPUS"
}

# equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# same ACTUAL EXPECTED: for two computed values. What failed commands leave does not count.
same() {
	equal "$1" "$2"
	[[ ! $1 =~ ^([[:space:]]|0|null)*$ ]] || fail "nothing to compare: both are '$1'"
}

# identical FILE FILE: they have the same text, and some. Either can be a pipe, or "-".
identical() {
	local dir

	dir=$(mktemp -d "$SCRATCH/identical.XXXXXX")
	cat "$1" >"$dir/actual"
	cat "$2" >"$dir/expected"
	[ -s "$dir/expected" ] || fail "nothing to compare: $2 is empty"
	diff "$dir/actual" "$dir/expected" >"$dir/diff" || fail "$(head -n 40 "$dir/diff")"
	rm -r "$dir"
}

# subset PART WHOLE: the file PART has lines, and each of them is in WHOLE.
subset() {
	local part missing

	part=$(sort -u "$1")
	[ -n "$part" ] || fail "nothing to compare: $1 is empty"
	missing=$(awk 'FILENAME != "-" { whole[$0]; next } !($0 in whole)' "$2" - <<<"$part")
	[ -z "$missing" ] || fail "not in $2:"$'\n'"$(head -n 40 <<<"$missing")"
}

# COMMAND | silent: it succeeds, and prints nothing but empty lines.
silent() {
	local output

	output=$(cat)
	[ -z "$output" ] || fail "unexpected output:"$'\n'"$(head -n 40 <<<"$output")"
}

# has FILE REGEX
has() {
	grep -aqE -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -n 40 "$1")"
}

# lacks FILE REGEX
lacks() {
	[ -f "$1" ] || fail "no file $1"
	! grep -aE -- "$2" "$1" || fail "unexpected '$2' in $1"
}

# exits STATUS COMMAND...: the output goes to the files "out" and "err".
exits() {
	local want=$1 got=0

	shift
	"$@" >out 2>err || got=$?
	[ $got = "$want" ] || fail "$* exited $got, not $want: $(cat err)"
}

# artifact NAME: the path of something built from the tree $KVER.
artifact() {
	"$ROOT/tools/scripts/artifact.sh" "$@"
}

# [CLOCK=...] [APPEND=...] [KERNEL=stock] vm COMMAND: run it in this directory.
vm() {
	"$ROOT/selftests/vm/run.sh" "$@"
}
