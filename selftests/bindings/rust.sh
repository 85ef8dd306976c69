# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# Building for Rust. "run" says what these functions must do.

use_rust()
{
	local crates sysroot

	lab/prepare packages git pkg-config cargo rustc
	crates=$(lab/prepare crates) && sysroot=$(lab/prepare rust) || return
	export CARGO_HOME=$work/cargo CARGO_TARGET_DIR=$top/build/bindings/cargo
	export CARGO_BUILD_TARGET=${target/arm64/aarch64}-unknown-linux-gnu
	mkdir -p "$CARGO_HOME"
	cat >"$CARGO_HOME/config.toml" <<-EOF
		source.crates-io.replace-with = "debian"
		source.debian.directory = "$crates"
		[target.aarch64-unknown-linux-gnu]
		linker = "aarch64-linux-gnu-gcc"
		rustflags = ["--sysroot", "$sysroot"]
		[profile.dev]
		debug = false
	EOF
}

build_rust()
{
	local built=$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET

	as_documented 1 && cd example && mkdir src/bin && block rust 1 >src/main.rs &&
		cp "$here/test.rs" "$here/zones/zones.rs" src/bin && cargo build --release &&
		cp "$built/release/zones" "$out/rust-zones" &&
		cp "$built/release/example" "$out/rust-example" && cp "$built/release/test" "$out/rust-test" ||
		return
	[[ $target == arm64 && ! $bench ]] || return 0
	cat >src/bin/test.rs <<-'EOF'
		fn main() {
		    let set = pmuuser::Set::open("cycles").unwrap();
		    std::thread::spawn(move || drop(set));
		}
	EOF
	says 101 'cannot be sent between threads' cargo build --release || return
	as_documented 2 && block rust 2 >src/bin/test.rs &&
		sed 's/"instructions"/"cycles"/' src/bin/test.rs >src/bin/cycles.rs &&
		cargo build --bin test --bin cycles && cp "$built/debug/test" "$out/rust-benchmark" &&
		cp "$built/debug/cycles" "$out/rust-cycles"
}
