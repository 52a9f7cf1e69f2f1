# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The emulated trace unit does what hardware does, and perf and libipt follow it.
# shellcheck source=tools/tests/flow.sh
. "$ROOT/tools/tests/flow.sh"

# packets NAME: one on each line, without its bytes.
packets() {
	{ "$stock" report -D --itrace=qqe -i "$guest/$1.data" 2>/dev/null || true; } |
		grep -aE '^\.  [0-9a-f]{8}: ' | cut -c63-
}

every_packet() {
	local packet

	packets ns-all | cut -d' ' -f1 | sort -u >kinds
	for packet in PSB PSBEND TSC TMA MTC CBR CYC PIP MODE.Exec MODE.TSX TNT FUP TIP{,.PGE,.PGD}; do
		has kinds "^$packet$"
	done
	has <(packets plain) 'MODE.Exec.* 32$'
}

# Most of the calls that descend() makes return within the 64 that the CPU keeps.
return_compression() {
	local returns tips

	decoders_agree "$stock" "$guest/plain.data"
	returns=$(grep -c '^return' flow)
	(($(packets plain | grep -c '^TIP ') >= returns))
	tips=$(packets overflow-flow | grep -c '^TIP ')
	((tips < returns * 2 / 3 && tips > 50 * (100 - 64)))
}

# The TIPs of call_indirectly() come in a row, behind a TNT with later branches.
deferred_tips() {
	local leaf

	leaf=$(nm "$(command -v control-flow)" | awk '$3 == "leaf" { print substr($1, 13) }')
	packets overflow-flow | awk -v leaf="$leaf" '
		{ run = $1 == "TIP" && $2 ~ leaf "$" ? run + 1 : 0 }
		run == 3 { found++ }
		END { exit found < 40 }'
	has <(packets overflow-flow) '^TNT [TN]{47} '
}

overflow_in_flow() {
	libipt-flow "$guest/overflow-flow.data" >libipt
	perf_flow "$stock" "$guest/overflow-flow.data" >flow
	equal "$(grep -hvE '^(call|return)' libipt flow | xargs)" 'overflow overflow'
	identical <(sed '1,/^overflow/d' libipt) <(sed '1,/^overflow/d' flow)
}

address_filter() {
	decoders_agree "$stock" "$guest/filter.data"
	equal "$("$stock" script -i "$guest/filter.data" --itrace=b -F ip,sym |
		awk '$1 != "0" { print $2 }' | sort -u)" descend
	equal "$(grep -c '^return' flow)" $((50 * 101))
}

trace_stop() {
	packets stop | grep -B1 -m1 TraceSTOP >end || true
	has end '^TIP.PGD 0x'
	(($(calls_to "$stock" "$guest/stop.data" descend) < 50 * 101))
}

# The driver uses single-range output for a snapshot of one page, and only then.
single_range() {
	decoders_agree "$stock" "$guest/one-page.data"
}

check "a kernel trace has every kind of packet" every_packet
check "returns are compressed, unless noretcomp is given" return_compression
check "TIPs are deferred, and TNT packets can be long" deferred_tips
check "an overflow is the only break for perf and libipt" overflow_in_flow
check "an address filter leaves one function" address_filter
check "a TraceStop range ends the trace" trace_stop
check "single-range output" single_range
