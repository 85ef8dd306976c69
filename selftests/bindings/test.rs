// SPDX-License-Identifier: GPL-2.0-only
//! test module|fallback|software|bench CALL: the Rust binding.

use std::arch::asm;
use std::{env, panic, process, thread};

use pmuuser::{Attached, Counter, Options, Result, Set};

const ROUNDS: u64 = 100_000;
const TOUR: u64 = 8 * 2 * ROUNDS;

extern "C" {
    fn sched_setaffinity(tid: i32, size: usize, mask: *const u64) -> i32;
}

/// 2 * `rounds` instructions and a constant more, at each of 8 stops on CPUs 0 and 2 by turns.
#[inline(never)]
fn tour(_rounds: u64) {
    for stop in 0..8 {
        assert_eq!(
            unsafe { sched_setaffinity(0, 8, &(1 << (stop % 2 * 2))) },
            0
        );
        #[cfg(target_arch = "aarch64")]
        unsafe {
            asm!("2: subs {0}, {0}, #1", "b.ne 2b", inout(reg) _rounds => _);
        }
    }
}

#[inline(never)]
fn count_tour(counter: &Counter, rounds: u64) -> Result<u64> {
    let before = counter.read()?;
    tour(rounds);
    Ok(counter.read()? - before)
}

fn mode() -> String {
    env::args().nth(1).unwrap()
}

fn software_events() -> Result<()> {
    let set = Set::open("task-clock")?;
    let before = set.counter("task-clock")?.read()?;
    assert!(set.counts()?["task-clock"] > before);
    Ok(())
}

fn exact_across_migrations() -> Result<()> {
    let set = Set::open("instructions")?;
    let counter = set.counter("instructions")?;
    assert_eq!(set.uses_module(), mode() == "module");
    count_tour(&counter, 1)?;
    assert_eq!(
        count_tour(&counter, ROUNDS + 1)? - count_tour(&counter, 1)?,
        TOUR
    );
    Ok(())
}

fn split_and_metrics() -> Result<()> {
    let set = Options::new()
        .disabled()
        .open(&pmuuser::metric_events("ipc")?)?;
    assert_eq!(set.metrics("ipc")?["ipc"].all, None);
    set.enable()?;
    tour(ROUNDS);
    set.disable()?;
    let split = &set.split()?["instructions"];
    assert_eq!(split.len(), 2);
    for name in pmuuser::core_types()? {
        assert_eq!(split[&name] / 10_000, TOUR / 2 / 10_000);
    }
    let ipc = set.counter(" Inst_Retired")?.read()? as f64 / set.counts()?["cycles"] as f64;
    assert_eq!(set.metrics("ipc")?["ipc"].all, Some(ipc));
    set.reset()?;
    assert_eq!(set.counts()?["cycles"], 0);
    Ok(())
}

fn attached() -> Result<()> {
    let whole = Attached::process("instructions", process::id())?;
    let main = Attached::thread("instructions", process::id())?;
    let seen = thread::spawn(move || {
        tour(ROUNDS);
        whole.counter("instructions")?.read()
    });
    assert!(seen.join().unwrap()? > TOUR);
    assert!(main.counts()?["instructions"] < TOUR / 10);
    assert!(Attached::thread("task-clock", process::id())?.split()?["task-clock"].is_empty());
    Ok(())
}

fn misuse() -> Result<()> {
    let unknown = Set::open("instrucions").unwrap_err();
    assert_eq!(unknown.kind(), std::io::ErrorKind::NotFound);
    assert!(unknown.to_string().contains("instructions"));
    assert!(Set::open("cycles\0x")
        .unwrap_err()
        .to_string()
        .contains("NUL"));
    assert!(Attached::process("cycles", u32::MAX).is_err());
    assert!(Set::open("instructions")?.counter("cycles").is_err());
    Ok(())
}

fn every_count() -> Result<()> {
    let set = Set::open("instructions,cycles,instructions:uk")?;
    let counter = set.counter("instructions")?;
    let (before, mut counts) = (counter.read()?, [7; 4]);
    set.read_all(&mut counts)?;
    assert!(before < counts[0] && counts[0] < counter.read()? && counts[3] == 7);
    set.disable()?;
    set.read_all(&mut counts)?;
    for (name, count) in set.names().iter().zip(counts) {
        assert_eq!(set.counter(name)?.read()?, count);
    }
    let refusal = set.read_all(&mut counts[..2]).unwrap_err();
    assert!(refusal.to_string().contains("room for 2"));
    Ok(())
}

/// The lab's count of what all the CPUs have executed.
fn meter() -> u64 {
    #[allow(unused_mut)]
    let mut count = 0;
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("mrs {0}, s3_3_c9_c15_5", inout(reg) count);
    }
    count
}

/// The instructions in a round of a loop, which are the least if no interrupt came.
#[inline(never)]
fn round_of<T>(mut call: impl FnMut() -> Result<T>) -> Result<u64> {
    const TIMES: u64 = 200;
    let mut least = u64::MAX;
    for _ in 0..8 {
        let (before, mut times) = (meter(), TIMES);
        // Hide the count, so that no loop is unrolled.
        unsafe { asm!("/* {0} */", inout(reg) times, options(nomem, nostack)) };
        while times > 0 {
            call()?;
            unsafe { asm!("/* {0} */", inout(reg) times, options(nomem, nostack)) };
            times -= 1;
        }
        least = least.min(meter() - before);
    }
    Ok(least / TIMES)
}

fn cost_of(call: &str) -> Result<u64> {
    let set = Set::open(match call {
        "metrics" => "cycles,instructions",
        _ => "cycles,instructions,cycles:k,cycles:uk",
    })?;
    let (counter, mut counts) = (set.counter("instructions")?, [0; 4]);
    let round = match call {
        "read" => round_of(move || counter.read()),
        "read_all" => round_of(|| set.read_all(&mut counts)),
        "counts" => round_of(|| set.counts()),
        "split" => round_of(|| set.split()),
        "metrics" => round_of(|| set.metrics("ipc")),
        _ => panic!("there is no call {call}"),
    };
    Ok(round? - round_of(|| Ok(()))?)
}

fn run(name: &str, test: fn() -> Result<()>) -> bool {
    match panic::catch_unwind(test) {
        Ok(Ok(())) => println!("ok Rust, {}: {name}", mode()),
        Ok(Err(error)) if mode() == "software" && error.to_string().contains("perf_event") => {
            println!("ok Rust, {name} # SKIP {error}")
        }
        failure => {
            println!("# {failure:?}\nnot ok Rust, {}: {name}", mode());
            return false;
        }
    }
    true
}

fn main() {
    if mode() == "bench" {
        return println!("cost {}", cost_of(&env::args().nth(2).unwrap()).unwrap());
    }
    let mut good = run("software_events", software_events);
    if mode() != "software" {
        good &= run("exact_across_migrations", exact_across_migrations);
        good &= run("split_and_metrics", split_and_metrics);
        good &= run("every_count", every_count);
        good &= run("attached", attached);
        good &= run("misuse", misuse);
    }
    process::exit(i32::from(!good));
}
