#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What script and report print, and the options that the readers share.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/trace.sh
. "$ROOT/tools/tests/trace.sh"

two_cpus() {
	trace psb tsc=10000 tma=0,0 cbr=40 psbend pge=0x401000 mtc=1 mtc=2 pgd \
		comm=0,7,2:seven in=0,7,9000 in=1,8,9002 sample=1,8,10500 aux=0 aux=1
}

csv() {
	two_cpus
	perf-hwclock script --csv -C 0 | identical - <(
		cat <<-EOF
			tsc,ns,cpu,pid,tid,comm,kind,name,cycles,offset,ip,addr,detail
			9000,4500,0,7,7,seven,switch-in,,,,,,
			10000,5000,0,7,7,seven,tsc,,0,16,,,
			10000,5000,0,7,7,seven,cbr,,0,31,,,4000 MHz
			10000,5000,0,7,7,seven,pge,,0,37,0x401000,,
			10400,5200,0,7,7,seven,mtc,,800,42,,,
			10800,5400,0,7,7,seven,mtc,,1600,44,,,
			10800,5400,0,7,7,seven,pgd,,1600,46,,,
		EOF
	)
}

aligned() {
	two_cpus
	perf-hwclock script --time 0.0000052,0.0000053 | identical - <(
		cat <<-EOF
			          SECONDS               TSC CPU     PID     TID COMM            KIND             CYCLES       OFFSET                 IP DETAIL
			      0.000005200             10400   0       7       7 seven           mtc                 800           42                  -
			      0.000005200             10400   1       8       8 -               mtc                 800           42                  -
			      0.000005250             10500   1       8       8 -               sample                -            -           0x401000 cpu-clock
		EOF
	)
}

selection() {
	two_cpus
	equal "$(columns cpu -C 1-3,9 | sort -u)" 1
	equal "$(columns cpu,tid --tid 7 | sort -u)" "0 7"
	equal "$(rows tsc -C 0 --time 0.000005201,)" "10800, 10800"
	equal "$(rows tsc -C 0 --time ,.0000052)" "10000, 10000, 10400"
	equal "$(rows tsc -C 0 --time 0x28a0,0x28a0)" 10400
	equal "$(fact '[.samples, .queues[].cpu]' -C 0)" "[0,0]"
	quiet
	rows tsc -C 5 | silent
	has err 'nothing is selected'
	equal "$(fact .threads --tid 5)" "[]"
	has err 'nothing is selected'
	equal "$(fact .tsc_khz --tsc-khz 5)" 2000000
	has err 'is ignored; leave out --tsc-khz'
	rows tsc --time 7,8 | silent
	has err 'outside the recording, which is 0.000000001,0.000005400$'
	make-trace bare raw psb tsc=10000 psbend
	rows ns --raw -i bare --tsc-khz 2000000 --time 0.000005,0.000006 | silent
	has err 'which is 0.000010000,0.000010000; .* ticks / 10\^9'
}

time_in_ticks() {
	trace psb tsc=800000000000 tma=0,0 psbend mtc=1 mtc=2
	equal "$(rows tsc --time 800000000400,800000000400)" 800000000400
	equal "$(rows tsc --time 400,401)" "800000000000, 800000000400, 800000000800"
}

marks() {
	two_cpus
	printf 'tsc,name,end,tid\n10450,request,10700,7\n' >marks.csv
	equal "$(columns kind,name,comm,detail -C 0 --marks marks.csv --kind mtc,mark)" "mtc - seven -
mark request seven end=10700 ticks=250
mtc - seven -"
	equal "$(fact '.spans[0].name' --marks marks.csv)" request
}

names_stay_text() {
	trace psb comm=0,1,2:'=1+1' comm=0,2,2:'a,"b"' comm=0,3,2:$'\e[2J\xff\n' \
		sample=0,1,10 sample=0,2,10 sample=0,3,10
	perf-hwclock script --csv >out
	has out ",'=1\\+1,|,\"'=1\\+1\","
	has out ',"a,""b""",'
	{
		perf-hwclock script
		perf-hwclock report
		perf-hwclock report --json
	} >>out
	lacks out $'[\e\xff]'
	equal "$(fact '.threads[1].comm')" 'a,"b"'
}

fits_a_screen() {
	local words=("random=1,20000")

	for cpu in {0..19}; do
		words+=("in=$cpu,$((100 + cpu)),2" "aux=$cpu")
	done
	trace "${words[@]}"
	perf-hwclock report >out
	awk 'length > 80 || NR > 40 { exit 1 }' out
	has out 'and 14 more queues'
	tail -n 1 out | grep -E 'overflow .* --time [0-9.]+,[0-9.]+$'
	equal "$(perf-hwclock report --all | grep -c ' 20.. kB ')" 20
}

# resolution REGEX WORD...
resolution() {
	trace "${@:2}"
	perf-hwclock report 2>err | grep -A1 ^Resolution | xargs >line
	has line "$1"
}

states_its_resolution() {
	local mtc=(psb tsc=10000 "tma=0,0" cbr=40 psbend pge=1 mtc=1)
	local cyc=(psb tsc=10000 cbr=40 psbend pge=1 cyc=900 pgd)

	resolution '200 ns, the MTC period' "${mtc[@]}"
	resolution 'branch=0, traced time and cycles are unknown' config=0x2000 "${mtc[@]}"
	equal "$(fact '.queues[0] | [.cycles, .traced_ticks, .traced_ns]')" '[null,null,null]'
	equal "$(rows kind,cycles)" 'tsc -, pge -, mtc -'
	quiet
	resolution 'a few cycles' with-cyc "${cyc[@]}"
	resolution '512 cycles' with-cyc config=$((10 << 19)) "${cyc[@]}"
	resolution 'coarse' psb tsc=10000 psbend
	resolution 'coarse' with-cyc conv=0,0,0 nonturbo=0 "${cyc[@]}"
	has err 'CYC packets give little or no time'
}

bad_options() {
	local option

	for option in -j0 -jx -C1- -C3-1 -C1,,2 --tid=-1 --time=a,b --time=1.0000000001 \
		--time=1,2,3 --tsc-art-ratio=0:1 --tsc-art-ratio=5 --max-nonturbo-ratio=256 \
		--mtc-period=16 --tsc-khz=0 --kind=exit --kind= --nothing stray -i; do
		exits 2 perf-hwclock script "$option"
	done
	exits 1 perf-hwclock report
	has err 'perf.data.*No such file'
	two_cpus
	exits 2 perf-hwclock report --time 2.0,1.0
	perf-hwclock report -h | grep -e --tsc-art-ratio
}

full_disk() {
	two_cpus
	for command in script report; do
		perf-hwclock "$command" >/dev/full 2>err && fail "$command succeeded"
		has err 'No space left'
	done
}

cut_short() {
	trace random=1,9000
	head -c 6000 perf.data >cut.data
	perf-hwclock script --csv --kind tsc,mtc >whole
	perf-hwclock script --csv --kind tsc,mtc -i cut.data >part 2>err
	has err 'cut.data'
	(($(wc -l <part) > 100))
	cmp -n "$(wc -c <part)" part whole
}

# The input pauses, so that reading it takes long enough.
progress() {
	cat >slow <<-'EOF'
		for pause in 0.7 0; do head -c 9000000 /dev/zero; sleep $pause; done |
			perf-hwclock report --raw -i - >out
	EOF
	script -qec 'sh slow' terminal
	has terminal $'Reading: [0-9]+ MB\r\e\\[K'
}

check "CSV has the documented columns" csv
check "text is aligned, with the CPUs merged in time order" aligned
check "-C, --tid and --time select" selection
check "--time takes TSC values too" time_in_ticks
check "marks are merged in" marks
check "names stay text in CSV, JSON and on a terminal" names_stay_text
check "report fits a screen, and ends with a range for perf" fits_a_screen
check "report says how fine the times are" states_its_resolution
check "bad options are usage errors" bad_options
check "a failure to write is an error" full_disk
check "a file that is cut short gives all up to the cut" cut_short
check "long work shows progress on a terminal" progress
finish
