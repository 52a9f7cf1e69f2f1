#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's clocks across a suspend, and the VM's own variables.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# The VM cannot report a status after that, so its console is shown instead.
suspends() {
	local ns

	exits 1 vm suspend-vm
	has err 'resumed: tsc restarted, ns [0-9]+, conversion exact'
	ns=$(sed -n 's/.*resumed: .* ns \([0-9]*\),.*/\1/p' err)
	((ns < 60000000000))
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
	check "on kvm-clock the ns clock goes on after a suspend" suspends
	CLOCK=native check "and on a native sched_clock" suspends
fi
finish
