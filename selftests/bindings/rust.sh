# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# Building for Rust. "run" says what these functions must do.

# configure_cargo CRATES [SYSROOT]
configure_cargo()
{
	local flags=${2:+"\"--sysroot\", \"$2\""}

	mkdir -p "$CARGO_HOME"
	cat >"$CARGO_HOME/config.toml" <<-EOF
		source.crates-io.replace-with = "debian"
		source.debian.directory = "$1"
		[target.aarch64-unknown-linux-gnu]
		linker = "aarch64-linux-gnu-gcc"
		rustflags = [$flags]
		[profile.dev]
		debug = false
	EOF
}

use_rust()
{
	local crates

	lab/prepare packages git pkg-config cargo rustc
	crates=$(lab/prepare crates) && rust_sysroot=$(lab/prepare rust) || return
	export CARGO_HOME=$work/cargo CARGO_TARGET_DIR=$top/build/bindings/cargo
	export CARGO_BUILD_TARGET=${target/arm64/aarch64}-unknown-linux-gnu
	configure_cargo "$crates" "$rust_sysroot"
}

# take_from_cargo NAME AS [debug]: put a program that cargo has built in $out.
take_from_cargo()
{
	cp "$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/${3:-release}/$1" "$out/rust-$2"
}

# refuses_to_send EXPRESSION: what it makes of "set" must stay on its thread.
refuses_to_send()
{
	cat >src/bin/test.rs <<-EOF
		fn main() {
		    let set = pmuuser::Set::open("cycles").unwrap();
		    std::thread::scope(|scope| { let it = $1; scope.spawn(move || drop(it)); });
		}
	EOF
	says 101 'cannot be (sent|shared) between threads' cargo build --release --bin test
}

# refuses_to_await NAME: a zone may not be open across an await, even in a future on the stack.
refuses_to_await()
{
	cat >src/bin/test.rs <<-EOF
		async fn task() {
		    pmuuser::zone!($1);
		    std::future::pending::<()>().await
		}
		fn main() { pmuuser::black_box(&task()); }
	EOF
	says 101 'ZoneInAsyncCodeNeedsInZone<2' cargo build --release --bin test
}

# These build in a directory of their own, so as not to undo the build with the installed library.
build_rust_from_source()
{
	local dw iberty

	export CARGO_TARGET_DIR=$CARGO_TARGET_DIR-from-source
	# Optimizing the C again would take long, and show little that is new.
	[[ ${PMUUSER_TEST_FULL-} ]] || export CFLAGS=-O0
	cd "$(mktemp -d -p "$work")" && as_documented 1 && cd example && mkdir src/bin &&
		block rust 1 >src/main.rs && cp "$here/gate/gate.rs" src/bin && cargo build --release &&
		take_from_cargo gate gate && take_from_cargo example alone || return

	dw=$top/build/deps/libdw iberty=$top/build/deps/libiberty
	as_documented 4 && block rust 4 >src/main.rs && rm src/bin/* && cp "$here/profile.rs" src/bin || return
	CFLAGS="-O0 -isystem $dw/include -B$iberty/lib" CARGO_PROFILE_DEV_DEBUG=1 \
		RUSTFLAGS="--sysroot $rust_sysroot -L$dw/lib -Clink-arg=-Wl,--allow-shlib-undefined" \
		cargo build && take_from_cargo example profile-example debug && take_from_cargo profile profile debug
}

# build_criterion N NAME: by the page's Nth block of commands.
build_criterion()
{
	as_documented "$1" && block rust 3 >src/main.rs &&
		sed 's/"instructions"/"cycles"/' src/main.rs >src/bin/cycles.rs &&
		cargo build --bin example --bin cycles && take_from_cargo example "$2" debug &&
		take_from_cargo cycles "$2-cycles" debug
}

# Debian 13's crates need its compiler too.
build_criterion05()
{
	local trixie

	trixie=$("$top/lab/prepare" rust-trixie) || return
	export PATH=$trixie/tools:$PATH CARGO_HOME=$work/cargo-trixie CARGO_TARGET_DIR=$CARGO_TARGET_DIR-trixie
	configure_cargo "$trixie/crates" &&
		cd "$(mktemp -d -p "$work")" && as_documented 1 && cd example && mkdir src/bin &&
		build_criterion 2 criterion05
}

build_rust()
{
	as_documented 1 && cd example && mkdir src/bin && block rust 1 >src/main.rs &&
		cp "$here/test.rs" "$here/zones/zones.rs" src/bin && cargo build --release &&
		take_from_cargo zones zones && take_from_cargo example example && take_from_cargo test test ||
		return
	[[ $target == arm64 && ! $bench ]] || return 0
	block rust 2 >src/main.rs && cargo build --release && take_from_cargo example harness &&
		refuses_to_send set && refuses_to_send 'set.raw_counter("cycles")' &&
		refuses_to_send 'set.region()' && refuses_to_send 'pmuuser::pin_cpu(0)' &&
		refuses_to_await '"literal"' && refuses_to_await 'String::new()' &&
		build_criterion 3 criterion && without_library build_rust_from_source || return
	[[ ! ${PMUUSER_TEST_FULL-} ]] || build_criterion05
}
