// SPDX-License-Identifier: MIT
//! Performance counters that belong to a thread, over libpmuuser.
//!
//! ```no_run
//! let set = pmuuser::Set::open("cycles,instructions")?;
//! let instructions = set.counter("instructions")?;
//! let before = instructions.read()?;
//! println!("{} instructions", instructions.read()? - before);
//! # Ok::<(), pmuuser::Error>(())
//! ```
#![warn(missing_docs)]

#[cfg(any(feature = "criterion", feature = "criterion05"))]
pub mod criterion;
mod error;
pub mod harness;
mod metrics;
mod options;
mod pin;
#[cfg(feature = "profile")]
pub mod profile;
pub mod raw;
mod region;
mod set;
mod snapshot;
mod sys;
mod zone;

pub use error::{Error, Result};
pub use metrics::{metric_events, Metric};
pub use options::Options;
pub use pin::{pin_core_type, pin_cpu, Pinned};
pub use region::{black_box, Interval, Region};
pub use set::{Attached, Counter, Counters, Cpus, Set};
pub use snapshot::Observer;
pub use zone::{in_zone, start_zones, InZone, Site, ZoneGuard};

/// The names of the machine's core types, in the order of their first CPUs.
pub fn core_types() -> Result<Vec<String>> {
    // SAFETY: each number below the count has a name, which lasts as long as the process.
    unsafe {
        let count = error::check(sys::pmuuser_core_types())?;
        Ok((0..count)
            .map(|n| error::from_c(sys::pmuuser_core_type_name(n)))
            .collect())
    }
}
