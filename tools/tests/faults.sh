# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Judge a recording of programs/page-faults.c by what that printed.

# What "perf hwclock record" needs to sample each fault with its address.
# shellcheck disable=SC2034
FAULTS='-e page-faults:u -c 1 -d'

# samples_by_perf PERF FILE FIELDS: "TID TSC FIELDS" for each sample, from PERF's
# times and the last TIME_CONV, with none of our code in between.
samples_by_perf() {
	local shift mult zero tid time rest

	read -r shift mult zero < <("$1" report -D -i "$2" 2>/dev/null | awk '
		/^\.\.\. Time Shift/ { s = $NF }
		/^\.\.\. Time Mul/ { m = $NF }
		/^\.\.\. Time Zero/ { z = $NF }
		END { print s, m, z }')
	"$1" script -i "$2" --ns -F "tid,time,$3" | while read -r tid time rest; do
		time=$((10#${time//[.:]/} - zero))
		# In two parts, since the product would not fit.
		echo "$tid $((((time - time % mult) / mult << shift) + (time % mult << shift) / mult)) $rest"
	done
}

# faults_by_perf PERF FILE: "TID ADDRESS TSC" for each.
faults_by_perf() {
	samples_by_perf "$1" "$2" addr | awk '{ print $1, $3, $2 }'
}

# faults_by_script FILE: the same from "perf hwclock script".
faults_by_script() {
	perf-hwclock script --csv -i "$1" | awk -F, '
		NR == 1 { for (i = 1; i <= NF; i++) col[$i] = i; next }
		$col["kind"] == "sample" {
			print $col["tid"], substr($col["addr"], 3), $col["tsc"]
		}'
}

# count_inside BRACKETS [SLACK]: how many of the faults on standard input are on
# the right thread and within SLACK ticks of their brackets.
count_inside() {
	local tid addr tsc before after slack=${2:-0} inside=0
	local -A seen=()

	while read -r tid addr tsc; do
		seen[$tid/$addr]=$tsc
	done
	while read -r tid addr before after; do
		tsc=${seen[$tid/$addr]:-0}
		((tsc < before - slack || tsc > after + slack)) || ((++inside))
	done <"$1"
	echo $inside
}

# all_faults_right PERF FILE BRACKETS
all_faults_right() {
	equal "$(faults_by_perf "$1" "$2" 2>faults.err | count_inside "$3")" 200
	[ ! -s faults.err ] || fail "$1 says: $(head faults.err)"
}
