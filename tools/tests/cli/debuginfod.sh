#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Downloads from debuginfod, with servers on loopback that are slow or that stall.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/symbols.sh
. "$ROOT/tools/tests/symbols.sh"

export EVENT=cpu-clock:u

# A recording of two stripped programs, whose originals are in the directory "served".
prepare() {
	local name

	mkdir served
	for name in first second; do
		spinner served/$name $name -g
		objcopy -S served/$name $name
	done
	record -N sh -c './first; ./second'
	export DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy=127.0.0.1
}

# serve SECONDS: answer for the files in "served", with that pause in the middle of each.
serve() {
	python3 - "$1" >port <<-'END' &
		import glob, http.server, sys, time
		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        wanted = bytes.fromhex(self.path.split("/")[2])
		        files = [open(name, "rb").read() for name in glob.glob("served/*")]
		        body = next((file for file in files if wanted in file), None)
		        if not body:
		            return self.send_error(404)
		        self.send_response(200)
		        self.send_header("Content-Length", len(body))
		        self.end_headers()
		        self.wfile.write(body[:100])
		        time.sleep(float(sys.argv[1]))
		        self.wfile.write(body[100:])
		server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
		print(server.server_port, flush=True)
		server.serve_forever()
	END
	trap 'kill $!' EXIT
	until [ -s port ]; do
		kill -0 $!
		sleep 0.05
	done
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS
}

slow_server() {
	prepare
	serve 1.2
	rm second
	fields symbol
	equal "$(grep -xE 'first|second' out | uniq | xargs)" 'first second'
	has err 'downloading .* from debuginfod'

}

# It is given up once, and not once for each file.
stalled_server() {
	prepare
	serve 600
	fields symbol
	has out '^first\+0x'
	has out '^second\+0x'
	has err 'downloading the debug file of .*/first '
	equal "$(grep -c 'does not answer' err)" 1
	lacks err /second
}

check "a slow download is announced, of a debug file or of a program" slow_server
check "a server that stalls is given up" stalled_server
finish
