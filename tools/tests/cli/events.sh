#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Event spellings, modifiers, IBS and Intel PT, on the sysfs trees of sysfs.sh.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/sysfs.sh
. "$ROOT/tools/tests/sysfs.sh"

# wrong EVENT REGEX [STATUS]
wrong() {
	exits "${3:-2}" perf-hwclock record --dry-run -e "$1"
	has err "$2"
}

names() {
	machine skylake
	equal "$(attrs .type,.config -e cycles,branches -e cs,r1a8,LLC-store-misses)" \
		"0 0,0 4,1 3,4 424,3 65794"
	equal "$(attrs .config,.config1 -e cpu/event=0xa8,umask=1,cmask=2,inv/,mem-loads \
		-e 'cpu/mem-loads,ldlat=30/u,cpu/r1a8/,cpu/config=5,config1=0x10/')" \
		"41943464 0,461 3,461 30,424 0,5 16"
	equal "$(attrs .name,.freq,.sample_period -c 7 \
		-e 'cpu/cycles,name=mine,freq=9/,cpu-clock/period=5/,faults')" \
		"mine 1 9,cpu-clock/period=5/ 0 5,faults 0 7"
	machine zen
	equal "$(attrs .config -e cpu/event=0x28f,umask=3/)" $((0x20000038f))
}

defaults() {
	machine zen
	equal "$(attrs .name,.type,.freq -F 99)" "cycles 0 1"
	machine hybrid
	equal "$(attrs .name,.config)" \
		"cpu_core/cycles/ $((4 << 32)),cpu_atom/cycles/ $((1010 << 32))"
	machine no-pmu
	equal "$(attrs .name,.type,.use_clockid,.ns_clockid,.clockid)" \
		"cpu-clock 1 1 1 $((0x10000001))"
	equal "$(attrs .ns_clockid,.clockid -k CLOCK_MONOTONIC)" "0 1"
	equal "$(perf-hwclock record --dry-run --json -k 0x10000000 | jq -r .clock)" \
		perf_hw_clock
	[ ! -e perf.data ]
}

modifiers() {
	machine skylake
	equal "$(attrs .exclude_user,.exclude_kernel,.exclude_hv -e cs,cs:u,cs:k,cs:h,cs:uk)" \
		"0 0 0,0 1 1,1 0 1,1 1 0,0 0 1"
	equal "$(attrs .exclude_host,.exclude_guest -e cs:u,cs:G,cs:H,cs:GH,cs:p)" \
		"0 0,1 0,0 1,0 0,0 0"
	equal "$(attrs .precise_ip -e r1,r1:p,r1:pup,r1:ppp)" 0,1,2,3
}

mistakes() {
	machine skylake
	wrong cycels "event 'cycels': unknown event"
	wrong cycles:z "unknown modifier 'z'"
	wrong cycles:pppp 'highest precise level is 3'
	wrong cycles:uu repeated
	wrong cycles:u/period=9/ 'modifiers go after'
	wrong cycles,,cs 'name is empty'
	wrong cpu/event=256/ "'event' is at most 255"
	wrong cpu/evnt=1/ "no term 'evnt'.*cmask.*mem-loads"
	wrong cpu/event=x/ 'needs a decimal'
	wrong cpu/event=1 "closing '/'"
	wrong intel_pt 'write intel_pt//'
	wrong '{cycles,cs' 'write a group as'
	wrong mem:counter 'write mem:ADDRESS'
	wrong gpu/x/ "no PMU 'gpu'; it has cpu, intel_pt" 1
	machine zen
	wrong intel_pt// 'Intel PT' 1
}

ibs() {
	machine zen
	equal "$(attrs .type,.config,.sent_to.pmu,.sent_to.config,.fault -a \
		-e cpu-cycles:p,r076:pp,r0C1:p,cpu/event=0xc1/p,r0C1)" \
		"0 0 ibs_op 0 null,4 118 ibs_op 0 null,4 193 ibs_op 524288 null,4 193 ibs_op 524288 null,4 193 cpu 193 null"
	equal "$(attrs .precise_ip -a -e cycles:P,instructions:P)" 2,0
	exits 0 perf-hwclock record --dry-run -e r0C1:p
	has out 'sent to +ibs_op/cnt_ctl=1/ .*micro-ops'
	machine skylake
	equal "$(attrs .sent_to.pmu,.sent_to.precise -e r0C1:ppp)" "cpu PEBS"
}

# fault EVENT REGEX [OPTION...]
fault() {
	attrs .fault -e "$1" "${@:3}" >fault
	has fault "$2"
}

refusals() {
	machine zen
	fault cycles:ppp 'IBS goes up to precise level 2, not level 3; use cycles:pp$' -a
	fault instructions:up 'only cycles .* micro-ops .* or instructions:u$' -a
	fault r076:pk 'cannot filter by u or k.*use r076:p,' -a
	fault cycles:pH 'G, H or I; use cycles:p$' -a
	setarch --uname-2.6 perf-hwclock record --dry-run -e cycles:p true >old
	has old 'before Linux 6.2; use -a -e cycles:p'
	machine zen-swfilt
	fault r0C1:pu 'use ibs_op/cnt_ctl=1,swfilt=1/u$' -a
	fault ibs_op/cnt_ctl=1,swfilt=1/u '^null$' -a
	fault ibs_op// 'shortest period.*144' -a -c 100
	machine broadwell
	fault cpu/cycles/uppp 'level 2, not level 3; use cpu/cycles/upp$'
	fault cpu/mem-loads/pp '^null$' -d
	pmu intel_bts 9
	exits 1 perf-hwclock record -e intel_bts//u true
	has err 'BTS records have no times.*use intel_pt//'
	machine hybrid
	pmu cpu_core 4 events/mem-loads-aux=event=0x03,umask=0x82
	fault cpu_core/mem-loads/pp 'mem-loads-aux leads.*leave out -d.*cpu_core/mem-loads-aux/,' -d
	fault cpu_core/mem-loads/pp '^null$'
	fault cpu_atom/mem-loads/pp '^null$' -d
	machine intel-guest
	fault cycles:p 'no precise sampling.*; use cycles$'
}

# No kernel has a PMU of the type that our ibs_op has.
kernel_refuses() {
	need_root
	machine zen-swfilt
	echo precious >perf.data
	exits 1 perf-hwclock record -a -e ibs_op//u touch ran
	has err 'cannot open ibs_op//u: .*use ibs_op/swfilt=1/u'
	[[ ! -e ran && ! -e perf.data.old && $(cat perf.data) == precious ]]
}

pt_defaults() {
	machine skylake
	equal "$(attrs .config,.sample_period,.aux_watermark -m ,4M -e intel_pt//)" \
		"$((0x300e601)) 1 1048576"
	equal "$(attrs .config,.aux_watermark -S -e intel_pt/cyc,mtc=0,mtc_period=0/u)" \
		"$((0x3002403)) 0"
	fault intel_pt/mtc_period=4/ "'mtc_period' is one of 0 3 6 9$"
	fault intel_pt/ptw/ "lacks 'ptw'"
	intel_pt caps/mtc_periods=210
	equal "$(attrs .config -e intel_pt//)" $((0x3012601))
	fault intel_pt/mtc_period=0/ 'one of 4 9$'
	machine broadwell
	equal "$(attrs .config -e intel_pt//)" $((0x2401))
	fault intel_pt/cyc/ "lacks 'cyc'"
	exits 2 perf-hwclock record -e intel_pt// -k mono true
	has err 'NTP steers mono'
	exits 2 perf-hwclock record -e intel_pt//,intel_pt//u true
}

pt_ratios() {
	machine skylake
	exits 0 perf-hwclock record --dry-run -e intel_pt//
	lacks err 'ratio is unknown|pipe'
	exits 0 perf-hwclock record --dry-run -e intel_pt// -o -
	has err 'perf cannot keep a trace from a pipe in order'
	printf '[intel-pt]\n\ttsc_art_ratio = 7:1\n' >config
	PERF_CONFIG=config exits 0 perf-hwclock check --json
	equal "$(jq -r '.intel_pt | "\(.tsc_art_ratio) \(.tsc_art_ratio_source)"' out)" \
		"216:2 sysfs"
	printf '[intel-pt]\n\ttsc_art_ratio = lots\n' >config
	PERF_CONFIG=config exits 1 perf-hwclock record --dry-run -e intel_pt//
	has err 'intel-pt.tsc_art_ratio'
}

check "generic, raw and sysfs events give their configs" names
check "the default event and clock" defaults
check "modifiers set the attr's bits" modifiers
check "a wrong spelling is named" mistakes
check "precise events go to IBS on AMD and stay with PEBS on Intel" ibs
check "each refusal has its cause and a spelling that works" refusals
check "a refusal by the kernel runs nothing and keeps the old file" kernel_refuses
check "intel_pt's defaults and limits follow its caps" pt_defaults
check "sysfs's ratios beat perf's config, which must be well formed" pt_ratios
finish
