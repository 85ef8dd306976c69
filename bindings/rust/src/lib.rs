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

#[cfg(feature = "criterion")]
pub mod criterion;
mod error;
mod metrics;
mod set;
mod sys;
mod zone;

pub use error::{Error, Result};
pub use metrics::{metric_events, Metric};
pub use set::{Attached, Counter, Counters, Options, Set};
pub use zone::{in_zone, start_zones, InZone, Site, Zone};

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
