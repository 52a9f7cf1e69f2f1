#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command line before a subcommand takes over.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

lost() {
	exits 2 perf-hwclock "${@:2}"
	has err "$1"
	has err '^  record '
	lacks out .
}
check "no subcommand lists them" lost '^usage: '
check "so does a wrong one" lost "unknown subcommand 'recrod'" recrod
check "and an option in its place" lost "comes first, before '-i'" -i x report

help_and_version() {
	local word

	for word in help --help -h; do
		exits 0 perf-hwclock $word
		has out '^  convert '
	done
	exits 0 perf-hwclock help convert
	has out '^usage: perf hwclock convert'
	for word in version --version -v; do
		exits 0 perf-hwclock $word
		has out '^perf-hwclock [0-9]+\.[0-9]+\.[0-9]+$'
	done
}
check "help and the version, in perf's spellings" help_and_version

finish
