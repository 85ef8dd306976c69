// SPDX-License-Identifier: GPL-2.0-only
//! The small benchmark of ../gate.sh, in Rust.

use std::env;
use std::process::ExitCode;

/// FNV-1a
fn checksum(data: &[u8], rounds: u64) -> u32 {
    let step = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(16_777_619);
    (0..rounds).fold(2_166_136_261, |hash, _| data.iter().fold(hash, step))
}

fn sum(data: &[u8], rounds: u64) -> u32 {
    let once = || data.iter().copied().map(u32::from).sum::<u32>();
    (0..rounds).map(|_| once()).sum()
}

fn main() -> ExitCode {
    let percent = env::var_os("SLOWER").map_or(100, |_| 101);
    let data: Vec<u8> = (0..1010).map(|i| i as u8).collect();

    pmuuser::harness::main(|harness| {
        let mut measure = |name, function: fn(&[u8], u64) -> u32, percent: usize| {
            harness
                .case(name)
                .sweep("size", [500, 1000])
                .sweep("rounds", [1, 2])
                .per("byte", |(size, rounds)| size * rounds)
                .run(|(size, rounds)| function(&data[..size as usize * percent / 100], rounds))
        };
        measure("checksum", checksum, percent)?;
        measure("sum", sum, 100)?;
        Ok(())
    })
}
