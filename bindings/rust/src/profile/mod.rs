// SPDX-License-Identifier: MIT
//! Samples with stacks and symbols, in memory.
//!
//! ```no_run
//! let mut profile = pmuuser::profile::Options::new().process(1234).start()?;
//! for sample in profile.record(Some(std::time::Duration::from_secs(1)))? {
//!     println!("{} in {:?}", sample.weight, sample.stack[0].function);
//! }
//! # Ok::<(), pmuuser::Error>(())
//! ```

use std::mem::MaybeUninit;
use std::os::raw::c_int;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{iter, ptr};

// The two libraries have one last error between them.
use crate::error::{check, optional_from_c, Result};

mod options;
mod sample;
mod sys;

pub use options::{Kind, Options, Stacks};
use sample::Copier;
pub use sample::{Branch, Field, Frame, Operation, Sample, Spe};

/// Closes a profile when its last user has gone.
#[derive(Debug)]
struct Handle(*mut sys::Profile);

// SAFETY: any thread may enable or disable a profile at any time, and close it at the end.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { sys::pmuuser_profile_close(self.0) }
    }
}

/// Starts and stops a profile from any thread, and keeps it open.
#[derive(Clone, Debug)]
pub struct Switch(Arc<Handle>);

impl Switch {
    /// Go on sampling.
    pub fn enable(&self) -> Result<()> {
        check(unsafe { sys::pmuuser_profile_enable(self.0 .0) }).map(drop)
    }

    /// Stop sampling. Whoever is reading gets what is left, and then comes to the end.
    pub fn disable(&self) -> Result<()> {
        check(unsafe { sys::pmuuser_profile_disable(self.0 .0) }).map(drop)
    }
}

/// How a profile has gone so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// What is sampled, or the first of several events.
    pub event: String,
    /// How many samples have been read.
    pub samples: u64,
    /// How many found a ring full.
    pub lost: u64,
    /// How many records of mappings and threads did.
    pub lost_other: u64,
    /// `lost` may include what belongs in `lost_other`.
    pub lost_together: bool,
    /// How many times the kernel paused the sampling because it was too fast.
    pub throttled: u64,
    /// How long the target ran unsampled, because other events had the counters.
    pub missed: Duration,
    /// How many returns of the kernel's functions it had no room to report.
    pub missed_returns: u32,
    /// False if stock perf samples instead.
    pub uses_module: bool,
}

/// The kernel fills a profile's rings, and samples are lost unless they are read in time.
#[derive(Debug)]
pub struct Profile {
    switch: Switch,
    copier: Copier,
    is_file: bool,
}

// SAFETY: any one thread at a time may read it.
unsafe impl Send for Profile {}

impl Profile {
    fn new(raw: *mut sys::Profile, source_lines: bool, is_file: bool) -> Self {
        Self {
            switch: Switch(Arc::new(Handle(raw))),
            copier: Copier {
                profile: raw,
                source_lines,
                stacks: Default::default(),
            },
            is_file,
        }
    }

    fn raw(&self) -> *mut sys::Profile {
        self.copier.profile
    }

    /// As [`Switch::enable`].
    pub fn enable(&self) -> Result<()> {
        self.switch.enable()
    }

    /// As [`Switch::disable`].
    pub fn disable(&self) -> Result<()> {
        self.switch.disable()
    }

    /// Make a switch for another thread.
    pub fn switch(&self) -> Switch {
        self.switch.clone()
    }

    /// The result lasts until the next call.
    fn next_raw(&mut self) -> Result<*const sys::Sample> {
        let mut sample = ptr::null();
        check(unsafe { sys::pmuuser_profile_next(self.raw(), &mut sample) })?;
        Ok(sample)
    }

    /// Take the next sample if there is one, without waiting.
    pub fn try_next(&mut self) -> Result<Option<Sample>> {
        // SAFETY: it is this profile's last sample.
        unsafe {
            let raw = self.next_raw()?.as_ref();
            let copy = |raw: &sys::Sample| {
                let stack = self.copier.stack(raw.stack);
                self.copier.sample(raw, stack)
            };
            raw.map(copy).transpose()
        }
    }

    /// Sleep until a ring is a quarter full, or for at most `limit`.
    ///
    /// The result is false once the profile is disabled or its target has ended,
    /// and every sample has been read.
    pub fn wait(&mut self, limit: Option<Duration>) -> Result<bool> {
        let milliseconds = |limit: Duration| (limit.as_nanos() + 999_999) / 1_000_000;
        let timeout = limit.map_or(-1, |limit| {
            c_int::try_from(milliseconds(limit)).unwrap_or(c_int::MAX)
        });
        Ok(check(unsafe { sys::pmuuser_profile_wait(self.raw(), timeout) })? > 0)
    }

    fn next_or_wait(&mut self) -> Result<Option<Sample>> {
        loop {
            let sample = self.try_next()?;
            if sample.is_some() || !self.wait(None)? {
                return Ok(sample);
            }
        }
    }

    /// Each sample as it comes, until the profile is disabled, its target ends, or it fails.
    pub fn samples(&mut self) -> impl Iterator<Item = Result<Sample>> + '_ {
        let mut failed = false;
        iter::from_fn(move || {
            let next = (!failed).then(|| self.next_or_wait())?;
            failed = next.is_err();
            next.transpose()
        })
    }

    /// Gather samples until the profile is disabled or its target ends. After `limit`, disable it.
    ///
    /// The slow work of naming waits until the end, so that no sample is lost to it:
    /// source lines, inlined functions, and the names that a JIT gives late.
    pub fn record(&mut self, limit: Option<Duration>) -> Result<Vec<Sample>> {
        let mut end = limit.and_then(|limit| Instant::now().checked_add(limit));
        let (mut samples, mut stacks) = (Vec::new(), Vec::new());
        let unnamed: Arc<[Frame]> = Arc::new([]);
        loop {
            if end.map_or(false, |end| Instant::now() >= end) && !self.is_file {
                self.disable()?;
                end = None;
            }
            // SAFETY: it is this profile's last sample.
            while let Some(raw) = unsafe { self.next_raw()?.as_ref() } {
                samples.push(unsafe { self.copier.sample(raw, unnamed.clone()) }?);
                stacks.push(raw.stack);
            }
            let left = end.map(|end| end.saturating_duration_since(Instant::now()));
            if !self.wait(left)? {
                break;
            }
        }

        check(unsafe { sys::pmuuser_profile_name(self.raw()) })?;
        self.copier.stacks.clear();
        for (sample, stack) in samples.iter_mut().zip(stacks) {
            // SAFETY: a stack lasts until the profile forgets it.
            sample.stack = unsafe { self.copier.stack(stack) };
        }
        Ok(samples)
    }

    /// Tell what is missing. It fails if a CPU has been offline, or frames went unnamed.
    pub fn status(&mut self) -> Result<Status> {
        let mut raw = MaybeUninit::zeroed();
        check(unsafe { sys::pmuuser_profile_read_status(self.raw(), raw.as_mut_ptr()) })?;
        let raw = unsafe { raw.assume_init() };
        Ok(Status {
            event: unsafe { optional_from_c(raw.event) }.unwrap_or_default(),
            samples: raw.samples,
            lost: raw.lost,
            lost_other: raw.lost_other,
            lost_together: raw.lost_together != 0,
            throttled: raw.throttled,
            missed: Duration::from_nanos(raw.missed_ns),
            missed_returns: raw.missed_returns,
            uses_module: raw.with_module != 0,
        })
    }

    /// The names of the core types that the samples are from. A file may have another machine's.
    pub fn core_types(&self) -> Vec<String> {
        let name =
            |n| unsafe { optional_from_c(sys::pmuuser_profile_core_type_name(self.raw(), n)) };
        (0..).map_while(name).collect()
    }

    /// Free the stacks that the profile remembers, so that one which runs for days does not grow.
    pub fn forget(&mut self) -> Result<()> {
        self.copier.stacks.clear();
        check(unsafe { sys::pmuuser_profile_forget(self.raw()) }).map(drop)
    }
}
