#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of the pristine tree: $KSRC, or Debian's linux-source-$KVER,
# which is fetched into the cache when it is not there yet.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

# mirror NAME: where this machine's apt gets that archive.
mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --no-release-info --format '$(REPO_URI)' |
		grep -E "/$1(\.list)?/?\$" | sed -n 1p || true
}

# A private apt state reaches other releases and leaves the system's alone.
download() {
	local key=/usr/share/keyrings/debian-archive-keyring.gpg main security
	local apt=(apt-get -qq -o "Dir::State=$PWD" -o "Dir::Cache=$PWD"
		-o "Dir::Etc::SourceList=$PWD/sources.list"
		-o Dir::Etc::SourceParts=/nonexistent -o Acquire::Languages=none
		-o "APT::Sandbox::User=$(id -un)")

	command -v apt-get >/dev/null ||
		die "fetching Linux $KVER needs Debian's apt; give a tree with KSRC=DIR"
	main=${DEBIAN_MIRROR:-$(mirror debian)}
	security=$(mirror debian-security)
	[ -n "$main" ] ||
		die "apt uses no Debian mirror; set DEBIAN_MIRROR=URL or KSRC=DIR"
	case $KVER in
	6.1 | 6.12)
		echo "deb [signed-by=$key] $main bookworm main"
		[ -z "$security" ] ||
			echo "deb [signed-by=$key] $security bookworm-security main"
		;;
	*) echo "deb [signed-by=$key] $main trixie-backports main" ;;
	esac >sources.list
	mkdir -p lists/partial
	"${apt[@]}" update >&2
	"${apt[@]}" download "linux-source-$KVER" >&2 ||
		die "Debian does not offer linux-source-$KVER (backports rotate);" \
			"give any Linux $KVER tree with KSRC=DIR"
}

if [ -n "${KSRC:-}" ]; then
	echo "$KSRC"
	exit
fi

tree=$CACHE/$KVER/pristine
mkdir -p "$CACHE/$KVER"
exec 9>"$tree.lock"
flock 9
if [ ! -d "$tree" ]; then
	say "Fetching Linux $KVER"
	rm -rf "$tree.new"
	mkdir "$tree.new"
	cd "$tree.new"
	download
	dpkg-deb -x ./*.deb deb
	tar --no-same-owner -I 'xz -T0' -xf "deb/usr/src/linux-source-$KVER.tar.xz"
	mv "linux-source-$KVER" "$tree"
	rm -rf "$tree.new"
fi
echo "$tree"
