# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Linters are slow, so remember each exact input that has passed. Source tap.sh first.

# digest FIND-ARGUMENT...: of those files, with their names from the project's root.
digest() {
	(cd "$ROOT" && find -L "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
}

# unless_passed INPUTS COMMAND...: INPUTS is text that changes whenever the result could.
unless_passed() {
	local mark

	mark=$HWCLOCK_CACHE/lint/$(sha256sum <<<"${*//$ROOT/}" | cut -c-32)
	[ ! -e "$mark" ] || return 0
	"${@:2}"
	mkdir -p "${mark%/*}"
	touch "$mark"
}
export -f unless_passed
