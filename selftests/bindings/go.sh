# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# Building for Go. "run" says what these functions must do.

use_go()
{
	lab/prepare packages pkg-config golang-go
	export GOARCH=${target/x86_64/amd64} CGO_ENABLED=1 GOPROXY=off GOFLAGS=-buildvcs=false
	export GOCACHE=$top/build/bindings/go GOPATH=$work/gopath GOENV=off
	# The libraries that the profiler needs are in the guest.
	export CGO_LDFLAGS=-Wl,--allow-shlib-undefined
}

build_go()
{
	local program

	as_documented 1 && cd example && mkdir test && cp "$here"/go/* test &&
		cp -R "$here/zones/go" zones && go build -o "$out/go-zones" ./zones &&
		go build -o "$out/go-test" ./test || return
	[[ $target == arm64 && ! $bench ]] || return 0
	block go 1 >main.go && block go 3 >main_test.go && mkdir harness && block go 2 >harness/main.go &&
		cp -R "$here/gate/go" gate && go test -c -o "$out/go-benchmark" . &&
		go build -o programs/ . ./harness ./gate || return
	(programs=$PWD/programs && cd "$top/examples/go" && go build -o "$programs/" ./...) || return
	for program in programs/*; do
		cp "$program" "$out/go-${program##*/}" || return
	done
}
