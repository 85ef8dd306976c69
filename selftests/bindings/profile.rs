// SPDX-License-Identifier: GPL-2.0-only
//! The Rust binding's profiler. It needs its own line numbers, and prints nothing if all is well.

use std::time::Duration;
use std::{fs, process, thread};

use pmuuser::profile::{Field, Kind, Options, Sample};
use pmuuser::Result;

const EBADF: i64 = 9;

extern "C" {
    fn close(fd: i32) -> i32;
}

const SPIN_LINE: u32 = line!() + 5;

/// Two million instructions.
#[inline(never)]
fn spin() {
    unsafe { std::arch::asm!("2: subs {0}, {0}, #1", "b.ne 2b", inout(reg) 1_000_000_u64 => _) }
}

/// Sample this thread during `work`.
fn record(options: &Options, work: impl FnOnce()) -> Result<Vec<Sample>> {
    let mut profile = options.clone().thread(0).disabled().name_later().start()?;
    profile.enable()?;
    work();
    let samples = profile.record(Some(Duration::ZERO))?;
    let status = profile.status()?;
    assert_eq!((status.samples, status.lost), (samples.len() as u64, 0));
    profile.forget()?;
    Ok(samples)
}

fn in_spin(samples: &[Sample]) -> u64 {
    let is_spin = |sample: &&Sample| {
        let frame = &sample.stack[0];
        let (file, line) = frame.source.clone().unwrap_or_default();
        let function = frame.function.as_deref();
        function == Some("profile::spin") && file.ends_with("profile.rs") && line == SPIN_LINE
    };
    samples
        .iter()
        .filter(is_spin)
        .map(|sample| sample.weight)
        .sum()
}

fn source_lines_and_a_file() -> Result<()> {
    let path = "/tmp/rust.data";
    let options = Options::new()
        .event("instructions")
        .period(100_000)
        .source_lines();
    let samples = record(&options.clone().perf_data(path), spin)?;
    let weight = in_spin(&samples);
    assert!((1_900_000..=2_100_000).contains(&weight), "{samples:?}");
    assert_eq!(samples[0].pid, Some(process::id()));

    let mut file = options.open(path)?;
    assert_eq!(in_spin(&file.record(None)?), weight);
    assert_eq!(file.core_types(), pmuuser::core_types()?);
    fs::remove_file(path).unwrap();
    Ok(())
}

fn fields_and_results() -> Result<()> {
    let fail = || assert_eq!(unsafe { close(4321) }, -1);
    let samples = record(&Options::new().event("raw_syscalls:sys_exit"), fail)?;
    let failed = |sample: &&Sample| sample.fields["ret"] == Field::Signed(-EBADF);
    assert_eq!(samples.iter().filter(failed).count(), 1);

    let rename = || fs::write("/proc/thread-self/comm", "renamed").unwrap();
    let samples = record(&Options::new().event("task:task_rename"), rename)?;
    assert_eq!(samples[0].fields["newcomm"], Field::Text("renamed".into()));

    let samples = record(&Options::new().kind(Kind::Syscalls).syscalls("close"), fail)?;
    let calls: Vec<_> = samples
        .iter()
        .map(|call| (&*call.name, call.result))
        .collect();
    assert_eq!(calls, [("close", -EBADF)]);
    Ok(())
}

fn read_by_another_thread() -> Result<()> {
    let options = Options::new()
        .event("instructions")
        .period(100_000)
        .source_lines();
    let mut profile = options.thread(0).start()?;
    let switch = profile.switch();
    let reader = thread::spawn(move || profile.samples().collect::<Result<Vec<_>>>());
    spin();
    switch.disable()?;
    assert!((1_900_000..=2_100_000).contains(&in_spin(&reader.join().unwrap()?)));
    Ok(())
}

fn main() -> Result<()> {
    source_lines_and_a_file()?;
    fields_and_results()?;
    read_by_another_thread()?;
    assert!(Options::new().process(1).all_cpus().start().is_err());
    let unknown = Options::new().event("instrucions").start().unwrap_err();
    assert!(unknown.to_string().contains("instructions"));
    Ok(())
}
