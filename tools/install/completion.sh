# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# bash completion for perf-hwclock. The words come from its own -h, so they are
# always those of the installed version.

_perf_hwclock_words() {
	local command=$1 current=$2 previous=$3

	if ((COMP_CWORD == 1)); then
		"$command" -h | sed -n 's/^  \([a-z]\{1,\}\) .*/\1/p'
		echo --help --version
		return
	fi
	case $previous in
	--to) echo ns ticks ;;
	--call-graph) echo fp dwarf ;;
	--span) echo port: function: usdt: ;;
	--trigger) echo span: port: function: usdt: signal ;;
	--route) echo kernel native fitted ;;
	-k | --clockid)
		echo perf_hw_clock perf_hw_clock_ns monotonic monotonic_raw \
			realtime boottime tai
		;;
	*)
		[[ $current != -* ]] || "$command" "${COMP_WORDS[1]}" -h |
			grep -E '^ +-' | grep -oE -- '--[a-z][a-z-]*'
		;;
	esac
}

_perf_hwclock() {
	local previous=$3 i

	# After "--" comes the command to record.
	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		COMPREPLY=()
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$2")
		return 0
	done
	# bash makes "--to=ns" three words.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	mapfile -t COMPREPLY < <(compgen \
		-W "$(_perf_hwclock_words "$1" "$2" "$previous" 2>/dev/null)" -- "$2")
	[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null || true
}

# With no words of ours, bash offers file names.
complete -o default -F _perf_hwclock perf-hwclock
