#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Marks files as people save them.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

table() {
	cat <<-EOF
		tsc,end,tid,name
		808742123456,808742999999,4711,request
		808742123999,,4712,"café ""au"" lait"
		18446744073709551615,,,last
	EOF
}

expected='808742123456|808742999999|4711|request
808742123999||4712|café "au" lait
18446744073709551615||-1|last'

# reads_alike FILTER...: the table reads the same after FILTER, with no warning.
reads_alike() {
	table | "$@" >m.csv
	exits 0 list-marks m.csv
	equal "$(cat out err)" "$expected"
}

separators() {
	reads_alike cat
	reads_alike tr , ';'
	reads_alike tr , '\t'
	reads_alike sed 's/,/ , /g'
	reads_alike sed 's/$/,,/'
	reads_alike sed -e '1i sep=;' -e 's/,/;/g'
}

encodings() {
	reads_alike sed '1s/^/\xef\xbb\xbf/'
	for encoding in UTF-16 UTF-16LE UTF-16BE UTF-32 WINDOWS-1252; do
		table | tr , ';' | iconv -f UTF-8 -t "$encoding" >m.csv
		exits 1 list-marks m.csv
		has err '^m.csv:.*not UTF-8.*iconv -f'
	done
	unreadable 'tsc,end,tid,name\n1,,,a\n2,,,caf\xe9' '3: a name is not UTF-8'
}

# The header copies a name's bytes, whatever they are.
any_bytes() {
	cc -I"$ROOT/tools/lib/include" -include perf-hwclock-marks.h -o program -x c - <<<'int main(void) {
		hwmark_open("m.csv");
		for (int i = 1; i < 256; i++) hwmark_at((char[]){ i, 0 }, i);
		hwmark_at("caf\xe9", 256); }'
	./program
	exits 0 list-marks m.csv
	equal "$(cat err)" ''
	equal "$(grep -acE '^[0-9]+\|' out)" 256
	equal "$(tail -n 1 out | cut -d '|' -f 4)" $'caf\xe9'
}

line_ends() {
	reads_alike sed 's/$/\r/'
	reads_alike sed 's/$/\r\r/'
	reads_alike tr '\n' '\r'
	reads_alike head -c -1
	reads_alike sed G
	reads_alike sed '2a ,,,'
}

reversed_rows() {
	sed -u 1q
	tac
}

headers() {
	reads_alike sed '1s/.*/TSC,End,"Tid",NAME/'
	reads_alike sed '1s/^/# /'
	reads_alike sed -e '1i "Run 7; tsc stamps' -e '1i ,,,'
	reads_alike sed -E 's/([^,]*),([^,]*),([^,]*),(.*)/\4,\3,\1,\2/'
	reads_alike sed -e '1s/^/,/' -e '1!s/^/7,/'
	reads_alike sed '2a # a comment, with a "quote'
	reads_alike sed '3i \\xef\xbb\xbftsc,end,tid,name'
	reads_alike reversed_rows
}

numbers() {
	local form

	for form in 0xbc4cc9bbc0 0XBC4CC9BBC0 000808742140864 '"808,742,140,864"' \
		808.742.140.864 '="808742140864"' "'808742140864" 808742140864.0 808742140864.000 \
		8.08742140864E+11; do
		equal "$(list-marks <(echo "tsc,name"$'\n'"$form,a"))" '808742140864||-1|a'
	done
	equal "$(list-marks <(echo $'tsc,name,end,tid\n010,a,NULL,-1'))" '10||-1|a'
	equal "$(list-marks <(echo $'tsc;name;tid\n1.000.000;a;4.711'))" '1000000||4711|a'
}

quoted_text() {
	printf 'name,tsc\n"a,b;\tc",1\n"two\r\nlines",2\n#3,3\n" x ",4\n5" disk,5\n' >m.csv
	equal "$(list-marks m.csv | cut -d '|' -f 4)" \
		$'a,b;\tc\ntwo\nlines\n#3\n x \n5" disk'
}

# refused ROW CAUSE: ROW is on line 6.
refused() {
	printf 'title\n\ntsc,end,tid,name\r\n1,,,"a\nb"\n%s\n' "$1" >m.csv
	exits 1 list-marks m.csv
	has err "^m.csv:6: .*$2"
	[ ! -s out ]
}

rounded() {
	refused 8.08742E+11,,,a "tsc '8.08742E\+11' has been rounded"
	refused '1,"8,08742e+11",,a' 'end .* rounded'
	refused 1.3406382047626722E+16,,,a rounded
	refused 8E+11,,,a rounded
	refused 13406382047626722.0,,,a rounded

	printf 'tsc,name\n13406382047626700,a\n13406382048288700,b\n' >m.csv
	exits 0 list-marks m.csv
	has err 'only zeros after its 15th digit'
	echo 13406382048288768,c >>m.csv
	exits 0 list-marks m.csv
	[ ! -s err ]
}

bad_rows() {
	refused 18446744073709551616,,,a '64 bits'
	refused 0x10000000000000000,,,a '64 bits'
	refused -5,,,a negative
	refused 1.000,,,a "tsc '1.000' is ambiguous"
	refused '1,"12,345",,a' 'end .* is ambiguous'
	refused 1,,4.000,a 'tid .* is ambiguous'
	refused '"=""1.000""",,,a' 'tsc .* is ambiguous'
	unreadable 'tsc,name,id\n1,a,1.000\n' '2: id .* is ambiguous'
	refused 12.5,,,a 'not a whole number'
	refused 12.000.0,,,a 'not a whole number'
	refused 2704.312,,,a 'not a whole number'
	refused '#REF!,,,a' 'not a whole number'
	refused 0x,,,a 'not a whole number'
	refused bc4cc3,,,a 'needs 0x'
	refused ,,,a 'tsc is empty'
	refused 5,,, 'name is empty'
	refused 5,4,,a 'before tsc'
	refused 5,,140737353971520,a 'gettid'
	refused 5,,,a,b '5 values under a header of 4'
	refused '5,,,"a' 'never closed'
	refused '5,,,"a"b' 'closing quote'
}

# unreadable CONTENTS CAUSE
unreadable() {
	printf '%b' "$1" >m.csv
	exits 1 list-marks m.csv
	has err "^m.csv:.*$2"
}

bad_files() {
	unreadable '' 'no header'
	unreadable '1,a\n' 'no header'
	unreadable '\ntime,name\n1,a\n' "2: the header has no column 'tsc'"
	unreadable 'tsc,label\n' "no column 'name'"
	unreadable 'tsc,name,TSC\n' "two columns are called 'tsc'"
	unreadable 'PK\03\04' 'save the sheet as CSV'
	unreadable 'tsc,name\n1,a\0000b\n' 'NUL'
	exits 1 list-marks absent.csv
	has err 'absent.csv: No such file'
	exits 1 list-marks .
	has err 'Is a directory'
	# By its size: reading it would find NUL bytes first.
	truncate -s 1025M large.csv
	exits 1 list-marks large.csv
	has err 'larger than the limit of 1024 MiB'
}

warnings() {
	exits 0 list-marks <(echo tsc,name)
	has err 'no marks'
	exits 0 list-marks <(echo $'tsc,name,stop\n1,a,2')
	has err "column 'stop' is ignored"
}

check "separators" separators
check "UTF-8 is read, and other encodings get a remedy" encodings
check "a table of the header's opens with any bytes in its names" any_bytes
check "line ends and blank lines" line_ends
check "headers, titles and order" headers
check "spellings of a number" numbers
check "quoted names" quoted_text
check "values that a spreadsheet has rounded" rounded
check "a bad row is refused with its line" bad_rows
check "a bad file is refused with its cause" bad_files
check "doubtful files get a warning" warnings
finish
