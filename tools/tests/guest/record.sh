# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2086,SC2154
# What tree/record.sh runs in its guests. Each recording leaves NAME.data, the
# command's output in NAME.out and the recorder's messages in NAME.log.
# Starting a program is slow there, so builtins do what they can.

readonly PT=/sys/bus/event_source/devices/intel_pt
readonly CLOCKSOURCE=/sys/devices/system/clocksource/clocksource0/current_clocksource
# An emulated CPU is slow, so there are many MTCs for each instruction.
readonly TRACE='-m ,16M -e intel_pt//u' SMALL_TRACE='-e intel_pt/mtc_period=6/u'

# run NAME ARG...
run() {
	perf-hwclock record -N -o "$1.data" "${@:2}" >"$1.out" 2>"$1.log"
}

# await COMMAND...: the limit is only for a recorder that never gets there.
await() {
	local end=$((SECONDS + 200))

	[ -p /tmp/silent ] || mkfifo /tmp/silent
	until "$@"; do
		((SECONDS < end))
		read -rt 0.1 <>/tmp/silent || true
	done
}

# holds FILE TEXT
holds() {
	[[ -e $1 && $(<"$1") == *"$2"* ]]
}

# attach NAME PID ARG...: start a recorder, and return once it is recording.
attach() {
	perf-hwclock record -N -o "$1.data" -p "${@:2}" 2>"$1.log" &
	recorder=$!
	await holds "$1.log" Ctrl-C
}

detach() {
	kill $recorder
	wait $recorder
}

# longer FILE BYTES
longer() {
	(($(stat -c %s "$1") > $2))
}

# cpu_ticks PID
cpu_ticks() {
	local fields

	read -ra fields <"/proc/$1/stat"
	echo $((fields[13] + fields[14]))
}

# has_run PID TICKS
has_run() {
	(($(cpu_ticks "$1") >= $2))
}

kernel_route() {
	run ns $FAULTS page-faults
	run ticks $FAULTS -k perf_hw_clock page-faults
	run fitted $FAULTS --route fitted page-faults
	run pt-ticks $TRACE -k perf_hw_clock calls
	run pt-fitted $TRACE --route fitted calls
	"$BUILD/examples/fault-time" >examples.out
	"$guest/on-libperf" >>examples.out
}

other_traces() {
	echo "$(<$PT/tsc_art_ratio) $(<$PT/max_nonturbo_ratio)" >ratios
	perf-hwclock check --json >check.json
	run pt-all-cpus $SMALL_TRACE -a calls
	run pt-cyc -e intel_pt/cyc,mtc=0/u calls
}

# Two runs of the calls, with a snapshot after each.
snapshots() {
	mkfifo /tmp/{go,gone}
	sh -c 'while read -r _ </tmp/go; do calls; echo >/tmp/gone; done' >snapshots.out &
	attach snapshots $! -S $SMALL_TRACE
	for _ in 1 2; do
		echo >/tmp/go
		read -r </tmp/gone
		kill -USR2 $recorder
		await holds /proc/$recorder/status '(sleeping)'
	done
	detach
	: >/tmp/go
}

# caught_up FILE BYTES: the recorder has emptied its buffer. With a small one it may
# hardly ever sleep, but then the file shows it.
caught_up() {
	holds /proc/$recorder/status '(sleeping)' || longer "$@"
}

# stall NAME TICKS AUX-KB PAGES ARG...: record a busy thread, and stop the recorder
# for so many of its clock ticks. With --per-thread there are no switches, so the
# file grows much only if the trace goes on afterwards.
stall() {
	local busy size

	taskset -c 1 busy 600000 &
	busy=$!
	await grep -qrs --include=comm worker /proc/$busy/task
	attach "$1" $busy --per-thread -e intel_pt//u -m "$4,$3K" "${@:5}"
	kill -STOP $recorder
	await has_run $busy $(($(cpu_ticks $busy) + $2))
	size=$(stat -c %s "$1.data")
	kill -CONT $recorder
	await caught_up "$1.data" $((size + $3 * 1024))
	await longer "$1.data" $(($(stat -c %s "$1.data") + 100000))
	detach
	kill $busy
}

# The kernel turns off a trace whose reader is asleep, and it must come back.
full_buffer() {
	stall truncated 20 16 ''
}

# The samples fill their buffer long before the trace fills its own, if it does.
lost_records() {
	stall healthy 20 65536 1 -e cpu-clock:u -F 1000
	stall unreported 100 1024 1 -e cpu-clock:u -F 1000
}

# At one sample in a tick, a THROTTLE record comes before each.
throttled() {
	echo 1 >/proc/sys/kernel/perf_event_max_sample_rate
	cp /proc/sys/kernel/perf_event_max_sample_rate throttled.rate
	perf-hwclock check --json >throttled.json
	run throttled -e page-faults:u -c 1 -d page-faults
}

# That user may not be able to reach the checkout, and may lock little.
unprivileged() {
	cp "$BUILD"/{perf-hwclock,tests/programs/calls} /tmp
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	prlimit --memlock=$((4 << 20)) setpriv --reuid 65534 --regid 65534 --clear-groups \
		/tmp/perf-hwclock record -N -o pt-user.data ${SMALL_TRACE%u} /tmp/calls \
		>pt-user.out 2>pt-user.log
	kcore_directory
}

kcore_directory() {
	local record=(perf-hwclock record -qNB -e dummy)

	mkdir -p /tmp/kcore/other
	cd /tmp/kcore || return
	touch other/notes
	for _ in 1 2; do
		"${record[@]}" --kcore -o file.data true
	done
	"${record[@]}" -o file.data true
	! "${record[@]}" --kcore -o other true 2>"$OLDPWD/other.log" || return
	! setpriv --reuid 65534 /tmp/perf-hwclock record --kcore true 2>"$OLDPWD/no-kcore.log" || return
	find . -type f -printf '%P\n' | sort >"$OLDPWD/kcore.list"
	cd - || return
}

# As in a real guest: no patches, and no ratios but those in perf's config.
debian_guest() {
	local stats=/proc/sys/kernel/sched_schedstats

	run stock $FAULTS page-faults
	printf '[intel-pt]\ntsc_art_ratio = 200:2\nmax_nonturbo_ratio = 20\n' >config
	PERF_CONFIG=config perf-hwclock record $TRACE -o pt-stock.data calls \
		>pt-stock.out 2>pt-stock.log
	run changes --per-thread --kcore -m ,16M -e intel_pt/mtc_period=6/k \
		sh -c "load-bpf; (echo 1 >$stats); sleep 0.01; read -r _ </etc/passwd"
	perf-hwclock record -q -e cpu-clock -F 10 -o modules.data true
	grep -F '[9p]' /proc/kallsyms >9p.kallsyms
	run no-ratio -e intel_pt//u --dry-run
	run options -S -e intel_pt//u --tsc-art-ratio 77:3 --max-nonturbo-ratio 19 -p 1 true
	echo hpet >$CLOCKSOURCE
	perf-hwclock check --json >stock.json
}

native_guest() {
	run native $FAULTS page-faults
	perf-hwclock record -N $SMALL_TRACE -o - calls >pt-native.data 2>pt-native.log
	run switch $FAULTS --route fitted sh -c "page-faults; echo hpet >$CLOCKSOURCE; page-faults"
	run hpet $FAULTS --route fitted page-faults
	fit-error 0.3 >hpet.fit
}

hotplug() {
	local cpu=/sys/devices/system/cpu/cpu1/online

	run hotplug -a $FAULTS -- taskset -c 0 sh -c \
		"echo 0 >$cpu; sleep 0.5; echo 1 >$cpu; sleep 1; taskset -c 1 page-faults"
	perf-hwclock record -q -o hotplug-waits.data --waits -F 100 -- taskset -c 0 sh -c \
		"echo 0 >$cpu; echo 1 >$cpu; sleep 1; taskset -c 1 watched secret 5"
	echo 0 >$cpu
	run new-cpu -e cpu-clock -F 100 -- sh -c "echo 1 >$cpu"
}
