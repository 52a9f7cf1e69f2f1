#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of the test VM's QEMU, building it first unless the cache has
# one that was made from the same inputs. It is Debian 12's QEMU 7.2, or the
# tree $QEMU_SRC, with qemu/hooks.patch and the hardware in qemu/testvm.
# With --tree, print the patched tree instead; its build directory is "build".
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/../../tools/scripts/common.sh"
# shellcheck source=tools/scripts/debian.sh
. "$ROOT/tools/scripts/debian.sh"

OURS=$ROOT/selftests/vm/qemu
WORK=$CACHE/qemu
TREE=$WORK/tree
# Where Debian keeps the firmware, which its QEMU source leaves out.
FIRMWARE=/usr/share/qemu:/usr/share/seabios
OPTIONS=(--target-list=x86_64-softmmu --without-default-features
	--without-default-devices --with-devices-x86_64=testvm --enable-kvm
	--enable-virtfs --enable-attr --enable-cap-ng --disable-debug-info
	--disable-qom-cast-debug --disable-werror --disable-install-blobs
	--extra-cflags='-w -ftrack-macro-expansion=0'
	--with-git-submodules=ignore --firmwarepath="$FIRMWARE")

fetch_qemu() {
	say "Fetching QEMU"
	use_release deb-src bookworm
	private_apt apt-get source --download-only qemu >&2
	dpkg-source --no-check -x qemu_*.dsc result >/dev/null
}

# Only files that differ are rewritten, so that a rebuild is incremental.
prepare_tree() {
	local new=$TREE.new

	rm -rf "$new"
	cp -a --link "$pristine" "$new" 2>/dev/null || cp -aT "$pristine" "$new"
	apply_patches "$new" "$OURS/hooks.patch"
	cp -r "$OURS/testvm" "$new/target/i386/tcg"
	cp "$OURS/devices.mak" "$new/configs/devices/x86_64-softmmu/testvm.mak"
	rsync -rlpc --delete --exclude=/build --exclude=.git "$new/" "$TREE"
	rm -rf "$new"
}

build_qemu() {
	prepare_tree
	if [ "$(cat "$TREE/build/options" 2>/dev/null)" != "${OPTIONS[*]}" ]; then
		rm -rf "$TREE/build"
		mkdir "$TREE/build"
		(cd "$TREE/build" && ../configure "${OPTIONS[@]}")
		echo "${OPTIONS[*]}" >"$TREE/build/options"
	fi
	ninja -C "$TREE/build" -j"$(nproc)" qemu-system-x86_64
	mkdir -p "${out%/*}"
	find "${out%/*}" -type f -mtime +7 -delete
	cp "$TREE/build/qemu-system-x86_64" "$out.new"
	mv "$out.new" "$out"
}

pristine=${QEMU_SRC:-$(fetched "$WORK/pristine" fetch_qemu)}
key=$({
	echo "${OPTIONS[*]}"
	cat "$pristine/VERSION" "$OURS"/{hooks.patch,devices.mak,testvm/*}
} | sha256sum | cut -c-16)
out=$WORK/out/qemu-$key

if [[ ! -e $out || ${1:-} == --tree ]]; then
	mkdir -p "$WORK"
	exec 9>"$TREE.lock"
	flock 9
	if [ ! -e "$out" ]; then
		say "Building QEMU with Intel PT, kvmclock, PEBS and IBS (log: $WORK/build.log)"
		logged "$WORK/build.log" build_qemu
	fi
	[ "${1:-}" != --tree ] || { prepare_tree && exec echo "$TREE"; }
fi
touch "$out"
echo "$out"
