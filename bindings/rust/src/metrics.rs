// SPDX-License-Identifier: MIT
//! Figures worked out from counts, such as IPC.

use std::collections::BTreeMap;
use std::ptr;

use crate::error::{check, from_c, to_c, Result};
use crate::{by_core_type, sys, Counters};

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

fn number(value: f64) -> Option<f64> {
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
        let mut values = [sys::MetricValue::default(); sys::MAX_METRICS];
        let mut metrics = Prepared(ptr::null_mut());

        check(unsafe {
            sys::pmuuser_metrics_open_for(&mut metrics.0, to_c(list)?.as_ptr(), self.raw)
        })?;
        check(unsafe { sys::pmuuser_metrics_read(metrics.0, self.raw, values.as_mut_ptr()) })?;
        (0..unsafe { sys::pmuuser_metrics_size(metrics.0) })
            .zip(values)
            .map(|(index, value)| {
                let name = unsafe { from_c(sys::pmuuser_metrics_name(metrics.0, index)) };
                let by_core_type = by_core_type(value.core_types.map(number))?;
                Ok((
                    name,
                    Metric {
                        all: number(value.all),
                        by_core_type,
                    },
                ))
            })
            .collect()
    }
}
