#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of the pristine tree: $KSRC, or Debian's linux-source-$KVER,
# which is fetched into the cache when it is not there yet. With --config, do
# the same for the .config of Debian's amd64 kernel.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

# mirror NAME: where this machine's apt gets that archive.
mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --no-release-info --format '$(REPO_URI)' |
		grep -E "/$1(\.list)?/?\$" | sed -n 1p || true
}

# unpack PACKAGE: into deb/. A private apt state reaches other releases and
# leaves the system's alone.
unpack() {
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
	"${apt[@]}" download "$1" >&2 ||
		die "Debian does not offer $1 (backports rotate);" \
			"give any Linux $KVER tree with KSRC=DIR"
	dpkg-deb -x ./*.deb deb
}

fetch_pristine() {
	say "Fetching Linux $KVER"
	unpack "linux-source-$KVER"
	tar --no-same-owner -I 'xz -T0' -xf "deb/usr/src/linux-source-$KVER.tar.xz"
	mv "linux-source-$KVER" result
}

fetch_config() {
	unpack "linux-config-$KVER"
	xz -dc deb/usr/src/*/config.amd64_none_amd64.xz >result
}

what=pristine
if [ "${1:-}" = --config ]; then
	what=config
elif [ -n "${KSRC:-}" ]; then
	echo "$KSRC"
	exit
fi

series "$KVER" >/dev/null
path=$CACHE/$KVER/$what
mkdir -p "$CACHE/$KVER"
exec 9>"$path.lock"
flock 9
if [ ! -e "$path" ]; then
	rm -rf "$path.new"
	mkdir "$path.new"
	cd "$path.new"
	"fetch_$what"
	mv result "$path"
	rm -rf "$path.new"
fi
echo "$path"
