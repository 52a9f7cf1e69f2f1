# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Judge the control flow in a --per-thread trace by two decoders. The recording
# machine's vdso is in the build-ID cache under $HOME.

# perf_flow PERF FILE: as programs/libipt-flow.c prints it.
perf_flow() {
	"$1" script -i "$2" --itrace=cre -F flags,ip | awk '
		/Overflow packet/ { print "overflow"; next }
		/trace error/ { print "error", $0; next }
		/(^| )call / { print "call", $NF }
		/(^| )return / { print "return", $NF }'
}

# decoders_agree PERF FILE: on each call and return, which the file "flow" then
# has, and neither finds an error.
decoders_agree() {
	libipt-flow "$2" "$HOME"/.debug/\[vdso\]/*/vdso >libipt 2>instructions
	perf_flow "$1" "$2" >flow
	lacks libipt '^error'
	lacks flow '^error'
	has flow '^call'
	grep -v '^ptwrite' libipt | cmp - flow
}

# calls_to PERF FILE FUNCTION
calls_to() {
	"$1" script -i "$2" --itrace=c -F addr,sym | grep -cw "$3"
}
