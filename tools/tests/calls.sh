# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The 200-call test: judge a trace of programs/calls.c by what that printed.

# The function whose calls are judged; si_meminfo for those in the kernel.
: "${CALLEE:=traced_call}"

# decoded_calls PERF FILE: "TID TIME" for each call that PERF decodes, the time
# being the file's own as an integer, or "-" when the trace has none.
decoded_calls() {
	local fields=tid,time,addr,sym

	"$1" script -i "$2" --itrace=qc -F $fields --time 0,0.000000001 \
		>/dev/null 2>&1 || fields=tid,addr,sym
	"$1" script -i "$2" --itrace=ce --ns -F $fields | awk -v callee="$CALLEE" '
		/trace error/ { print >"/dev/stderr" }
		$NF == callee {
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

# call_table PERF FILE BRACKETS: "TID BEFORE TSC AFTER VERDICT" for each call
# made. TSC is that of the call that PERF gives to this thread at this point in
# its order, or "-". The verdict is "inside"; or "early", by no more than the MTC
# period, since a call has the time of the MTC before it; or "wrong". Calls
# beyond a thread's last are "extra". A file with no ratio is the test VM's.
call_table() {
	local shift mult zero n d config period tid time before after tsc verdict
	local -A times=()

	read -r shift mult zero n d < <(pt_info "$1" "$2" |
		awk '/^  (Time (Shift|Mul|Zero)|TSC:CTC)/ { printf "%s ", $NF } END { print "" }')
	config=$("$1" evlist -v -i "$2" | sed -n 's/^intel_pt.* config: \(0x[0-9a-f]*\).*/\1/p')
	((n && d)) || n=100 d=1
	# Four more ticks for rounding to nanoseconds and back.
	period=$(((n << (config >> 14 & 15)) / d + 4))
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
			((before - period <= tsc && tsc <= after)) && verdict=early
			((before <= tsc && tsc <= after)) && verdict=inside
		fi
		echo "$tid $before $tsc $after $verdict"
	done <"$3"

	for tid in "${!times[@]}"; do
		for time in ${times[$tid]}; do
			echo "$tid - - - extra"
		done
	done
}

# verdicts: those of a call table on standard input, counted.
verdicts() {
	awk '{ print $NF }' | sort | uniq -c | xargs
}

# The same, with both good verdicts as "right".
right_or_wrong() {
	sed -E 's/(inside|early)$/right/' | verdicts
}

# all_calls_right PERF FILE BRACKETS: all 200, no others, and not a warning.
all_calls_right() {
	call_table "$@" >calls.table 2>calls.err
	[ ! -s calls.err ] || fail "$1 says: $(head -n 20 calls.err)"
	equal "$(right_or_wrong <calls.table)" "200 right"
}

# With cyc, none may be early.
all_calls_inside() {
	all_calls_right "$@"
	equal "$(verdicts <calls.table)" "200 inside"
}
