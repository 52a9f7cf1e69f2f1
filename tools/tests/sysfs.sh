# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The sysfs trees of machines that we do not have, for SYSFS_PATH. The tree test
# "events" holds their terms and caps against the kernel's drivers.

# pmu NAME TYPE [FILE=TEXT...], in the tree being made.
pmu() {
	local dir=$SYSFS_PATH/bus/event_source/devices/$1 entry

	mkdir -p "$dir"/{format,caps,events}
	echo "$2" >"$dir/type"
	for entry in "${@:3}"; do
		echo "${entry#*=}" >"$dir/${entry%%=*}"
	done
}

intel_core() {
	pmu "$1" "$2" format/{event=config:0-7,umask=config:8-15,edge=config:18} \
		format/{inv=config:23,cmask=config:24-31,ldlat=config1:0-15} \
		events/{cpu-cycles=event=0x3c,instructions=event=0xc0} \
		events/mem-loads=event=0xcd,umask=0x1,ldlat=3 "${@:3}"
}

# With the caps of Skylake; arguments replace files.
intel_pt() {
	pmu intel_pt 8 format/{pt=config:0,cyc=config:1,pwr_evt=config:4} \
		format/{fup_on_ptw=config:5,mtc=config:9,tsc=config:10} \
		format/{noretcomp=config:11,ptw=config:12,branch=config:13} \
		format/{event=config:31,notnt=config:55,mtc_period=config:14-17} \
		format/{cyc_thresh=config:19-22,psb_period=config:24-27} \
		caps/{psb_cyc=1,mtc=1,ptwrite=0,power_event_trace=0,event_trace=0} \
		caps/{tnt_disable=0,mtc_periods=249,cycle_thresholds=3fff,psb_periods=3f} \
		max_nonturbo_ratio=26 tsc_art_ratio=216:2 "$@"
}

# Arguments go to both IBS PMUs.
amd() {
	pmu cpu 4 format/event=config:0-7,32-35 caps/max_precise=0 \
		format/{umask=config:8-15,edge=config:18,inv=config:23,cmask=config:24-31} \
		events/{cpu-cycles=event=0x76,instructions=event=0xc0}
	pmu ibs_fetch 1010 format/rand_en=config:57 "$@"
	pmu ibs_op 1011 format/{cnt_ctl=config:19,l3missonly=config:16} "$@"
}

# machine NAME: make its tree in this directory, and use it from now on.
machine() {
	export SYSFS_PATH=$PWD/sys-$1
	pmu software 1
	pmu tracepoint 2
	case $1 in
	skylake) intel_core cpu 4 caps/max_precise=3 && intel_pt ;;
	broadwell)
		intel_core cpu 4 caps/max_precise=2
		intel_pt caps/{psb_cyc,mtc,mtc_periods,cycle_thresholds,psb_periods}=0
		;;
	hybrid)
		intel_core cpu_core 4 caps/max_precise=3 cpus=0-7
		intel_core cpu_atom 1010 caps/max_precise=3 cpus=8-15
		;;
	intel-guest)
		intel_core cpu 4 caps/max_precise=0
		intel_pt max_nonturbo_ratio=0 tsc_art_ratio=0:0
		;;
	zen) amd ;;
	zen-swfilt) amd format/swfilt=config2:0 ;;
	no-pmu) ;;
	*) fail "no machine $1" ;;
	esac
}

# attrs FIELDS ARG...: for each of the user's events, the jq expressions FIELDS.
attrs() {
	perf-hwclock record --dry-run --json "${@:2}" -- true |
		jq -r ".events[] | select(.name != \"dummy:u\") | [$1] | map(tostring) | join(\" \")" |
		paste -sd,
}
