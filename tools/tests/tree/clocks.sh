#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's clocks across a suspend, and the VM's own variables.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# times_of STATE: how far the ns clock went, and how much further CLOCK_BOOTTIME.
times_of() {
	sed -n "s/.*$1: .* ns \([0-9]*\), uncounted \([-0-9]*\),.*/\1 \2/p" err
}

# The VM cannot report a status after that, so its console is shown instead.
suspends() {
	local ns uncounted event

	APPEND=no_console_suspend TIMEOUT=200 exits 113 vm clock-changes suspend
	has err 'freeze: tsc went on, .* conversion exact and unchanged'
	has err 'mem: tsc restarted, .* conversion exact and changed'
	for event in 'intel_pt event' {inherited,"thread's","CPU's"}' tracepoint'; do
		has err "the page of the $event is current"
	done

	# Each suspend takes two seconds or more. CLOCK_BOOTTIME counts both.
	read -r ns uncounted < <(times_of freeze)
	((ns > 1000000000 && ${uncounted#-} < 500000000))
	read -r ns uncounted < <(times_of mem)
	((ns > 0 && uncounted > 500000000))
}

refused() {
	exits 1 env "$1" "$ROOT/selftests/vm/run.sh" true
	has err "$2"
}

wrong_variables() {
	refused CPU=arm "CPU is intel or amd, not 'arm'"
	refused CLOCK=sundial "not 'sundial'"
	refused APPEND=testvm.clock=sundial "not 'sundial'"
	refused APPEND=testvm.overflow=1 'no option testvm.overflow=1'
	refused KERNEL=vmlinuz "a path with a slash, not 'vmlinuz'"
}

check "a wrong variable is named" wrong_variables
if [ "$KVER" = 6.12 ]; then
	check "on kvm-clock the ns clock and the user pages are right after a suspend" suspends
	CLOCK=native check "and on a native sched_clock" suspends
fi
finish
