#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Streams and recordings with each thing that the decoder treats specially.
set -eu
cd "$1"

[ ! -f "$CORPUS/dynamorio/pt.bin" ] || head -c 700 "$CORPUS/dynamorio/pt.bin" >real
make-trace mtc raw ratio=250,3 random=1,200
make-trace cyc raw ratio=250,3 with-cyc random=2,200
# Long enough for two threads.
make-trace long raw ratio=250,3 with-cyc random=3,400 random=7,400 random=8,400
make-trace rare raw psb fup=1 tsc=1000 hex=0273ffffffffff55 cbr=20 psbend \
	hex=0702f3 fup=2 pge=3 hex=026380040102030402b3 hex=0222002002e202a20000000000
make-trace lost pipe random=4,300 in=0,5,1000100 aux=0,0,101 truncated=0,101 \
	aux=0,180,0 out=0,5,1002000 wide-out=0,6,1003000,7 comm=0,5,0:five aux=1,0,40
make-trace snapshots with-snapshots with-cyc random=5,300 aux=0,3,181 aux=0,60,0 \
	switches=0,1000000,500,4
make-trace samples with-aux-samples ratio=0,0 random=6,300 sample=0,5,1100000,3,181 \
	sample=0,5,1200000,60,0
