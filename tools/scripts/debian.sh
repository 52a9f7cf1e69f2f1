# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Fetching from Debian's archive into the cache. Source common.sh first.

# mirror NAME: where this machine's apt gets that archive.
mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --no-release-info --format '$(REPO_URI)' |
		grep -E "/$1(\.list)?/?\$" | sed -n 1p || true
}

# private_apt TOOL ARG...: apt with its state in this directory, which reaches
# other releases and leaves the system's state alone.
private_apt() {
	"$1" -qq -o "Dir::State=$PWD" -o "Dir::Cache=$PWD" \
		-o "Dir::Etc::SourceList=$PWD/sources.list" \
		-o Dir::Etc::SourceParts=/nonexistent -o Acquire::Languages=none \
		-o "APT::Sandbox::User=$(id -un)" "${@:2}"
}

# use_release deb|deb-src RELEASE: point private_apt at it.
use_release() {
	local key=/usr/share/keyrings/debian-archive-keyring.gpg main security

	command -v apt-get >/dev/null ||
		die "fetching needs Debian's apt; give a kernel tree with KSRC=DIR, and QEMU's with QEMU_SRC=DIR"
	main=${DEBIAN_MIRROR:-$(mirror debian)}
	security=$(mirror debian-security)
	[ -n "$main" ] || die "apt uses no Debian mirror; set DEBIAN_MIRROR=URL"
	{
		echo "$1 [signed-by=$key] $main $2 main"
		[[ -z $security || $2 == *-backports ]] ||
			echo "$1 [signed-by=$key] $security $2-security main"
	} >sources.list
	mkdir -p lists/partial
	private_apt apt-get update >&2
}

# fetched PATH FUNCTION: print PATH. If it is not there yet, FUNCTION runs in an
# empty directory, and what it leaves as "result" becomes PATH.
fetched() (
	mkdir -p "${1%/*}"
	exec 9>"$1.lock"
	flock 9
	if [ ! -e "$1" ]; then
		rm -rf "$1.new"
		mkdir "$1.new"
		cd "$1.new" || exit
		"$2"
		mv result "$1"
		rm -rf "$1.new"
	fi
	echo "$1"
)
