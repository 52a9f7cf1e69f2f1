#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One table, saved in several ways.
set -eu

cd "$1"
cat >plain <<'EOF'
A title
tsc,end,tid,name
808742123456,0xbc4cd1bbc0,4711,request
# a comment
"808,742,123,999",NULL,="4712","café ""au""
lait"
13406382047626700,,-1,last
EOF
sed 's/,/;/g; s/$/\r/' plain >semicolon
printf 'name,tsc\na,1.0\nb,8.08742E+11\n' >rounded
