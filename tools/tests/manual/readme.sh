#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The README's commands work, and the manual refers only to what exists.
# Runs alone.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/pristine.sh
. "$ROOT/tools/tests/pristine.sh"

pages=("$ROOT/README.md" "$ROOT"/Documentation/*.md)

# Run them here, installing under ./prefix, with the example of marks as ./app,
# part of a kernel tree as DIR, and perf in the VM.
readme_commands() {
	mkdir bin
	printf '#!/bin/bash\nexec "$@"\n' >bin/sudo
	cat >bin/make <<-END
		#!/bin/bash
		# "make test" is what runs this test, and it runs the kselftests too.
		case \$* in
		test) exit ;;
		kselftests) set -- -n kselftests ;;
		esac
		exec env -u MAKEFLAGS -u MAKELEVEL '$(command -v make)' -C '$ROOT' \\
			O='$(realpath --relative-base="$ROOT" "$BUILD")' PREFIX='$PWD/prefix' "\${@/=DIR/=$PWD/DIR}"
	END
	cat >bin/perf <<-END
		#!/bin/bash
		exec '$ROOT/selftests/vm/run.sh' "cd /tmp && ln -s '$BUILD/tests/programs/calls' app && perf \$*"
	END
	copy_tree DIR
	printf '#!/bin/bash\nexec %q\n' "$BUILD/examples/requests" >app
	chmod +x bin/* app
	awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/README.md" |
		sed 's/ && /; /' >commands

	PATH=$PWD/bin:$PWD/prefix/bin:/usr/bin:/bin exits 0 bash -ex commands
	has err '^\+ make test$'
	has out '^Applied the [0-9]+ patches'
	has err 'perf record: Captured and wrote'
	has out 'selftests/vm/kselftests.sh'
	has out '^request: the [0-9]+ slowest took'
	has out '%  .* compute  requests$'
	[ -s app.pftrace ]
	has out '^unpatched perf: .* 0 with a time, 0 of 200 right'
	has out '^patched perf: +200 calls on 4 of 4 threads, 200 with a time, 200 of 200 right, and 200 in the kernel; 0 dec'
	has out '^[0-9]+ calls and [0-9]+ instructions; '
}

# shapes: the lines of "explain" without their numbers.
shapes() {
	sed -E 's/[0-9.]+ [mun]?s\b/T/g; s/\([0-9]+\)//; s/--time .*//; s/^ +//; s/(client-|ID )[0-9]+/N/' | sort -u
}

# The causes in the manual's output are those of a real run.
walk_through() {
	need_root
	"$ROOT/tools/scripts/demo-marks.sh" >demo
	has demo 'Open .*/requests.pftrace'
	awk '/^```/ { inside = $0 == "```console"; next } inside && /^ +[+0-9].* in |awaited by|^ +on /' \
		"$ROOT/Documentation/explain.md" | shapes >manual
	(($(wc -l <manual) > 4))
	# A busy machine can put slower requests of its own making in front.
	for _ in {1..5}; do
		nice -n -20 perf-hwclock record -q --waits -- "$BUILD/examples/pool"
		perf-hwclock explain --name request --top 4 >demo
		shapes <demo | comm -23 manual - >missing
		[ -s missing ] || return 0
	done
	fail "$(cat missing demo)"
}

# anchors PAGE: as GitHub makes them from the headings.
anchors() {
	sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

links() {
	local page link file

	for page in "${pages[@]}"; do
		while read -r link; do
			file=${link%%#*}
			file=${page%/*}/${file:-${page##*/}}
			[ -e "$file" ] || fail "$page: no file for $link"
			[[ $link != *'#'* ]] || grep -qxF "${link#*#}" <(anchors "$file") ||
				fail "$page: no heading for $link"
		done < <(grep -oP '\]\(\K(?!https:)[^)]+' "$page")
	done
	for page in "$ROOT"/Documentation/*.{md,rst}; do
		has "$ROOT/README.md" "\(Documentation/${page##*/}\)"
	done
}

targets() {
	local target

	make -sC "$ROOT" help >listed
	grep -ohP '`make \K[a-z-]+' "${pages[@]}" | sort -u >mentioned
	has mentioned '^test$'
	while read -r target; do
		has listed "^  make $target "
	done <mentioned
}

check "the README's commands" readme_commands
check "the walk-through of explain" walk_through
check "links lead somewhere, and the README leads to every page" links
check "the make targets exist" targets
finish
