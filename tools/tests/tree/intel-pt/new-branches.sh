# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# What programs/new-branches.c makes the emulator trace, judged by its source, perf and libipt.

# calls NAME: the errors, and how often each of the program's markers was entered.
calls() {
	HOME=$guest perf-hwclock functions -i "$guest/$1.data" --json | jq -r '[.errors, (.functions |
		sort_by(.name)[] | select(.name | test("^(at_(commit|end|fallback)|in_guest)$")) | "\(.name):\(.calls)")] | join(" ")'
}

# libipt 2.0 is older than these instructions.
fred_and_apx() {
	equal "$(calls fred-apx)" '0 at_commit:20 at_end:40'
	perf_flow "$stock" "$guest/fred-apx.data" | identical - <(our_flow fred-apx)
	equal "$(perf-hwclock script -i "$guest/fred-apx.data" --kind resume --csv | grep -c ,fred,)" 40
}

# transactions NAME: with no compressed returns, since libipt keeps the calls that an abort undoes.
transactions() {
	equal "$(calls "$1")" '0 at_commit:20 at_end:20 at_fallback:20'
	as_libipt "$1"
	perf-hwclock functions -i "$guest/$1.data" --folded |
		sed -nE 's/.*;main;(.*at_(commit|fallback)) .*/\1/p' | sort >stacks
	equal "$(xargs <stacks)" 'transactions;at_commit transactions;elide;at_fallback'
}

guest_code() {
	(($(packets guest | grep -c '^PIP .*NR=1') >= 20))
	equal "$(calls guest)" '0 at_end:20'
}

bdm64() {
	transactions bdm64
	NO_ERRATA=1 libipt-flow "$guest/bdm64.data" >libipt 2>&1
	has libipt '^error'
}

skd022() {
	equal "$(calls skd022)" '0 at_end:20'
	as_libipt skd022
}

skl014() {
	equal "$(packets skl014 | grep -c '^TIP.PGD no ip')" 40
	equal "$(perf-hwclock functions -i "$guest/skl014.data" --json |
		jq -c '[.errors, .gaps, .instructions, .functions[].name]')" '[0,0,60,"filter"]'
}

check "FRED's returns, and APX's prefix and jump" fred_and_apx
check "transactions that commit and that abort" transactions transactions
check "a guest's code is not decoded with the host's maps" guest_code
check "erratum BDM64" bdm64
check "erratum SKD022" skd022
check "erratum SKL014" skl014
