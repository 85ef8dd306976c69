// SPDX-License-Identifier: MIT
//! The cheapest reads: a counter's register and nothing else.
//!
//! Only the difference of two readings means anything, and it is exact below 2^31.
//! The types here cannot leave their thread. A forked child must not use them either:
//! it would get SIGILL or a meaningless value.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::error::{failure, Result};
use crate::set::REFUSED;
use crate::{sys, Options, Set};

const EIO: i32 = 5;

/// The value of a register at some moment.
#[derive(Clone, Copy, Debug)]
pub struct Reading(u64);

impl Set {
    /// Find an event, however it is spelled, for raw reads.
    pub fn raw_counter(&self, event: &str) -> Result<Counter<'_>> {
        Ok(self.raw_counter_at(self.index_of(event)?))
    }

    #[inline]
    fn raw_counter_at(&self, index: u32) -> Counter<'_> {
        // SAFETY: the set is open, and these never change.
        unsafe {
            Counter {
                reader: (*self.raw).raw[index as usize],
                mask: (*self.raw).raw_mask[index as usize],
                set: PhantomData,
            }
        }
    }
}

/// One event of a [`Set`], which it borrows.
#[derive(Clone, Copy, Debug)]
pub struct Counter<'set> {
    reader: sys::Reader,
    mask: u64,
    set: PhantomData<&'set Set>,
}

impl Counter<'_> {
    /// Read the register. Where the thread may not, this asks the kernel.
    #[inline(always)]
    pub fn read(&self) -> Reading {
        // SAFETY: a reader lasts as long as its set, and this is the set's thread.
        Reading(unsafe { (self.reader.call)(self.reader.arg) })
    }

    /// The events between two readings. It fails if the kernel was asked for one, and refused.
    #[inline]
    pub fn between(&self, before: Reading, after: Reading) -> Result<u64> {
        if self.mask == u64::MAX && (before.0 == REFUSED || after.0 == REFUSED) {
            return Err(failure(EIO));
        }
        Ok(after.0.wrapping_sub(before.0) & self.mask)
    }
}

mod sealed {
    pub trait Family {
        const FLAG: std::os::raw::c_uint;

        /// # Safety
        /// The calling thread must have opened `set` with `FLAG`.
        unsafe fn read(set: &crate::Set) -> u64;
    }
}

/// The kind of PMU that a program is built for: [`Any`], `Pmuv3` or `Apple`.
pub trait Family: sealed::Family {}

impl<F: sealed::Family> Family for F {}

/// Any PMU, at the cost of a call for each read.
#[derive(Debug)]
pub enum Any {}

impl sealed::Family for Any {
    const FLAG: u32 = sys::RAW_CYCLES_ANY;

    #[inline(always)]
    unsafe fn read(set: &Set) -> u64 {
        set.raw_counter_at(0).read().0
    }
}

macro_rules! family {
    ($(#[$about:meta])* $name:ident, $flag:ident, $register:literal) => {
        $(#[$about])*
        #[cfg(target_arch = "aarch64")]
        #[derive(Debug)]
        pub enum $name {}

        #[cfg(target_arch = "aarch64")]
        impl sealed::Family for $name {
            const FLAG: u32 = sys::$flag;

            #[inline(always)]
            unsafe fn read(_: &Set) -> u64 {
                let value;
                std::arch::asm!(
                    concat!("mrs {0}, ", $register),
                    out(reg) value,
                    options(nomem, nostack, preserves_flags),
                );
                value
            }
        }
    };
}

family! {
    /// Arm's own PMU. A read is one instruction, and the open fails on any other PMU.
    Pmuv3, RAW_CYCLES_PMUV3, "pmccntr_el0"
}

family! {
    /// Apple's, likewise.
    Apple, RAW_CYCLES_APPLE, "s3_2_c15_c0_0"
}

/// A [`Set`] whose first event is cycles, which it reads at the least cost.
#[derive(Debug)]
pub struct Cycles<F: Family = Any>(Set, PhantomData<F>);

impl<F: Family> Cycles<F> {
    /// Count a list of events that starts with `cycles`, from now.
    pub fn open(events: &str) -> Result<Self> {
        Options::new().open_cycles(events)
    }

    /// Read the cycle counter.
    #[inline(always)]
    pub fn read(&self) -> Reading {
        // SAFETY: the set has the flag, and cannot leave its thread.
        Reading(unsafe { F::read(&self.0) })
    }

    /// As [`Counter::between`].
    #[inline]
    pub fn between(&self, before: Reading, after: Reading) -> Result<u64> {
        self.0.raw_counter_at(0).between(before, after)
    }
}

impl<F: Family> Deref for Cycles<F> {
    type Target = Set;

    fn deref(&self) -> &Set {
        &self.0
    }
}

impl Options {
    /// As [`Cycles::open`].
    pub fn open_cycles<F: Family>(self, events: &str) -> Result<Cycles<F>> {
        Ok(Cycles(Self(self.0 | F::FLAG).open(events)?, PhantomData))
    }
}
