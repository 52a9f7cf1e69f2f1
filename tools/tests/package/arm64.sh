#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The readers, built for arm64 and run under qemu-user, say what they say on x86.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/installed.sh
. "$ROOT/tools/tests/installed.sh"

SYSROOT=$HWCLOCK_CACHE/arm64
LIBDIR=$SYSROOT/usr/lib/aarch64-linux-gnu

# Unpack arm64's libraries by a private apt state, leaving the system's alone.
fetch_libraries() {
	local deb apt=(apt-get -qq -o "Dir::State=$PWD" -o "Dir::Cache=$PWD"
		-o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")

	mkdir -p lists/partial "$HWCLOCK_CACHE"
	# One unreachable repository need not stop us.
	"${apt[@]}" update || true
	"${apt[@]}" download libelf{1,-dev} libtraceevent{1,-dev} libzstd{1,-dev} \
		libprotobuf-c{1,-dev} zlib1g{,-dev} libdw{1,-dev} libbz2-1.0 liblzma{5,-dev} \
		libiberty-dev libzydis{4.0,-dev} libzycore{1.4,-dev}
	for deb in *.deb; do
		dpkg-deb -x "$deb" root
	done
	mv root "$SYSROOT"
}

builds() {
	[ -d "$SYSROOT" ] || fetch_libraries
	PKG_CONFIG_SYSROOT_DIR=$SYSROOT PKG_CONFIG_LIBDIR=$LIBDIR/pkgconfig \
		sub_make -C "$ROOT" O="$SCRATCH/build" WERROR=1 \
		CROSS_COMPILE=aarch64-linux-gnu- PKG_CONFIG=pkg-config \
		LDFLAGS="-Wl,-rpath-link,$SYSROOT/lib/aarch64-linux-gnu:$LIBDIR"
}
check "it builds for arm64 with no warning" builds

arm64() {
	qemu-aarch64-static -L /usr/aarch64-linux-gnu \
		-E "LD_LIBRARY_PATH=$LIBDIR:$SYSROOT/lib/aarch64-linux-gnu" \
		"$SCRATCH/build/perf-hwclock" "$@"
}

reads_alike() {
	arm64 "$@" >arm64.out
	perf-hwclock "$@" >x86.out
	[ -s x86.out ]
	cmp arm64.out x86.out
}

reads() {
	need_corpus
	reads_alike script --csv "$@"
	reads_alike report --json "$@"
	reads_alike export -o - "$@"
	[[ $* == *--raw* ]] || reads_alike convert --to ns -o - "$@"
}

for file in quipper/perf.data.intel_pt-4.14 memgaze/ubench-500k_O3.data \
	linuxtracepoints/perf.data linux-perf-data/sleep.compressed.data; do
	check "$file reads the same" reads -i "$CORPUS/$file"
done
check "a bare stream with CYC reads the same" reads --raw --mtc-period 3 \
	--tsc-art-ratio 308:2 --tsc-khz 3696000 -i "$CORPUS/dynamorio/pt.bin"

no_recording() {
	exits 1 arm64 record -- true
	has err x86
}
check "record says that it needs x86" no_recording

finish
