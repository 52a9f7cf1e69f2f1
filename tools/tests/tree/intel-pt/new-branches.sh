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

# The trace is cut out of its file, and must then give the file's period and times.
late_mtc() {
	local ctc mtc offset size file=$guest/late-mtc.data

	read -r ctc mtc < <(packets late-mtc | awk '$1 == "TMA" { ctc = $3 } $1 == "MTC" && !done++ { print ctc, $2 }')
	equal $(((mtc - (ctc >> 6)) & 255)) 2
	read -r offset size < <("$stock" report -D -i "$file" 2>/dev/null |
		sed -nE 's/.*(0x[0-9a-f]+) \[0x30\]: PERF_RECORD_AUXTRACE size: (0x[0-9a-f]+).*/\1 \2/p')
	dd if="$file" of=bare skip=$((offset + 48)) count=$((size)) iflag=skip_bytes,count_bytes status=none
	equal "$(perf-hwclock report --json --raw -i bare --tsc-art-ratio 100:1 | jq .pt.mtc_period)" 6
	perf-hwclock script --raw -i bare --tsc-art-ratio 100:1 --kind mtc --fields tsc --csv >bare.times
	perf-hwclock script -i "$file" --kind mtc --fields tsc --csv >file.times
	(($(wc -l <bare.times) > 10))
	head -n "$(wc -l <bare.times)" file.times | identical - bare.times
}

check "FRED's returns, and APX's prefix and jump" fred_and_apx
check "transactions that commit and that abort" transactions transactions
check "a guest's code is not decoded with the host's maps" guest_code
check "erratum BDM64" bdm64
check "erratum SKD022" skd022
check "erratum SKL014" skl014
check "a bare stream whose first MTC is the second one due" late_mtc
