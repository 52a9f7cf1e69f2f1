#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of the pristine tree: $KSRC, or Debian's linux-source-$KVER,
# which is fetched into the cache when it is not there yet. With --config, do
# the same for the .config of Debian's amd64 kernel, and with --binary for a
# directory that has that kernel's bzImage, the modules that it needs to mount
# the host's files, and those that make it a KVM host.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/scripts/debian.sh
. "$ROOT/tools/scripts/debian.sh"

case $KVER in
6.1) release=bookworm image=linux-image-amd64 ;;
6.12) release=bookworm image=linux-image-6.12-amd64 ;;
*) release=trixie-backports image=linux-image-amd64 ;;
esac

# unpack PACKAGE...: into deb/.
unpack() {
	local file

	private_apt apt-get download "$@" >&2 ||
		die "Debian does not offer $1 (backports rotate);" \
			"give any Linux $KVER tree with KSRC=DIR"
	for file in ./*.deb; do
		dpkg-deb -x "$file" deb
	done
}

fetch_pristine() {
	say "Fetching Linux $KVER"
	use_release deb $release
	unpack "linux-source-$KVER"
	tar --no-same-owner -I 'xz -T0' -xf "deb/usr/src/linux-source-$KVER.tar.xz"
	mv "linux-source-$KVER" result
}

fetch_config() {
	use_release deb $release
	unpack "linux-config-$KVER"
	xz -dc deb/usr/src/*/config.amd64_none_amd64.xz >result
}

# copy_modules VERSION DIR NAME...: with those that they need, numbered in the order of loading.
copy_modules() {
	local module count=10

	mkdir -p "$2"
	modprobe -C /dev/null -d "$PWD/deb" -S "$1" --show-depends -a "${@:3}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		((++count))
		xz -dcf "$module" >"$2/$count-$(basename "$module" .xz)"
	done
}

fetch_binary() {
	local PATH=$PATH:/usr/sbin:/sbin packages modules version

	say "Fetching Debian's binary of Linux $KVER"
	use_release deb $release
	mapfile -t packages < <(private_apt apt-cache depends --recurse --important $image |
		grep -E "^linux-(image|binary|modules)-${KVER/./\\.}[.+-].*amd64\$")
	((${#packages[@]})) || die "Debian no longer offers a binary of Linux $KVER"
	unpack "${packages[@]}"

	mkdir result
	cp "$(find deb -type f -name 'vmlinuz*' -print -quit)" result/bzImage
	[ -e deb/lib ] || ln -s usr/lib deb/lib
	modules=(deb/lib/modules/*) version=${modules[0]##*/}
	depmod -b deb "$version"
	copy_modules "$version" result/modules virtio_pci 9pnet_virtio 9p
	copy_modules "$version" result/kvm-modules kvm_amd
}

what=pristine
case ${1:-} in
--config | --binary) what=${1#--} ;;
*) [ -z "${KSRC:-}" ] || exec echo "$KSRC" ;;
esac
series "$KVER" >/dev/null
name=$what
# The cache may have a directory that was filled in another way.
[ "$what" != binary ] || name+=-$(declare -f fetch_binary copy_modules | sha256sum | cut -c-8)
fetched "$CACHE/$KVER/$name" "fetch_$what"
