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
	as_documented 1 && cd example && mkdir test && cp "$here"/go/* test &&
		cp -R "$here/zones/go" zones && go build -o "$out/go-zones" ./zones &&
		go build -o "$out/go-test" ./test || return
	[[ $target == arm64 && ! $bench ]] || return 0
	block go 1 >main.go && block go 2 >main_test.go &&
		go build -o "$out/go-example" . && go test -c -o "$out/go-benchmark" .
}
