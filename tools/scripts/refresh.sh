#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Regenerate patches/ from where each line is edited:
#   a file that a patch creates    kernel/, selftests/ or Documentation/
#   an edit to an existing file    the patch itself
#   a commit message               the default version's patch
#   the cover letter               patches/cover-letter.in
# With KSRC=DIR BASE=REV, that git tree's commits after REV first become the
# series for its version. With --check, only say whether anything is stale.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

SELFTESTS=tools/testing/selftests/perf_hw_clock
ABI_PAGE=Documentation/userspace-api/perf_hw_clock.rst
FORMAT=(format-patch -q --zero-commit --no-signature --no-renames)

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
new=$tmp/patches

# The user's git settings must not show in the result.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_{AUTHOR,COMMITTER}_NAME=none GIT_{AUTHOR,COMMITTER}_EMAIL=none

# update_created_files: in the last commit, from their homes.
update_created_files() {
	local file

	for file in $(git show --format= --name-only --diff-filter=A); do
		if [[ $file == "$SELFTESTS"/* ]]; then
			find $SELFTESTS -type f -delete
			find "$ROOT/selftests" -maxdepth 1 -type f -exec cp -t $SELFTESTS {} +
		elif [[ $file == "$ABI_PAGE" ]]; then
			cp "$ROOT/Documentation/kernel-abi.rst" "$file"
		else
			cp "$ROOT/kernel/$file" "$file" ||
				die "a patch creates $file, so it belongs under kernel/"
		fi
	done
	git add -Af
}

# replay VERSION PATCH...: as commits, in a repository of just their files.
replay() {
	local version=$1 pristine file message

	shift
	if [[ -n ${KSRC:-} && $version == "$KVER" && -n ${BASE:-} ]]; then
		pristine=$tmp/base
		mkdir "$pristine"
		touched_files "$@" | xargs git -C "$KSRC" ls-tree --name-only "$BASE" |
			xargs git -C "$KSRC" archive "$BASE" | tar -xC "$pristine"
	elif [[ $version == "$KVER" ]]; then
		pristine=$(KVER=$version "$ROOT/tools/scripts/source.sh")
	else
		pristine=$(KSRC='' KVER=$version "$ROOT/tools/scripts/source.sh")
	fi

	git init -q -b main "$tmp/$version"
	cd "$tmp/$version"
	touched_files "$@" | copy_existing "$pristine" "$PWD"
	git add -Af
	git commit -qm base
	git tag base
	mkdir -p "$tmp/messages"

	for file; do
		git am -q "$file" || die "${file#"$ROOT"/} does not apply to $pristine"
		update_created_files
		message=$tmp/messages/$(git log -1 --format=%f)
		[ -e "$message" ] || git log -1 --format=%B >"$message"
		git commit -q --amend --cleanup=whitespace -F "$message"
	done
}

# Hunks move between point releases, and still apply.
same_patch() {
	[ -f "$2" ] && cmp -s <(sed 's/^@@ .*/@@/' "$1") <(sed 's/^@@ .*/@@/' "$2")
}

# store VERSION FILE: keep the old bytes if they will do, or link to a twin.
store() {
	local name=${2##*/} twin

	sed -i '/^index [0-9a-f]*\.\./d' "$2"
	for twin in "$new"/*/"$name"; do
		if [ ! -L "$twin" ] && same_patch "$2" "$twin"; then
			ln -s "../${twin#"$new"/}" "$new/$1/$name"
			return
		fi
	done
	if same_patch "$2" "$ROOT/patches/$1/$name"; then
		cp "$ROOT/patches/$1/$name" "$new/$1"
	else
		cp "$2" "$new/$1"
	fi
}

export_series() {
	local file fix

	mkdir -p "$new/$1"
	# Fixes that only some versions need stand before the numbered patches, as
	# they would be posted, so that the numbers are the same everywhere.
	for fix in $(git rev-list --reverse base..); do
		git log -1 --format=%b "$fix" | grep -q '^Fixes: ' || break
		git "${FORMAT[@]}" -o "$tmp/$1.out" --start-number 0 -1 "$fix"
		git tag -f base "$fix" >/dev/null
	done
	git "${FORMAT[@]}" -o "$tmp/$1.out" --numbered base
	for file in "$tmp/$1.out"/*; do
		store "$1" "$file"
		echo "${file##*/}" >>"$new/$1/series"
	done
	{
		sed "s/@VERSION@/$1/; s/@COUNT@/$(git rev-list --count base..)/" \
			"$ROOT/patches/cover-letter.in"
		echo
		git shortlog -w72,2,4 base..
		git diff --stat=72 --summary base
	} >"$new/$1/cover-letter.txt"
}

all=$(versions)
[[ -z ${BASE:-} ]] || grep -qxF "$KVER" <<<"$all" || all+=" $KVER"
for version in $all; do
	if [[ -n ${BASE:-} && $version == "$KVER" ]]; then
		git -C "${KSRC:?BASE needs KSRC}" "${FORMAT[@]}" -o "$tmp/import" "$BASE"
		patches=("$tmp/import"/*)
	else
		mapfile -t patches < <(series "$version")
	fi
	replay "$version" "${patches[@]}"
	export_series "$version"
done

while read -r file; do
	grep -qxF "+++ b/$file" "$new/$DEFAULT_KVER"/*.patch ||
		die "no patch creates kernel/$file"
done < <(find "$ROOT/kernel" -type f -printf '%P\n')

cp "$ROOT/patches/cover-letter.in" "$new"
if [ "${1:-}" = --check ]; then
	diff -rq --no-dereference "$ROOT/patches" "$new" >&2 ||
		die "the patches are stale; run 'make refresh'"
else
	rm -rf "$ROOT/patches"
	cp -a "$new" "$ROOT/patches"
fi
