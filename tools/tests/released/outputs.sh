# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A directory here is named after a format version. It has that release's headers
# and exported symbols, and for each NAME a recording NAME.data.gz that its command
# wrote, marks in NAME.csv, and what the function below gave with its command and
# library. To add a release, run the function with that build first on PATH.

# outputs NAME READER: of NAME.data and NAME.csv, into NAME.{script,json,api}.
outputs() {
	perf-hwclock script --csv -i "$1.data" --marks "$1.csv" >"$1.script" 2>/dev/null
	perf-hwclock report --json -i "$1.data" --marks "$1.csv" >"$1.json" 2>/dev/null
	"$2" "$1.data" "$1.csv" >"$1.api"
}
