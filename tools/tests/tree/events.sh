#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our events against the tree's own drivers and its unpatched perf.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/sysfs.sh
. "$ROOT/tools/tests/sysfs.sh"

source=$("$ROOT/tools/scripts/source.sh") || exit
drivers=$source/arch/x86/events

# in_driver MACHINE PMU FILE: the PMU's terms are spelt as in the driver.
in_driver() {
	local term

	machine "$1"
	for term in "$SYSFS_PATH/bus/event_source/devices/$2"/format/*; do
		has "$drivers/$3" "PMU_[A-Z_]*\(${term##*/},.*\"$(cat "$term")\""
	done
}

sysfs_trees() {
	local cap

	in_driver skylake cpu intel/core.c
	in_driver skylake intel_pt intel/pt.c
	for cap in "$SYSFS_PATH"/bus/event_source/devices/intel_pt/caps/*; do
		has "$drivers/intel/pt.c" "PT_CAP\(${cap##*/},"
	done
	in_driver zen cpu amd/core.c
	in_driver zen ibs_fetch amd/ibs.c
	in_driver zen ibs_op amd/ibs.c
	[ "$KVER" != 7.3 ] || in_driver zen-swfilt ibs_op amd/ibs.c
}

# What our advice on IBS takes for granted.
ibs_rules() {
	local ibs=$drivers/amd/ibs.c

	has "$ibs" 'attr.precise_ip > 2'
	equal "$(grep -A1 -E 'case (PERF_COUNT_HW_|0x00)' "$ibs" | grep -v -- -- | xargs)" \
		'case PERF_COUNT_HW_CPU_CYCLES: *config = 0; case 0x0076: *config = 0; case 0x00C1: *config = IBS_OP_CNT_CTL;'
	if [ "$KVER" = 6.1 ]; then
		has "$ibs" 'task_ctx_nr.*perf_invalid_context'
	else
		has "$ibs" 'task_ctx_nr.*perf_hw_context'
	fi
}

# The driver wants the leader only for this event, and only with its data source.
mem_loads_rule() {
	grep -A4 -E 'if \((require_mem_loads_aux_event\(event\)|x86_pmu.flags & PMU_FL_MEM_LOADS_AUX) &&' \
		"$drivers/intel/core.c" >rule
	has rule PERF_SAMPLE_DATA_SRC
	has rule is_mem_loads_event
	has "$drivers/intel/core.c" 'INTEL_ARCH_EVENT_MASK\) == X86_CONFIG\(.event=0xcd, .umask=0x01\)'
}

same_bits_as_perf() {
	local bits=(exclude_{user,kernel,hv,idle,host,guest} precise_ip pinned exclusive)
	local events bit line fields

	need_root
	events=$(printf 'cs:%s,' {,u,k,h,uk,uh,kh,ukh}{,G,H,GH}{p,pp,ppp,I} u k h G H D e)cs
	"$(artifact stock-perf)" record -q -B -m 8 -e "$events" true
	"$(artifact stock-perf)" evlist -v | grep ^cs | while read -r line; do
		for bit in "${bits[@]}"; do
			[[ $line =~ \ $bit:\ ([0-9]) ]] && echo "${BASH_REMATCH[1]}" || echo 0
		done | paste -sd' '
	done | paste -sd, >perfs
	fields=$(printf '.%s,' "${bits[@]}")
	same "$(attrs "${fields%,}" -e "$events")" "$(cat perfs)"
}

check "the tests' sysfs trees match the drivers" sysfs_trees
check "the driver's rules for IBS are the ones we explain" ibs_rules
check "and so is its rule for mem-loads" mem_loads_rule
# Older perf also excludes guests unasked.
[ "$KVER" != 7.3 ] || check "modifiers set the same bits as perf's" same_bits_as_perf
finish
