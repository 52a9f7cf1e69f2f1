# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The tree that builds run in: a copy of the pristine one that is brought up to
# date by rewriting only the files that differ, so that builds stay incremental.
# Source common.sh first.

PRISTINE=$(KVER=$KVER "$ROOT/tools/scripts/source.sh")
WORK=$CACHE/$KVER
[ -z "${KSRC:-}" ] || WORK+=-$(sha256sum <<<"$KSRC" | cut -c-12)
OUT=$WORK/out
TREE=$WORK/tree
mkdir -p "$OUT"

# Unpatched perf has a tree of its own, since it could share no object with the
# patched one. The kernels share three quarters of theirs.
use_stock_tree() {
	WORK+=/stock
	TREE=$WORK/tree
	mkdir -p "$WORK"
}

# Debian's tree never changes once unpacked; a user's may.
source_identity() {
	if [ -n "${KSRC:-}" ]; then
		find "$KSRC" -name .git -prune -o -type f -printf '%P %s %T@\n' |
			sort | sha256sum
	else
		sha256sum <"$PRISTINE/Makefile"
	fi
}

# Held until the calling shell or subshell ends.
lock_tree() {
	exec 9>"$TREE.lock"
	flock 9
}

kmake() {
	make -s -j"$(nproc)" KBUILD_BUILD_USER=perf-hwclock KBUILD_BUILD_HOST=vm "$@"
}

copy_pristine() {
	local identity

	identity=$(source_identity)
	[ "$(cat "$TREE.identity" 2>/dev/null)" != "$identity" ] || return 0
	rm -rf "$TREE" "$TREE".{identity,changed} "$WORK"/{kernel,perf,libperf,headers,arm64}
	mkdir "$TREE"
	if [ -n "${KSRC:-}" ]; then
		cp -a "$PRISTINE"/* "$TREE"
		kmake -C "$TREE" mrproper
	else
		cp -al "$PRISTINE"/* "$TREE"
	fi
	touch "$TREE.changed"
	echo "$identity" >"$TREE.identity"
}

# prepare_tree VARIANT [COUNT]: all but "stock" get the series, or its first patches.
prepare_tree() {
	local new=$TREE.new list patches file from

	copy_pristine
	rm -rf "$new"
	mkdir "$new"
	if [ "$1" != stock ]; then
		list=$(series "$KVER" | sed -n "1,${2:-\$}p")
		mapfile -t patches <<<"$list"
		touched_files "${patches[@]}" | copy_existing "$PRISTINE" "$new"
		apply_patches "$new" "${patches[@]}"
	fi

	find "$new" -type f -printf '%P\n' | sort -u -o "$TREE.changed" - "$TREE.changed"
	while read -r file; do
		from=$new/$file
		[ -e "$from" ] || from=$PRISTINE/$file
		! cmp -s "$from" "$TREE/$file" || continue
		# Never write in place: the file may be a link to the pristine one.
		rm -f "$TREE/$file"
		[ ! -e "$from" ] ||
			install -D -m "$(stat -c %a "$from")" "$from" "$TREE/$file"
	done <"$TREE.changed"
	rm -rf "$new"
}

# configure_kernel OBJDIR FRAGMENT...: tinyconfig and the fragments.
configure_kernel() {
	local dir=$1

	shift
	mkdir -p "$dir"
	cat "$TREE"/{kernel,arch/x86}/configs/tiny.config "$@" >"$dir/wanted.config"
	kmake -C "$TREE" O="$dir" KCONFIG_ALLCONFIG="$dir/wanted.config" allnoconfig
}
