#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bash ignores the status of <(...), and of $(...) in an argument. A comparison of two of them
# would pass when both commands fail, so tests use the helpers in tap.sh that need a result.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# A double-quoted word, with any quotes inside its $(...), $((...)) or <(...).
# shellcheck disable=SC2016 # for perl
GRAMMAR='(?(DEFINE)
	(?<parens>\((?:\\.|\x27[^\x27]*\x27|(?&quoted)|(?&parens)|[^()\\"\x27])*+\))
	(?<quoted>"(?:\\.|\$(?&parens)|[^"\\])*+")
	(?<gap>(?:[ \t]|\\\n)+)
	(?<output>(?=(?:"[^"]*)\$\((?!\(|echo|printf|seq))(?&quoted)))'

# found PATTERN FILE...: print each command that matches.
found() {
	PATTERN=$GRAMMAR$1 perl -0777 -ne 'while (/$ENV{PATTERN}/gsx) {
		printf "%s:%d: %s\n", $ARGV, 1 + ($` =~ tr/\n//), $& }' "${@:2}"
}

# forbid PATTERN EXAMPLE ADVICE
forbid() {
	echo "$2" >example
	found "$1" example >matches
	has matches example:1
	cd "$ROOT"
	find tools/tests tools/bench -name '*.sh' ! -name comparisons.sh >"$OLDPWD/scripts"
	mapfile -t scripts <"$OLDPWD/scripts"
	found "$1" "${scripts[@]}" >"$OLDPWD/matches"
	[ ! -s "$OLDPWD/matches" ] || fail "$(cat "$OLDPWD/matches")"$'\n'"$3"
}

helpers_need_a_result() {
	local nothing

	for nothing in '' ' ' 0 null '0 0'; do
		(! (same "$nothing" "$nothing"))
	done
	(! (identical <(false) <(false)))
	(! (identical <(echo 1) <(echo 2)))
	(! (subset <(false) <(echo 1)))
	(! (subset <(seq 2) <(echo 1)))
	(! (false | silent))
	(! (echo 1 | silent))
	true | silent
	same 10 10
	seq 2 | identical - <(seq 2)
	subset <(echo 2) <(seq 3)
}

# shellcheck disable=SC2016 # these are patterns and examples
{
	check "no cmp, diff or comm reads a process substitution" forbid \
		'(?<![-\w,.])(?:cmp|diff|comm)(?&gap)(?:(?&gap)|(?&quoted)|[^\n|;&"])*?<\(' \
		'a | cmp - <(b)' "Use 'identical' or 'subset'."
	check "no 'equal' compares the output of two commands" forbid \
		'\bequal(?&gap)(?&output)(?&gap)(?&output)' \
		'equal "$(a "$1")" "$(b)"' "Use 'same'."
	check "no 'equal' takes a failed command for a silent one" forbid \
		'\bequal(?&gap)(?!"\$\((?:cat\ |<)[\w.]+\)")(?&output)(?&gap)(?:""|\x27\x27)(?=\s)' \
		'equal "$(a)" ""' "Pipe it to 'silent'."
}
check "the helpers fail when there is nothing to compare" helpers_need_a_result
finish
