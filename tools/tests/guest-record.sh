# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2086,SC2154
# What tree/record.sh runs in its guests. Each recording leaves NAME.data, the
# command's output in NAME.out and the recorder's messages in NAME.log.
# Starting a program is slow there, so builtins do what they can.

readonly PT=/sys/bus/event_source/devices/intel_pt
readonly CLOCKSOURCE=/sys/devices/system/clocksource/clocksource0/current_clocksource
# Single-stepping makes many MTCs, and the more so on a busy host.
readonly TRACE='-m ,8M -e intel_pt//u' SMALL_TRACE='-e intel_pt/mtc_period=6/u'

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

# The kernel turns off a trace whose reader is asleep, and it must come back.
# With --per-thread there are no switches, so only the trace makes the file grow.
full_buffer() {
	local busy

	taskset -c 1 busy 600000 &
	busy=$!
	await grep -qrs --include=comm worker /proc/$busy/task
	attach truncated $busy --per-thread -m ,16K -e intel_pt//u
	kill -STOP $recorder
	await has_run $busy $(($(cpu_ticks $busy) + 20))
	kill -CONT $recorder
	await longer truncated.data $(($(stat -c %s truncated.data) + 100000))
	detach
	kill $busy
}

# That user may not be able to reach the checkout, and may lock little.
unprivileged() {
	cp "$BUILD"/{perf-hwclock,tests/programs/calls} /tmp
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	prlimit --memlock=$((4 << 20)) setpriv --reuid 65534 --regid 65534 --clear-groups \
		/tmp/perf-hwclock record -N -o pt-user.data ${SMALL_TRACE%u} /tmp/calls \
		>pt-user.out 2>pt-user.log
}

# As in a real guest: no patches, and no ratios but those in perf's config.
stock_guest() {
	run stock $FAULTS page-faults
	printf '[intel-pt]\ntsc_art_ratio = %s\nmax_nonturbo_ratio = %s\n' \
		"$(<$PT/tsc_art_ratio)" "$(<$PT/max_nonturbo_ratio)" >config
	echo 1 >/sys/module/testvm/parameters/zero_ratios
	HOME=$PWD PERF_CONFIG=config perf-hwclock record ${TRACE%u} -o pt-stock.data calls \
		>pt-stock.out 2>pt-stock.log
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
