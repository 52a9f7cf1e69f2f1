# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The 200-call test: judge a trace of programs/calls.c by what that printed.

# decoded_calls PERF FILE: "TID TIME" for each call that PERF decodes, the time
# being the file's own as an integer, or "-" when the trace has none.
decoded_calls() {
	local fields=tid,time,addr,sym

	"$1" script -i "$2" --itrace=ce -F $fields --time 0,0.000000001 \
		>/dev/null 2>&1 || fields=tid,addr,sym
	"$1" script -i "$2" --itrace=ce --ns -F $fields | awk '
		/trace error/ { print >"/dev/stderr" }
		$NF == "traced_call" {
			time = $2 ~ /:$/ ? $2 : "-"
			gsub(/[.:]/, "", time)
			sub(/^0+/, "", time)
			print $1, time
		}'
}

# pt_info PERF FILE: AUXTRACE_INFO as PERF prints it.
pt_info() {
	{ "$1" report -D -i "$2" 2>/dev/null || true; } |
		sed -n '/PERF_RECORD_AUXTRACE_INFO/,/^$/{p;/^$/q;}'
}

# call_table PERF FILE BRACKETS: "TID BEFORE TSC AFTER right|wrong" for each
# call made. TSC is that of the call that PERF gives to this thread at this
# point in its order, or "-". Calls beyond a thread's last are "extra".
call_table() {
	local shift mult zero tid time before after tsc verdict
	local -A times=()

	read -r shift mult zero < <(pt_info "$1" "$2" |
		awk '/^  Time (Shift|Mul|Zero)/ { printf "%s ", $NF } END { print "" }')
	while read -r tid time; do
		times[$tid]+="$time "
	done < <(decoded_calls "$1" "$2")

	while read -r tid before after; do
		time=${times[$tid]:-- }
		times[$tid]=${time#* }
		time=${time%% *} tsc=- verdict=wrong
		if [[ $time != - ]] && ((mult)); then
			time=$((time - zero))
			# In two parts, since the product would not fit.
			tsc=$((((time - time % mult) / mult << shift) + (time % mult << shift) / mult))
			((before <= tsc && tsc <= after)) && verdict=right
		fi
		echo "$tid $before $tsc $after $verdict"
	done <"$3"

	for tid in "${!times[@]}"; do
		for time in ${times[$tid]}; do
			echo "$tid - - - extra"
		done
	done
}

# all_calls_right PERF FILE BRACKETS: all 200, no others, and not a warning.
all_calls_right() {
	call_table "$@" >calls.table 2>calls.err
	[ ! -s calls.err ] || fail "$1 says: $(head -n 20 calls.err)"
	equal "$(awk '{ print $NF }' calls.table | sort | uniq -c | xargs)" "200 right"
}
