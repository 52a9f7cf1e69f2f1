#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --span against this tree's tracepoints, and on Debian's own Linux 6.1, which has fewer.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/spans.sh
. "$ROOT/tools/tests/spans.sh"
# shellcheck source=tools/tests/machine.sh
. "$ROOT/tools/tests/machine.sh"

serve() {
	ip link set lo up
	perf-hwclock record -F 10 --span four=port:7004 --span six=port:7006 -- bash -ec "
		tcp-server -p 7004 -d >four &
		tcp-server -p 7006 -6 -f >six &
		for _ in {1..600}; do [[ -s four && -s six ]] || sleep 0.1; done
		tcp-client -n 20 7004 $'1\n' >four.stamps
		tcp-client -6 -n 20 -c -l $'q\n' 7006 $'1\n' >six.stamps
		kill \$(jobs -p)" 2>ports.log
	mv perf.data ports.data
}

probe() {
	perf-hwclock record -F 10 --span function:shop::checkout -o calls.data -- \
		probed throws 6 >calls.stamps 2>calls.log
	perf-hwclock record -F 10 --span usdt:shop:order__start,order__done -o orders.data -- \
		probed orders 3 >orders.stamps 2>orders.log
}

# judge FILE NAME STAMPS
judge() {
	cp "$guest/$1.data" perf.data
	all_spans "$2" "$guest/$3.stamps"
	exits 0 "$(judging_perf)" script -F event
	(($(grep -c hwclock-marks out) >= $(wc -l <"$guest/$3.stamps")))
}

# has_fields HEADER EVENT FIELD...
has_fields() {
	local field

	sed -n "/^[A-Z_]*($2,/,/TP_fast_assign/p" "$("$ROOT/tools/scripts/source.sh")/include/trace/events/$1.h" >event
	for field in "${@:3}"; do
		has event "__field\(.*\b$field\)"
	done
}

fields() {
	has_fields tcp tcp_probe sport sock_cookie data_len snd_nxt
	has_fields tcp tcp_event_sk sport sock_cookie skaddr
	has_fields skb kfree_skb skbaddr reason
	has_fields sock inet_sock_set_state sport skaddr newstate
	[ "$KVER" = 6.1 ] || has_fields sock sock_msg_length sk protocol ret
}

check "the tracepoints have the fields that are read" fields
if [ "$KVER" != 6.1 ]; then
	finish
	exit
fi
KERNEL=debian check "record in the VM" on_machine serve probe
check "a kept-alive connection over IPv4" judge ports four four
check "new connections over IPv6" judge ports six six
check "a function that throws" judge calls shop::checkout calls
check "static probes" judge orders shop:order__start orders
finish
