// SPDX-License-Identifier: MIT
//! Many calls of a function, on each core type, less what an empty function costs.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let data = vec![1_u8; 4096];
//!     pmuuser::harness::main(|harness| {
//!         harness
//!             .case("copy")
//!             .sweep("size", [64, 4096])
//!             .per("byte", |size| size)
//!             .run(|size| data[..size as usize].to_vec())?;
//!         Ok(())
//!     })
//! }
//! ```

use std::error::Error;
use std::ffi::CString;
use std::os::raw::{c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, mem, ptr};

use crate::error::{check, from_c, invalid, no_memory, optional_to_c, or_null, to_c, Result};

mod case;
mod measurement;
mod sys;

pub use case::{Case, Prepared, Values};
pub use measurement::Measurement;

/// Whose work to count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threads {
    /// The caller's, and that of the threads and children that the function starts or wakes.
    #[default]
    Auto = 0,
    /// The caller's alone.
    Caller = 1,
    /// That of every thread of the process, as for workers that never sleep.
    All = 2,
}

/// The form of a [`Harness::report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A row for each event, with its spread.
    Table = 0,
    /// Everything, for `pmuuser compare`.
    Json = 1,
    /// A row for each case, with ratios to the first function.
    Summary = 2,
    /// The rows of the table, as CSV.
    Csv = 3,
    /// CSV with a row for each count. It needs [`Options::keep_samples`].
    Samples = 4,
    /// For a single case, a row for each core type.
    CoreTypes = 5,
}

/// How to measure.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    samples: u32,
    warmup: u32,
    core_types: Vec<u32>,
    open: crate::Options,
    metrics: Option<String>,
    keep_samples: bool,
    threads: Threads,
    wall_time: bool,
    budget: Duration,
}

impl Options {
    /// The library's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many undisturbed calls to keep. Zero means the default, which is 101.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// How many calls to make before those. Zero means the default, which is 10.
    pub fn warmup(self, warmup: u32) -> Self {
        Self { warmup, ..self }
    }

    /// Measure on this one of [`core_types`](crate::core_types). Call it again to add another.
    pub fn core_type(mut self, core_type: u32) -> Self {
        self.core_types.push(core_type);
        self
    }

    /// Open the counters with `need_module`, `need_direct` or `syscall_reads`.
    pub fn counters(self, open: crate::Options) -> Self {
        Self { open, ..self }
    }

    /// Work out some metrics too, such as `"ipc,topdown"`.
    pub fn metrics(mut self, list: &str) -> Self {
        self.metrics = Some(list.to_owned());
        self
    }

    /// Keep each call's counts, and not just their summary.
    pub fn keep_samples(mut self) -> Self {
        self.keep_samples = true;
        self
    }

    /// Choose whose work to count.
    pub fn threads(self, threads: Threads) -> Self {
        Self { threads, ..self }
    }

    /// Time the function too, in further calls.
    pub fn wall_time(mut self) -> Self {
        self.wall_time = true;
        self
    }

    /// Make do with fewer samples once one case has taken this long on one core type.
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    fn with_c<T>(&self, call: impl FnOnce(&sys::Options) -> T) -> Result<T> {
        let metrics = optional_to_c(self.metrics.as_deref())?;
        let mut core_types = 0;
        for &n in &self.core_types {
            let bit = 1_u32.checked_shl(n);
            core_types |= bit.ok_or_else(|| invalid(format!("there is no core type {n}")))?;
        }
        Ok(call(&sys::Options {
            size: mem::size_of::<sys::Options>() as u32,
            samples: self.samples,
            warmup: self.warmup,
            core_types,
            open_flags: self.open.0,
            reserved: 0,
            setup: None,
            metrics: or_null(&metrics),
            keep_samples: self.keep_samples.into(),
            threads: self.threads as u64,
            wall_time: self.wall_time.into(),
            budget_ns: self.budget.as_nanos().min(i64::MAX as u128) as u64,
        }))
    }

    /// As [`Harness::open`]. The list may be empty if there are metrics.
    pub fn open(&self, events: &str) -> Result<Harness> {
        let (mut raw, events) = (ptr::null_mut(), to_c(events)?);
        check(self.with_c(|options| unsafe {
            sys::pmuuser_harness_open(&mut raw, events.as_ptr(), options)
        })?)?;
        Ok(Harness(raw))
    }

    /// As [`main`], with these options and perhaps these events, unless the command line differs.
    pub fn main(
        &self,
        events: Option<&str>,
        benchmarks: impl FnOnce(&mut Harness) -> Outcome,
    ) -> ExitCode {
        match self.start_and_finish(events, benchmarks) {
            Ok(status) => ExitCode::from(status as u8),
            Err(error) => {
                let program = env::args_os().next().unwrap_or_default();
                eprintln!("{}: {error}", program.to_string_lossy());
                ExitCode::FAILURE
            }
        }
    }

    fn start_and_finish(
        &self,
        events: Option<&str>,
        benchmarks: impl FnOnce(&mut Harness) -> Outcome,
    ) -> Outcome<c_int> {
        let arguments = env::args_os().map(|argument| CString::new(argument.into_vec()));
        let arguments = arguments.collect::<std::result::Result<Vec<_>, _>>()?;
        let mut argv: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        argv.push(ptr::null());
        let (argc, events) = (arguments.len().try_into()?, optional_to_c(events)?);

        let mut raw = ptr::null_mut();
        let status = self.with_c(|options| unsafe {
            sys::pmuuser_harness_start(&mut raw, argc, argv.as_ptr(), or_null(&events), options)
        })?;
        if raw.is_null() {
            return Ok(status);
        }
        let mut harness = Harness(raw);
        benchmarks(&mut harness)?;
        Ok(unsafe { sys::pmuuser_harness_finish(harness.0) })
    }
}

/// What the benchmarks of a [`main`] return, so that they can use `?` on any error.
pub type Outcome<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// All of a benchmark's `main`. Its command line has filters, events and `--json`: try `--help`.
pub fn main(benchmarks: impl FnOnce(&mut Harness) -> Outcome) -> ExitCode {
    Options::new().main(None, benchmarks)
}

/// Measures functions, and keeps their results.
#[derive(Debug)]
pub struct Harness(*mut sys::Harness);

// SAFETY: it is for one thread at a time, and holds counters only during a run.
unsafe impl Send for Harness {}

impl Drop for Harness {
    fn drop(&mut self) {
        unsafe { sys::pmuuser_harness_close(self.0) }
    }
}

impl Harness {
    /// Make a harness for a list of events, which need not fit the counters all at once.
    pub fn open(events: &str) -> Result<Self> {
        Options::new().open(events)
    }

    /// Measure a function, as [`Case::run`] does.
    pub fn run<T>(&mut self, name: &str, mut function: impl FnMut() -> T) -> Result<()> {
        self.case(name).run(move |()| function())
    }

    /// Start to describe a function that needs a sweep, a unit, a setup or a baseline.
    pub fn case(&mut self, name: &str) -> Case<'_> {
        Case::new(self, name)
    }

    /// Every result so far, by run, then values, then core type, then event.
    pub fn results(&self) -> impl Iterator<Item = Measurement<'_>> {
        (0..).map_while(|n| Measurement::get(self, n))
    }

    /// Every result so far, as text.
    pub fn report(&self, format: Format) -> Result<String> {
        let (mut text, mut length): (*mut c_char, _) = (ptr::null_mut(), 0);
        // SAFETY: the stream is closed before its two variables go. The text is then ours.
        unsafe {
            let file = sys::open_memstream(&mut text, &mut length);
            if file.is_null() {
                return Err(no_memory());
            }
            let printed = check(sys::pmuuser_harness_print(self.0, file, format as _));
            let report = match sys::fclose(file) {
                0 if !text.is_null() => printed.map(|_| from_c(text)),
                _ => Err(no_memory()),
            };
            sys::free(text.cast());
            report
        }
    }
}
