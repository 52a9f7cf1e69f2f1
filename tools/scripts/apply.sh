#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Apply the series for its version to the tree $KSRC, whole or not at all.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

[ -n "${KSRC:-}" ] || die "say which tree to patch: make apply KSRC=DIR"
list=$(series "$KVER")
mapfile -t patches <<<"$list"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
mkdir "$tmp"/{old,new}
touched_files "${patches[@]}" >"$tmp/files"
copy_existing "$KSRC" "$tmp/old" <"$tmp/files"
copy_existing "$KSRC" "$tmp/new" <"$tmp/files"

if grep -qw ns_clockid "$KSRC/include/uapi/linux/perf_event.h"; then
	die "the series is already applied; $KSRC is unchanged"
fi
(apply_patches "$tmp/new" "${patches[@]}") || die "$KSRC is unchanged"

# install_files FROM: replace, and never write into, files that may be hard links.
install_files() {
	local file

	while read -r file; do
		if [ -e "$1/$file" ]; then
			(cd "$1" && cp --parents --remove-destination "$file" "$KSRC") || return
		else
			rm -f "$KSRC/$file"
		fi
	done <"$tmp/files"
}

if ! install_files "$tmp/new"; then
	install_files "$tmp/old" 2>/dev/null || true
	die "cannot write to $KSRC; what had been written is undone"
fi
echo "Applied the ${#patches[@]} patches for Linux $KVER to $KSRC."
echo "Now enable CONFIG_PERF_HW_CLOCK (Kconfig.fragment) and build the kernel and perf."
