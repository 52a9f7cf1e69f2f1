#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The fitted route's true error over a minute.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tests/tap.sh"
set -e

result=$(fit-error 60)
read -r left updated bound <<<"$result"
echo "Fitted route over 60 s, clocksource $(cat /sys/devices/system/clocksource/*/current_clocksource)"
printf '%-36s %4d ns\n' "worst error, as recorded" "$updated" \
	"worst error, from the first fit alone" "$left" "bound that it reports" "$bound"
