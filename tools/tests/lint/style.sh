#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Formatting, shell scripts, licence tags and man pages.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# on_files GLOB COMMAND...
on_files() {
	cd "$ROOT"
	find .ci kernel selftests tools Documentation -type f -name "$1" -print0 |
		xargs -0 "${@:2}"
}

untagged() {
	equal "$(on_files "$1" grep -L SPDX-License-Identifier || true)" ''
}

licence_tags() {
	untagged '*.[ch]'
	untagged '*.sh'
	untagged '*.mk'
}

man_pages() {
	equal "$(on_files '*.[1-8]' -n1 groff -man -ww -t -z 2>&1)" ''
}

check "clang-format" on_files '*.[ch]' clang-format --dry-run --Werror
check "also of C++" on_files '*.cc' clang-format --dry-run --Werror
check "shellcheck" on_files '*.sh' shellcheck -x .ci/run
check "every source file has a licence tag" licence_tags
check "the man pages render without warnings" man_pages
finish
