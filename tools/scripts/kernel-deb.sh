#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make Debian packages of the patched kernel and perf in $BUILD/kernel-deb.
# CONFIG is a .config, "debian" (the default) or "vm" for the test VM's.
# shellcheck source=tools/scripts/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tools/scripts/worktree.sh
. "$ROOT/tools/scripts/worktree.sh"

export KVER
fragments=("$ROOT/Kconfig.fragment")
case ${CONFIG:-debian} in
debian) config=$("$ROOT/tools/scripts/source.sh" --config) ;;
vm)
	config=$("$ROOT/tools/scripts/artifact.sh" patched-kernel) config=${config%/*}/.config
	# Some stable kernels do not link without INET.
	fragments+=("$ROOT/selftests/vm/config-inet")
	;;
*) config=$(realpath -e "$CONFIG") || die "CONFIG is debian, vm or a .config file" ;;
esac
unset CONFIG

dir=$WORK/deb
out=${BUILD:-$ROOT/build}/kernel-deb
# A package must not link with a library of the user's own, such as their Python.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
export DEBFULLNAME=${DEBFULLNAME:-perf-hwclock project}
export DEBEMAIL=${DEBEMAIL:-patches@perf-hwclock.invalid}

package_kernel() {
	mkdir -p "$dir/kernel"
	cat "$config" "${fragments[@]}" >"$dir/kernel/.config"
	# Debian's signing keys are not ours to use.
	"$TREE/scripts/config" --file "$dir/kernel/.config" \
		--set-str LOCALVERSION -hwclock --set-str BUILD_SALT '' \
		--set-str SYSTEM_TRUSTED_KEYS '' --undefine MODULE_SIG_KEY
	kmake -C "$TREE" O="$dir/kernel" olddefconfig
	grep -qx CONFIG_PERF_HW_CLOCK=y "$dir/kernel/.config" ||
		die "$config does not allow CONFIG_PERF_HW_CLOCK"
	DEB_BUILD_PROFILES=pkg.linux-upstream.nokerneldbg \
		kmake -C "$TREE" O="$dir/kernel" bindeb-pkg
}

# With every feature whose library is installed, unlike the tests' perf.
package_perf() {
	local root=$dir/perf-root depends

	rm -rf "$root"
	mkdir -p "$dir"/{perf,debian} "$root/DEBIAN"
	kmake -C "$TREE/tools/perf" -f Makefile.perf O="$dir/perf" WERROR=0 \
		prefix=/usr DESTDIR="$root" install-tools
	rm -f "$root/usr/bin/trace"
	strip "$root/usr/bin/perf"
	touch "$dir/debian/control"
	depends=$(cd "$dir" && dpkg-shlibdeps -O "$root/usr/bin/perf")
	cat >"$root/DEBIAN/control" <<-END
		Package: linux-perf-hwclock
		Version: $(kmake -C "$TREE" kernelversion | tr - '~')
		Architecture: $(dpkg --print-architecture)
		Maintainer: $DEBFULLNAME <$DEBEMAIL>
		Depends: ${depends#*=}
		Provides: linux-perf
		Conflicts: linux-perf
		Replaces: linux-perf
		Description: perf with the perf_hw_clock and perf_hw_clock_ns clocks
	END
	dpkg-deb --root-owner-group -b "$root" "$dir"
}

lock_tree
prepare_tree patched
mkdir -p "$dir" "$out"
rm -f "$dir"/*.{deb,buildinfo,changes}
say "Packaging Linux $KVER with $config (log: $WORK/deb-kernel.log)"
logged "$WORK/deb-kernel.log" package_kernel
say "Packaging perf (log: $WORK/deb-perf.log)"
logged "$WORK/deb-perf.log" package_perf
rm -f "$out"/linux-*.deb
for deb in "$dir"/linux-{image,headers,perf}-*.deb; do
	[ ! -e "$deb" ] || { mv "$deb" "$out" && echo "$out/${deb##*/}"; }
done
