#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests, on each kind of sched_clock and on kernels without the clocks.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

tests=$(awk '/^TEST_F\(/ { n += 2 } /^TEST\(/ { n++ } END { print n }' "$ROOT"/selftests/*.c)

# selftests SKIPS REASON: all pass, but for so many that skip for this reason.
selftests() {
	"$ROOT/selftests/vm/kselftests.sh" | tee tap
	equal "$(tail -n 1 tap)" "$((tests - $1)) passed, 0 failed, $1 skipped"
	equal "$(grep -c "^ok.*# SKIP.*$2" tap)" "$1"
}

lacking='this kernel lacks the clock'
CLOCK=native check "all $tests pass with a native sched_clock" selftests 0 ''
CLOCK=paravirt check "with kvm-clock, only the comparison with it skips" \
	selftests 1 'not native and stable'
if [ "$KVER" = 6.12 ]; then
	CLOCK=unstable check "likewise with an unstable TSC" selftests 1 'not native and stable'
	CLOCK=paravirt-unstable check "and with an unstable kvm-clock" selftests 1 'not native and stable'
	KERNEL=debian check "all skip on Debian's kernel" selftests "$tests" "$lacking"
	KERNEL=disabled check "all skip with the option off" selftests "$tests" "$lacking"
	APPEND=clearcpuid=4 check "all skip without a TSC" selftests "$tests" "$lacking"
fi
finish
