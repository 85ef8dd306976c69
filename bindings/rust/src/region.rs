// SPDX-License-Identifier: MIT
//! Regions: fenced reads at both ends of an interval, less their own cost.

use std::collections::BTreeMap;
use std::os::raw::c_int;
use std::{mem, ptr};

use crate::error::{check, Result};
use crate::set::by_name;
use crate::{sys, Set};

/// Make the compiler believe that `value` is read, and may be changed.
#[inline(always)]
pub(crate) fn escape<T>(value: &mut T) {
    if mem::size_of::<T>() == 0 {
        return;
    }
    // SAFETY: it has no instructions.
    #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
    unsafe {
        std::arch::asm!("/* {0} */", in(reg) value as *mut T, options(nostack, preserves_flags));
    }
    // SAFETY: the same bytes go back, and neither copy is dropped.
    #[cfg(not(any(target_arch = "aarch64", target_arch = "x86_64")))]
    unsafe {
        ptr::write_volatile(value, ptr::read_volatile(value));
    }
}

/// Hide a value from the optimizer, as `std::hint::black_box` does from Rust 1.66 on.
#[inline(always)]
pub fn black_box<T>(mut value: T) -> T {
    escape(&mut value);
    value
}

/// The calibration takes this way too, so that it costs the same at any level of optimization.
#[inline(always)]
unsafe fn around<T>(region: *mut sys::Region, work: impl FnOnce() -> T) -> (T, c_int) {
    sys::pmuuser_begin(region);
    let value = black_box(work());
    let ret = sys::pmuuser_end(region);
    // A tail call would move the caller's epilogue into the interval.
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
    (value, ret)
}

unsafe extern "C" fn probe(region: *mut sys::Region) -> c_int {
    around(region, || ()).1
}

impl Set {
    /// Make a region, and learn what an empty interval of it costs.
    pub fn region(&self) -> Result<Region<'_>> {
        let mut raw = ptr::null_mut();
        // SAFETY: the region borrows the set.
        check(unsafe { sys::pmuuser_region_open_with(&mut raw, self.raw, probe) })?;
        Ok(Region { raw, set: self })
    }
}

/// Counts stretches of code with every event of a set. To nest them, use a region for each.
#[derive(Debug)]
pub struct Region<'set> {
    raw: *mut sys::Region,
    set: &'set Set,
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        unsafe { sys::pmuuser_region_close(self.raw) }
    }
}

impl Region<'_> {
    /// Call `work`, and return its value and what it cost.
    #[inline(always)]
    pub fn measure<T>(&mut self, work: impl FnOnce() -> T) -> Result<(T, Interval<'_>)> {
        // SAFETY: the region is open. If `work` panics, the next interval starts afresh.
        let (value, ret) = unsafe { around(self.raw, work) };
        let interval = Interval {
            disturbance: check(ret)?,
            // SAFETY: only the next interval changes it, and that has to wait for this borrow.
            figures: unsafe { &*self.raw },
            set: self.set,
        };
        Ok((value, interval))
    }
}

/// What one [`Region::measure`] found. No count is below zero.
#[derive(Clone, Copy, Debug)]
pub struct Interval<'region> {
    disturbance: u32,
    figures: &'region sys::Region,
    set: &'region Set,
}

impl<'region> Interval<'region> {
    /// One event's count, however it is spelled.
    pub fn count(&self, event: &str) -> Result<u64> {
        Ok(self.figures.counts[self.set.index_of(event)? as usize])
    }

    /// Every count, by name.
    pub fn counts(&self) -> BTreeMap<String, u64> {
        by_name(&self.set.names, self.figures.counts)
    }

    /// Every count, in the order of the list.
    pub fn values(&self) -> &'region [u64] {
        &self.figures.counts[..self.set.names.len()]
    }

    /// What was taken off each of [`values`](Self::values).
    pub fn overhead(&self) -> &'region [u64] {
        &self.figures.overhead[..self.set.names.len()]
    }

    /// True if the thread was switched out, or slept. The counts are still its own.
    pub fn preempted(&self) -> bool {
        self.disturbance & sys::PREEMPTED != 0
    }

    /// True if the thread changed CPU.
    pub fn migrated(&self) -> bool {
        self.disturbance & sys::MIGRATED != 0
    }

    /// How many times the thread was switched out.
    pub fn switches(&self) -> u64 {
        self.figures.switches
    }

    /// How many times it changed CPU.
    pub fn migrations(&self) -> u64 {
        self.figures.migrations
    }

    /// Where the interval ended.
    pub fn cpu(&self) -> u32 {
        self.figures.cpu
    }

    /// That CPU's place in [`core_types`](crate::core_types).
    pub fn core_type(&self) -> u32 {
        self.figures.core_type
    }
}
