// SPDX-License-Identifier: MIT
//! Figures worked out from counts, such as IPC.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::ptr;

use crate::error::{check, from_c, to_c, Result};
use crate::{sys, Counters};

/// A value is `None` if a divisor was zero, or a core type has no formula.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// Over every core type.
    pub all: Option<f64>,
    /// On each.
    pub by_core_type: BTreeMap<String, Option<f64>>,
}

/// Null, or open until the drop.
struct Prepared(*mut sys::Metrics);

impl Drop for Prepared {
    fn drop(&mut self) {
        unsafe { sys::pmuuser_metrics_close(self.0) }
    }
}

pub(crate) fn number(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}

/// The list of events to count for some metrics, such as `"ipc,topdown"`.
pub fn metric_events(list: &str) -> Result<String> {
    let mut metrics = Prepared(ptr::null_mut());
    check(unsafe { sys::pmuuser_metrics_open(&mut metrics.0, to_c(list)?.as_ptr(), ptr::null()) })?;
    Ok(unsafe { from_c(sys::pmuuser_metrics_events(metrics.0)) })
}

impl Counters {
    /// Work out some metrics, whose [`metric_events`] the set must have.
    pub fn metrics(&self, list: &str) -> Result<BTreeMap<String, Metric>> {
        let mut values = MaybeUninit::<[sys::MetricValue; sys::MAX_METRICS]>::uninit();
        let values = values.as_mut_ptr().cast::<sys::MetricValue>();
        let mut metrics = Prepared(ptr::null_mut());

        check(unsafe {
            sys::pmuuser_metrics_open_for(&mut metrics.0, to_c(list)?.as_ptr(), self.raw)
        })?;
        check(unsafe { sys::pmuuser_metrics_read(metrics.0, self.raw, values) })?;
        let mut result = BTreeMap::new();
        for index in 0..unsafe { sys::pmuuser_metrics_size(metrics.0) } {
            // SAFETY: the read has filled in a value for each metric.
            let value = unsafe { &*values.add(index as usize) };
            let metric = Metric {
                all: number(value.all),
                by_core_type: self.by_core_type(value.core_types.iter().copied().map(number)),
            };
            let name = unsafe { from_c(sys::pmuuser_metrics_name(metrics.0, index)) };
            result.insert(name, metric);
        }
        Ok(result)
    }
}
