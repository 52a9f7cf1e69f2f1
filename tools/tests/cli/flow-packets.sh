#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Control flow in small programs, with their packets and the right result side by side.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/trace.sh
. "$ROOT/tools/tests/trace.sh"

readonly START=(psb tsc=10000 "tma=0,0" cbr=40 pip=0x100 mode=1 psbend)

# program NAME=INSTRUCTIONS...: each function has 0x100 bytes, and the first is at 0x401000.
program() {
	local function

	for function; do
		printf '.balign 256; .type %s,@function; %s: %s; .size %s, . - %s\n' \
			"${function%%=*}"{,} "${function#*=}" "${function%%=*}"{,}
	done | as -o program.o
	ld -e 0x401000 -Ttext 0x401000 -o program program.o
}

# profile [OPTION...]: the errors, and each function's calls and instructions.
profile() {
	perf-hwclock functions --json "$@" 2>err | jq -r '[.errors, (.functions | sort_by(.name)[] |
		select(.self_instructions > 0) | "\(.name):\(.calls):\(.self_instructions)")] | join(" ")'
}

stacks() {
	perf-hwclock functions --folded --image program | cut -d' ' -f1 | sort | xargs
}

fred() {
	local eret

	for eret in 0xf3 0xf2; do
		program 'main=syscall; call leaf' "entry=.byte $eret, 0x0f, 1, 0xca" 'leaf=syscall'
		trace "${START[@]}" pge=0x401000 tip=0x401100 tip=0x401002 pgd=0
		equal "$(profile --image program)" '0 entry:1:1 leaf:1:1 main:1:2'
	done
}

# The callee needs no packet up to its system call, so only the ranges tell where the trace ends.
skl014() {
	program 'main=call inner; call outer; jmp outer' 'inner=ret' 'outer=nop; syscall'
	set -- "${START[@]}" pge=0x401000 bits=1 pgd=0 pge=0x40100a pgd=0
	trace filter='stop 0x401200/0x10, filter 0x401000/0x200' "$@"
	equal "$(profile --image program)" '0 inner:1:1 main:1:3'
	trace "$@"
	equal "$(profile --image program)" '0 inner:1:1 main:1:3 outer:2:4'
}

skl014_without_ranges() {
	program 'main=call outer; nop; syscall' 'outer=ret'
	trace "${START[@]}" pge=0x401000 pgd=0 pge=0x401005 pgd=0
	equal "$(profile --image program)" '0 main:1:2'
	equal "$(perf-hwclock functions --json --image program | jq .gaps)" 1
}

skd022() {
	program 'main=nop; vmresume' 'other=nop; nop; ret'
	trace "${START[@]}" pge=0x401000 fup=0x401001 pgd=0
	equal "$(profile --image program)" '0 main:1:2'
	trace "${START[@]}" pge=0x401100 fup=0x401101 pgd=0
	equal "$(profile --image program)" '0 other:1:1'
}

bdm64() {
	local begin=("${START[@]}" pge=0x401000 mode=0x21 fup=0x401000)

	program 'main=xbegin 2f; jz 1f; call wrong; 1: call *%rax; 2: syscall' 'wrong=ret' 'right=ret'
	trace "${begin[@]}" bits=0 mode=0x22 fup=0x40100d tip=0x40100f pgd=0
	equal "$(profile --image program)" '0 main:1:3'
	trace "${begin[@]}" bits=1 tip=0x401100 mode=0x22 fup=0x401200 tip=0x40100f pgd=0
	equal "$(profile --image program)" '0 main:1:4'
	equal "$(rows name --kind call --image program | grep -oE 'right|wrong')" right
	trace "${begin[@]}" bits=1 tip=0x401200 bits=0 mode=0x22 fup=0x40100f tip=0x40100f pgd=0
	equal "$(profile --image program)" '0 main:1:4 right:1:1'
}

# The function that begins the transaction returns inside it, and is back after the abort.
elided_lock() {
	program 'main=call work; syscall' 'work=call lock; call body; ret' \
		'lock=xbegin 1f; ret; 1: call wait; ret' "body=nop; xabort \$0" 'wait=syscall; ret'
	trace "${START[@]}" pge=0x401000 mode=0x21 fup=0x401200 mtc=1 bits=1 mtc=2 \
		mode=0x22 fup=0x401301 tip=0x401207 mtc=3 pgd=0
	equal "$(stacks)" 'main main;work main;work;body main;work;lock main;work;lock;wait'
}

# A PSB+ or an overflow in the guest must not start the host's code either.
guest() {
	local in_guest=(psb tsc=20000 pip=0x201 mode=1 fup=0x401100 psbend)
	local leave=(fup=0x401100 pip=0x100 tip=0x401003 pgd=0)

	program 'main=vmlaunch; syscall' 'host=jmp *%rax'
	trace "${START[@]}" pge=0x401000 pip=0x201 tip=0x401100 tip=0x401100 "${leave[@]}"
	equal "$(profile --image program)" '0 main:1:2'
	trace "${in_guest[@]}" tip=0x401100 ovf fup=0x401100 tip=0x401100 "${leave[@]}"
	equal "$(profile --image program)" '0 main:0:1'
	# The only VM exit comes after the part of the trace that is always looked at first.
	trace "${in_guest[@]}" tip=0x401100 zeros=100000 "${leave[@]}"
	equal "$(profile --image program)" '0 main:0:1'
	# The overflow may have had a VM entry.
	trace "${START[@]}" hex=02c80100000000 pge=0x401003 ovf fup=0x401100 tip=0x401100 "${leave[@]}"
	equal "$(profile --image program)" '0 main:0:1'
	# With no VM exit, the trace is the guest's own.
	trace "${in_guest[@]}" tip=0x401003 pgd=0
	equal "$(profile --image program)" '0 host:1:1 main:0:1'
}

# A second thread starts at a PSB, and cannot know that a guest ran before it.
guest_before_psb() {
	local period=(cbr=40 pip=0x100 mode=1 psbend ovf fup=0x401003 pgd=0 pip=0x100
		pge=0x401000 pip=0x201 pgd=0 zeros=900) packets=() i

	program 'main=vmlaunch; syscall'
	for i in {1..4000}; do
		packets+=(psb "tsc=$((10000 + 1000 * i))" "${period[@]}")
	done
	trace "${START[@]}" pge=0x401000 pip=0x201 fup=0x401100 pip=0x100 tip=0x401003 pgd=0 "${packets[@]}"
	for i in 2 3 4; do
		same "$(profile --image program -j$i)" "$(profile --image program -j1)"
	done
}

# The loop fits any number of the bits before the TIP, had that been deferred.
after_error() {
	local lost=("${START[@]}" pge=0x900000)

	program 'loop=1: jz 2f; nop; 2: jnz 1b; jmp 1b' 'spin=1: jz 1b; jmp 1b'
	trace with-cyc "${lost[@]}" cyc=5 bits=111 cyc=5 tip=0x401000 cyc=5 bits=0101 fup=0x401000 pgd=0
	equal "$(profile --image program)" '1 loop:1:6'
	# A full TNT leaves it open, and after one more bit every reading is at the same place.
	trace "${lost[@]}" bits=111111 tip=0x401100 bits=111111 bits=1111 fup=0x401100 pgd=0
	equal "$(profile --image program)" '1 spin:1:9'
	# The FUP of a PTWRITE tells the address too.
	trace "${lost[@]}" bits=11 ptw-fup=7 fup=0x401100 bits=111 fup=0x401100 pgd=0
	equal "$(profile --image program)" '1 spin:1:3'
}

return_from_missing_code() {
	program 'main=call *%rax; 1: jz 1b; jz 1b; syscall'
	trace "${START[@]}" pge=0x401000 tip=0x900000 bits=111111 tip=0x401002 bits=100 pgd=0
	equal "$(profile --image program)" '1 main:1:5'
}

# le BYTES VALUE...
le() {
	local value i

	for value in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf '%b' "\\x$(printf %02x $((value >> 8 * i & 255)))"
		done
	done
}

# jit NAME=TSC...: each is "1: jz 1b; syscall" at 0x7000. Sets JIT to the records for it.
jit() {
	local load name

	{
		le 4 0x4a695444 1 40 62 0 7
		le 8 5000 1
		for load; do
			name=${load%=*}
			le 4 0 $((56 + ${#name} + 5))
			le 8 "${load#*=}"
			le 4 7 7
			le 8 0x7000 0x7000 4 "${load#*=}"
			printf '%s\0\x74\xfe\x0f\x05' "$name"
		done
	} >jit-7.dump
	JIT=("in=0,7,2" "mmap=0,7,4000,0x7000://anon" "mmap=0,7,5000,0x9000:$PWD/jit-7.dump" aux=0)
}

replaced_jit_code() {
	local run=(pge=0x7000 bits=10 pgd=0) later=(psb tsc=30000 psbend)

	jit old=6000 new=20000
	trace psb tsc=10000 psbend "${run[@]}" psb tsc=15000 psbend "${later[@]}" "${run[@]}" "${JIT[@]}"
	equal "$(profile)" '0 new:1:3 old:1:3'
	quiet
	trace psb tsc=10000 psbend "${run[@]}" "${later[@]}" "${run[@]}" "${JIT[@]}"
	equal "$(profile)" '1 new:1:3'
	has err 'replaced between two timing packets'
	# It is running at a PSB, and so it is the old one until it leaves.
	trace psb tsc=10000 fup=0x7000 psbend bits=10 pgd=0 "${run[@]}" "${later[@]}" "${JIT[@]}"
	equal "$(profile)" '1 old:1:3'
	# MTC packets leave only one period in doubt, from 10400 to 10800.
	jit old=6000 new=10500
	trace "${START[@]}" "${run[@]}" mtc=1 "${run[@]}" mtc=2 "${run[@]}" "${JIT[@]}"
	equal "$(profile)" '1 new:1:3 old:1:3'
}

replaced_library() {
	local name

	for name in old new; do
		program "$name=1: jz 1b; syscall"
		ld -N -Ttext 0x400100 -e 0 -o $name program.o 2>/dev/null
	done
	trace psb tsc=10000 psbend pge=0x7100 bits=10 pgd=0 psb tsc=30000 psbend pge=0x7100 bits=10 pgd=0 \
		in=0,7,2 "mmap=0,7,4000,0x7000:$PWD/old" "mmap=0,7,20000,0x7000:$PWD/new" aux=0
	equal "$(profile)" '1 new:1:3'
}

second_mtc_is_first() {
	make-trace bare raw psb tsc=10000 tma=0xa71f,0 psbend mtc=0xe5 mtc=0xe6
	equal "$(fact .pt.mtc_period --raw -i bare --tsc-art-ratio 100:2)" 3
	equal "$(rows tsc --raw -i bare --tsc-art-ratio 100:2)" '10000, 10450, 10850'
}

check "ERETU and ERETS end a visit to the kernel" fred
check "erratum SKL014: the filter's ranges tell which direct branch left them" skl014
check "without the ranges, that is a gap" skl014_without_ranges
check "erratum SKD022: a FUP at a VM entry means that it ran" skd022
check "erratum BDM64: the wrong bit or TIP before an abort is put right" bdm64
check "an abort brings back the stack of the transaction's start" elided_lock
check "a guest's code is not decoded with the host's" guest
check "what follows a guest does not depend on the number of threads" guest_before_psb
check "after an error, decoding goes on as soon as the packets allow" after_error
check "and at once where missing code returns" return_from_missing_code
check "JIT code that replaces other code has the right name or none" replaced_jit_code
check "and so has a library" replaced_library
check "a bare stream's MTC period is found if the first MTC is the second one due" second_mtc_is_first
finish
