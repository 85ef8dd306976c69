// SPDX-License-Identifier: GPL-2.0-only
//! test module|fallback|software|cgroups|bench CALL: the Rust binding.

use std::arch::asm;
use std::cell::Cell;
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::time::Duration;
use std::{env, fs, panic, process, thread};

use pmuuser::harness::{self, Format, Harness, Threads};
use pmuuser::{pin_core_type, pin_cpu, raw, Attached, Counter, Cpus, Options, Result, Set};

const ROUNDS: u64 = 100_000;
const TOUR: u64 = 8 * 2 * ROUNDS;

extern "C" {
    fn sched_setaffinity(tid: i32, size: usize, mask: *const u64) -> i32;
    fn sched_getaffinity(tid: i32, size: usize, mask: *mut u64) -> i32;
}

fn affinity() -> u64 {
    let mut mask = 0;
    assert_eq!(unsafe { sched_getaffinity(0, 8, &mut mask) }, 0);
    mask
}

/// 2 * `rounds` instructions.
#[inline(always)]
fn spin(_rounds: u64) {
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("2: subs {0}, {0}, #1", "b.ne 2b", inout(reg) _rounds => _, options(nostack));
    }
}

/// 100 instructions.
#[inline(always)]
fn nops() {
    unsafe { asm!(".rept 100", "nop", ".endr", options(nostack)) }
}

/// 2 * `rounds` instructions and a constant more, at each of 8 stops on CPUs 0 and 2 by turns.
#[inline(never)]
fn tour(rounds: u64) {
    for stop in 0..8 {
        assert_eq!(
            unsafe { sched_setaffinity(0, 8, &(1 << (stop % 2 * 2))) },
            0
        );
        spin(rounds);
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

fn regions() -> Result<()> {
    let set = Set::open("cycles,instructions")?;
    let mut region = set.region()?;
    for core_type in 0..2 {
        let _pinned = pin_core_type(core_type)?;
        let ((), empty) = region.measure(|| ())?;
        assert!(
            empty.values()[1] <= 1 && empty.overhead()[1] > 10,
            "{empty:?}"
        );
        let ((), interval) = region.measure(nops)?;
        assert!(
            (99..=101).contains(&interval.count(" Inst_Retired")?),
            "{interval:?}"
        );
        assert_eq!(interval.core_type(), core_type);
        assert!(!interval.preempted() && !interval.migrated());
    }
    let lost = panic::catch_unwind(AssertUnwindSafe(|| drop(region.measure(fail))));
    assert!(lost.is_err());
    let (value, interval) = region.measure(|| (tour(ROUNDS), 7).1)?;
    assert!(value == 7 && interval.migrated() && interval.migrations() >= 7);
    assert_eq!(interval.counts()["instructions"] / 10_000, TOUR / 10_000);
    let stale = region.measure(|| set.reset()).unwrap_err();
    assert!(stale.to_string().contains("reset"));
    Ok(())
}

/// A panic that prints nothing.
fn fail() {
    panic::resume_unwind(Box::new("on purpose"))
}

fn pinning() -> Result<()> {
    let before = affinity();
    let outer = pin_core_type(1)?;
    let inner = pin_cpu(0)?;
    assert!(pin_cpu(999).is_err() && pin_core_type(2).is_err());
    assert_eq!(affinity(), 0b1);
    drop(inner);
    assert_eq!(affinity(), 0b1100);
    let inner = pin_cpu(1)?;
    drop(outer);
    assert_eq!(affinity(), 0b10);
    drop(inner);
    assert_eq!(affinity(), before);
    Ok(())
}

#[inline(never)]
fn count_tour_raw(counter: &raw::Counter, rounds: u64) -> Result<u64> {
    let before = counter.read();
    tour(rounds);
    counter.between(before, counter.read())
}

fn raw_reads() -> Result<()> {
    let set = raw::Cycles::<raw::Any>::open("cycles,instructions")?;
    let counter = set.raw_counter("instructions")?;
    let count = |rounds| count_tour_raw(&counter, rounds);
    let (before, exact) = (set.read(), set.counts()?["cycles"]);
    count(1)?;
    assert_eq!(count(ROUNDS + 1)? - count(1)?, TOUR);
    let exact = set.counts()?["cycles"] - exact;
    assert!((exact..exact + exact / 50).contains(&set.between(before, set.read())?));
    drop(set);
    assert!(raw::Cycles::<raw::Any>::open("instructions").is_err());

    #[cfg(target_arch = "aarch64")]
    {
        let foreign = raw::Cycles::<raw::Apple>::open("cycles").unwrap_err();
        assert!(foreign.to_string().contains("built for"));
        let bare = raw::Cycles::<raw::Pmuv3>::open("cycles");
        assert_eq!(bare.is_ok(), mode() == "module");
        if let Ok(bare) = bare {
            let before = bare.read();
            nops();
            assert!((100..400).contains(&bare.between(before, bare.read())?));
        }
    }
    Ok(())
}

fn snapshots() -> Result<()> {
    let set = Set::open("instructions")?;
    let observer = set.observer();
    spin(ROUNDS);
    set.publish()?;
    let most = set.counts()?["instructions"] + ROUNDS;
    assert!(observer.snapshot_into(&mut []).is_err());
    drop(set);
    let seen = thread::spawn(move || observer.snapshot()).join().unwrap()?;
    assert!((2 * ROUNDS..most).contains(&seen["instructions"]));
    Ok(())
}

fn cpus_and_cgroups() -> Result<()> {
    let _pinned = pin_cpu(3)?;
    let (here, there) = (
        Cpus::listed("instructions", "3")?,
        Cpus::listed("instructions", "0-2")?,
    );
    let (all, job) = (
        Cpus::all("instructions")?,
        Cpus::cgroup("instructions", "job")?,
    );
    spin(10 * ROUNDS);
    fs::write("/sys/fs/cgroup/job/cgroup.procs", "0").unwrap();
    spin(ROUNDS);
    fs::write("/sys/fs/cgroup/cgroup.procs", "0").unwrap();
    let rounds = |set: &Cpus| Ok(set.counts()?["instructions"] / (2 * ROUNDS));
    let seen: Result<Vec<_>> = [&here, &there, &all, &job]
        .map(rounds)
        .into_iter()
        .collect();
    assert_eq!(seen?, [11, 0, 11, 1]);
    assert_eq!(all.coverage()?["instructions"], 1.0);
    assert_eq!(all.scale("instructions")?, (1.0, String::new()));
    assert!(Cpus::cgroup("instructions", "absent").is_err());
    Ok(())
}

fn flags() -> Result<()> {
    let contradiction = Options::new().need_direct().syscall_reads().open("cycles");
    assert!(contradiction
        .unwrap_err()
        .to_string()
        .contains("contradicts"));
    let with_child = |options: Options| {
        let set = options.attach("instructions", 0)?;
        thread::spawn(|| spin(ROUNDS)).join().unwrap();
        Ok(set.counts()?["instructions"])
    };
    assert!(with_child(Options::new())? < ROUNDS);
    assert!(with_child(Options::new().inherit())? > 2 * ROUNDS);
    assert_eq!(with_child(Options::new().from_exec())?, 0);
    assert!(with_child(Options::new().give_way())? > 0);

    let many: Vec<_> = (0..8).map(|n| format!("instructions/name=c{n}/")).collect();
    let (many, _pinned) = (many.join(","), pin_cpu(0)?);
    assert!(Cpus::listed(&many, "0").is_err());
    let options = Options::new().estimate();
    let estimate = options.attach_cpus(&many, Some("0"), None)?;
    // The events take turns only while their CPU is busy.
    spin(80 * ROUNDS);
    assert!(estimate.coverage()?["c7"] < 1.0);
    Ok(())
}

fn medians(harness: &Harness, name: &str) -> Vec<u64> {
    let results = harness.results();
    let chosen = results.filter(|result| result.name == name && result.event == "instructions");
    chosen.map(|result| result.median).collect()
}

fn quick() -> harness::Options {
    harness::Options::new().samples(5).warmup(2)
}

fn harness_is_exact() -> Result<()> {
    let mut harness = quick().open("instructions")?;
    harness.run("empty", || ())?;
    harness.run("nops", nops)?;
    harness
        .case("less")
        .run_against(|()| (nops(), nops()), |()| nops())?;
    let fresh = |()| {
        spin(ROUNDS);
        vec![1]
    };
    harness.case("set up").setup(fresh).run(|_| nops())?;
    assert_eq!(medians(&harness, "empty"), [0, 0]);
    for name in ["nops", "less", "set up"] {
        assert_eq!(medians(&harness, name), [100, 100], "{name}");
    }
    let taken = |input: &mut Vec<u8>| input.pop().unwrap();
    harness.case("fresh").setup(fresh).run(taken)
}

fn harness_sweeps() -> Result<()> {
    let options = quick()
        .core_type(1)
        .metrics("ipc")
        .keep_samples()
        .wall_time();
    let (mut harness, made) = (options.open("instructions")?, Cell::new(0));
    harness
        .case("a \"sweep\"")
        .sweep("outer", [100, 200])
        .sweep("inner", 1..=2)
        .per("round", |_| made.get())
        .run(|(outer, inner)| {
            made.set(outer * inner);
            spin(outer * inner)
        })?;
    harness.run("plain", nops)?;

    let results: Vec<_> = harness
        .results()
        .filter(|r| r.event == "instructions")
        .collect();
    assert_eq!(results.len(), 5);
    for (result, (outer, inner)) in results.iter().zip([(100, 1), (100, 2), (200, 1), (200, 2)]) {
        let named = [("outer".to_owned(), outer), ("inner".to_owned(), inner)];
        assert_eq!(result.parameters, named);
        assert_eq!(result.amount, Some(("round".into(), outer * inner)));
        assert_eq!(result.median - results[0].median, 2 * (outer * inner - 100));
        assert_eq!(result.counts, [result.median; 5]);
        assert_eq!(result.core_type, pmuuser::core_types()?[1]);
        assert!(result.metric("ipc")? > Some(0.0) && result.metric("cpi").is_err());
        assert!(result.time_ns > Some(0.0) && result.per_second > Some(0.0));
    }
    assert!(results[4].parameters.is_empty() && results[4].amount.is_none());
    assert!(harness
        .report(Format::Json)?
        .contains(r#""name": "a \"sweep\"""#));
    assert!(harness.report(Format::Samples)?.starts_with("name,"));

    let endless = harness.case("endless").sweep("n", 0..).run(drop);
    assert!(endless.unwrap_err().to_string().contains("1024"));
    let absent = quick().core_type(40).open("cycles").unwrap_err();
    assert_eq!(absent.kind(), ErrorKind::InvalidInput);
    Ok(())
}

fn harness_and_threads() -> Result<()> {
    let count = |threads| {
        let mut harness = quick().core_type(0).threads(threads).open("instructions")?;
        harness.run("spawn", || thread::spawn(|| spin(ROUNDS)).join())?;
        Ok(medians(&harness, "spawn")[0] / (2 * ROUNDS))
    };
    assert_eq!((count(Threads::Auto)?, count(Threads::Caller)?), (1, 0));

    let mut harness = harness::Options::new()
        .budget(Duration::from_millis(1))
        .open("cycles")?;
    harness.run("slow", || spin(ROUNDS))?;
    assert!(harness.results().all(|result| result.samples < 10));
    Ok(())
}

fn harness_passes_a_panic_on() -> Result<()> {
    let open_files = || fs::read_dir("/proc/self/fd").unwrap().count();
    let mut harness = quick().open("instructions")?;
    harness.run("before", nops)?;
    let (cpus, files, mut calls) = (affinity(), open_files(), 0);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        harness.case("lost").sweep("n", [1, 2]).run(|_| {
            calls += 1;
            if calls == 4 {
                fail();
            }
        })
    }));
    assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"on purpose"));
    assert_eq!((calls, affinity(), open_files()), (4, cpus, files));
    harness.run("after", nops)?;
    assert_eq!(harness.results().count(), 4);
    assert_eq!(medians(&harness, "after"), [100, 100]);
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
    let cpus = affinity();
    let outcome = panic::catch_unwind(test);
    unsafe { sched_setaffinity(0, 8, &cpus) };
    match outcome {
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
    if mode() == "cgroups" {
        process::exit(i32::from(!run("cpus_and_cgroups", cpus_and_cgroups)));
    }
    let mut good = run("software_events", software_events);
    if mode() != "software" {
        good &= run("exact_across_migrations", exact_across_migrations);
        good &= run("split_and_metrics", split_and_metrics);
        good &= run("every_count", every_count);
        good &= run("attached", attached);
        good &= run("misuse", misuse);
        good &= run("regions", regions);
        good &= run("pinning", pinning);
        good &= run("raw_reads", raw_reads);
        good &= run("snapshots", snapshots);
        good &= run("flags", flags);
        good &= run("harness_is_exact", harness_is_exact);
        good &= run("harness_sweeps", harness_sweeps);
        good &= run("harness_and_threads", harness_and_threads);
        good &= run("harness_passes_a_panic_on", harness_passes_a_panic_on);
    }
    process::exit(i32::from(!good));
}
