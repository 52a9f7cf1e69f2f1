# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the scripts that work on kernel trees.
set -eu -o pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${HWCLOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-hwclock}
DEFAULT_KVER=6.12
export ROOT CACHE LC_ALL=C
# The kernel's makefiles must not inherit our own make's variables.
unset MAKEFLAGS MAKELEVEL MFLAGS O V VERSION

say() {
	echo "$*" >&2
}

die() {
	say "error: $*"
	exit 1
}

# show_progress LOG: how long a job has run and where it is, until it is killed.
show_progress() {
	local start=$SECONDS step

	while sleep 1; do
		printf -v step '  %d:%02d %.64s' $(((SECONDS - start) / 60)) \
			$(((SECONDS - start) % 60)) "$(tail -n 1 "$1")"
		if [ -t 2 ]; then
			printf '%s\e[K\r' "$step" >&2
		elif ((++seconds % 60 == 0)); then
			say "$step"
		fi
	done
}

# logged LOG COMMAND...: show the log's end, and stop, if the command fails.
logged() {
	local log=$1 job seconds=0 status=0

	shift
	# In the background because "||" would switch off "set -e" inside it.
	"$@" >"$log" 2>&1 &
	job=$!
	show_progress "$log" >/dev/null 9>&- &
	wait $job || status=$?
	kill $!
	[ ! -t 2 ] || printf '\e[K' >&2
	((status)) || return 0
	tail -n 40 "$log" >&2
	die "that failed; the whole log is $log"
}

# The versions that have a series, the default first.
versions() {
	echo $DEFAULT_KVER
	find "$ROOT/patches" -name series -printf '%h\n' | sed 's,.*/,,' |
		grep -vxF $DEFAULT_KVER | sort -V
}

# tree_version DIR
tree_version() {
	[[ -f $1/Makefile && -f $1/kernel/events/core.c ]] ||
		die "$1 is not a Linux source tree"
	awk '$1 == "VERSION" { v = $3 }
	     $1 == "PATCHLEVEL" { print v "." $3; exit }' "$1/Makefile"
}

# series VERSION: the paths of its patches, in order.
series() {
	[ -f "$ROOT/patches/$1/series" ] ||
		die "no series for Linux $1, only for $(versions | sort -V | xargs)"
	sed "s,^,$ROOT/patches/$1/," "$ROOT/patches/$1/series"
}

# touched_files PATCH...
touched_files() {
	sed -n 's,^diff --git a/.* b/,,p' "$@" | sort -u
}

# copy_existing FROM TO: copy those of the files on standard input that exist.
copy_existing() {
	local file

	while read -r file; do
		[ ! -e "$1/$file" ] || (cd "$1" && cp --parents "$file" "$2")
	done
}

# apply_patches DIR PATCH...: stop at the first that does not fit exactly.
apply_patches() {
	local dir=$1 file out

	shift
	for file; do
		out=$(patch -d "$dir" -p1 -F0 --force --no-backup-if-mismatch \
			-r - <"$file" 2>&1) && continue
		grep -B1 -vE '^(patching file|Hunk .* succeeded)' <<<"$out" >&2
		die "${file#"$ROOT"/} does not apply"
	done
}

if [ -n "${KSRC:-}" ]; then
	KVER=$(tree_version "$KSRC")
	KSRC=$(realpath "$KSRC")
fi
: "${KVER:=$DEFAULT_KVER}"
