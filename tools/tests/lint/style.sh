#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Formatting, shell scripts, licence tags and man pages.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/passed.sh
. "$ROOT/tools/tests/passed.sh"

# on_files GLOB COMMAND...
on_files() {
	cd "$ROOT"
	find .ci kernel selftests tools Documentation -type f -name "$1" -print0 |
		xargs -0 "${@:2}"
}

untagged() {
	{ on_files "$1" grep -L SPDX-License-Identifier || true; } | silent
}

licence_tags() {
	untagged '*.[ch]'
	untagged '*.sh'
	untagged '*.mk'
}

# A script can source only files that are not executable.
shell_scripts() {
	local sourced script failed=0

	sourced=$(shellcheck --version && digest selftests tools -name '*.sh' ! -executable)
	cd "$ROOT"
	for script in .ci/run $(on_files '*.sh' echo); do
		bash -ec 'unless_passed "$@"' - "$sourced $(sha256sum "$script")" shellcheck -x "$script" ||
			failed=1
	done
	return $failed
}

man_pages() {
	on_files '*.[1-8]' -n1 groff -man -ww -t -z 2>&1 | silent
}

check "clang-format" on_files '*.[ch]' clang-format --dry-run --Werror
check "also of C++" on_files '*.cc' clang-format --dry-run --Werror
check "shellcheck" shell_scripts
check "every source file has a licence tag" licence_tags
check "the man pages render without warnings" man_pages
finish
