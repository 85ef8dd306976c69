// SPDX-License-Identifier: MIT
//! The harness's results.

use std::slice;

use super::{sys, Harness};
use crate::error::{check, from_c, optional_from_c, to_c, Result};
use crate::metrics::number;

/// One event of one function, at one value of its sweep, on one core type.
#[derive(Clone, Debug)]
pub struct Measurement<'harness> {
    /// The function's name.
    pub name: String,
    /// The event's.
    pub event: String,
    /// The core type's.
    pub core_type: String,
    /// The name and the value of each parameter of the sweep.
    pub parameters: Vec<(String, u64)>,
    /// The unit, and how many of them a call had.
    pub amount: Option<(String, u64)>,
    /// The least count of one call.
    pub min: u64,
    /// The middle count, or the lower of the middle two.
    pub median: u64,
    /// The greatest count.
    pub max: u64,
    /// The third quartile less the first.
    pub spread: u64,
    /// What was taken off each count.
    pub overhead: u64,
    /// Each call's count, with [`keep_samples`](super::Options::keep_samples).
    pub counts: &'harness [u64],
    /// How many calls the figures describe.
    pub samples: u32,
    /// How many were left out because they were disturbed.
    pub dropped: u32,
    /// Events with the same number were counted in the same calls.
    pub pass: u32,
    /// No call ran undisturbed, so preempted ones were kept.
    pub disturbed: bool,
    /// The counts include other threads or children.
    pub threaded: bool,
    /// It counted nothing, and the core type is not known to have the event.
    pub unlisted: bool,
    /// The median time of a call, with [`wall_time`](super::Options::wall_time).
    pub time_ns: Option<f64>,
    /// The least time.
    pub time_min_ns: Option<f64>,
    /// The third quartile of the times less the first.
    pub time_spread_ns: Option<f64>,
    /// The amount over the time, as in bytes a second.
    pub per_second: Option<f64>,
    harness: &'harness Harness,
    raw: &'harness sys::Result,
}

impl<'harness> Measurement<'harness> {
    pub(super) fn get(harness: &'harness Harness, n: u32) -> Option<Self> {
        // SAFETY: a result and all that it points to last as long as the harness.
        unsafe {
            let raw = sys::pmuuser_harness_result(harness.0, n).as_ref()?;
            let named = |(name, value)| Some((optional_from_c(name)?, value));
            let parameters = [(raw.parameter, raw.value), (raw.parameter2, raw.value2)];
            Some(Self {
                name: from_c(raw.name),
                event: from_c(raw.event),
                core_type: from_c(raw.core_name),
                parameters: parameters.into_iter().filter_map(named).collect(),
                amount: named((raw.unit, raw.amount)),
                min: raw.min,
                median: raw.median,
                max: raw.max,
                spread: raw.spread,
                overhead: raw.overhead,
                counts: match raw.counts.is_null() {
                    true => &[],
                    false => slice::from_raw_parts(raw.counts, raw.samples as usize),
                },
                samples: raw.samples,
                dropped: raw.dropped,
                pass: raw.pass,
                disturbed: raw.disturbed != 0,
                threaded: raw.threaded != 0,
                unlisted: raw.unlisted != 0,
                time_ns: number(raw.time_ns),
                time_min_ns: number(raw.time_min_ns),
                time_spread_ns: number(raw.time_spread_ns),
                per_second: number(raw.per_second),
                harness,
                raw,
            })
        }
    }

    /// One of the options' metrics, from the medians of this function, value and core type.
    pub fn metric(&self, name: &str) -> Result<Option<f64>> {
        let (mut value, name) = (f64::NAN, to_c(name)?);
        check(unsafe {
            sys::pmuuser_harness_metric(self.harness.0, self.raw, name.as_ptr(), &mut value)
        })?;
        Ok(number(value))
    }
}
