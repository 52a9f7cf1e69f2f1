#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the series' kselftests and run them in the test VM, which takes run.sh's
# variables. They print TAP, and the last line adds that up.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/../../tools/scripts/common.sh"

export KVER
dir=$("$ROOT/tools/scripts/artifact.sh" kselftests)/perf_hw_clock
"$ROOT/selftests/vm/run.sh" "echo '# in the VM'
	for test in '$dir'/*_test; do \"\$test\" || status=1; done
	exit \${status:-0}" | awk '
	{ print; fflush() }
	/^# in the VM/ { passed = failed = skipped = 0 } # host.sh may have started again
	/^ok .*# SKIP/ { skipped++; next }
	/^ok / { passed++ }
	/^not ok / { failed++ }
	END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }'
