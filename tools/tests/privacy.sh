# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a recording with --waits may reveal. Source tap.sh first.

# record_beside_bystander FILE OPTION...: the bystander wakes the followed task
# through a pipe, and both have a secret.
record_beside_bystander() {
	cp "$(command -v watched)" bystander
	cp bystander followed
	{ ./bystander secret 100000 || true; } | perf-hwclock record -q --waits -o "$@" -- \
		sh -c 'dd bs=64k count=30 of=/dev/null status=none; ./followed secret 40 | cat >/dev/null'
	rm bystander
}

# samples_of PERF FILE COMM: each sample's event, and then its frames, on one line.
samples_of() {
	"$1" script -i "$2" -c "$3" -F comm,event,ip,sym 2>>complaints |
		awk -v RS= '{ $1 = ""; print }'
}

# keeps_secrets PERF FILE
keeps_secrets() {
	lacks "$2" 'SECRET!'
	"$1" evlist -v -i "$2" >attrs
	has attrs sched_switch
	lacks attrs 'REGS_USER|STACK_USER'
	samples_of "$1" "$2" followed >samples
	has samples 'sched_switch: ffffffff.*clock_nanosleep.* keep_secret.* main'
	has samples 'sched_waking: .*write.* keep_secret.* main'
	only_names "$@"
}

# only_names PERF FILE: of the bystander, with no frames and no maps.
only_names() {
	samples_of "$1" "$2" bystander >others
	has others 'sched_switch: *$'
	has others 'sched_waking: *$'
	lacks others 'cpu-clock|sched_switch: +[0-9a-f]|keep_secret| [0-9a-f]{1,12} '
	lacks "$2" /bystander
	equal "$(cat complaints)" ''
}

# each_switch_once PERF FILE: a second sample of a switch would be one with no stack.
each_switch_once() {
	"$1" script -i "$2" -c followed -F comm,event,trace,ip,sym 2>/dev/null | awk -v RS= '
		/prev_state=S/ { count[/ffffffff/]++ }
		END { print (count[1] >= 40), count[0] + 0 }' >switches
	equal "$(cat switches)" '1 0'
}
