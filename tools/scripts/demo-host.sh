#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Record a KVM host and its guest in the test VM while a neighbour takes the vCPU's
# CPU, and explain the guest's request. The files stay in $BUILD/demo-host.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"

BUILD=$(realpath "${BUILD:-$ROOT/build}")
export BUILD PATH=$BUILD:$PATH
mkdir -p "$BUILD/demo-host"
cd "$BUILD/demo-host"

# Two warnings are expected: the VMs' vdso is not kept, and the host starts to record last.
show() {
	printf '\n$ %s\n' "$*"
	"$@" 2> >(grep -vF -e '[vdso]' -e 'covers only' >&2)
}

cat <<'END'
Booting an emulated host, and a guest on its KVM. They run:
  host$  perf hwclock record --kvm -o host.data
  guest$ perf hwclock record --waits -o guest.data -- hosted neighbour
END
"$ROOT/selftests/vm/host.sh" "$ROOT/tools/tests/guest/kvm-host.sh neighbour"

guest=(-i guest.data --kallsyms guest.kallsyms)
host=(--host host.data --host-kallsyms host.kallsyms)
show perf-hwclock explain "${guest[@]}"
show perf-hwclock explain "${guest[@]}" "${host[@]}"
show perf-hwclock export "${guest[@]}" "${host[@]}" -o both.pftrace
printf '\nOpen %s in https://ui.perfetto.dev\n' "$PWD/both.pftrace"
