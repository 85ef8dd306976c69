// SPDX-License-Identifier: MIT
//! Binding the calling thread to a CPU or a core type.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::os::raw::c_int;

use crate::error::{check, Result};
use crate::sys;

#[derive(Clone, Copy, Debug)]
enum Place {
    Cpu(u32),
    CoreType(u32),
}

impl Place {
    fn go(self) -> c_int {
        match self {
            Self::Cpu(cpu) => unsafe { sys::pmuuser_pin_cpu(cpu) },
            Self::CoreType(core_type) => unsafe { sys::pmuuser_pin_core_type(core_type) },
        }
    }

    fn pin(self) -> Result<Pinned> {
        check(self.go())?;
        let depth = PLACES.with(|places| {
            let mut places = places.borrow_mut();
            places.push(Some(self));
            places.len() - 1
        });
        Ok(Pinned {
            depth,
            stays_on_its_thread: PhantomData,
        })
    }
}

thread_local! {
    /// The place of each guard, oldest first. One that was dropped out of turn leaves a gap.
    static PLACES: RefCell<Vec<Option<Place>>> = RefCell::default();
}

/// Bind the calling thread to one CPU, until the result is dropped.
pub fn pin_cpu(cpu: u32) -> Result<Pinned> {
    Place::Cpu(cpu).pin()
}

/// Bind the calling thread to the CPUs of one of [`core_types`](crate::core_types), likewise.
pub fn pin_core_type(core_type: u32) -> Result<Pinned> {
    Place::CoreType(core_type).pin()
}

/// When this is dropped, the thread gets back the CPUs that it had before.
#[derive(Debug)]
#[must_use = "the thread is unpinned when this is dropped"]
pub struct Pinned {
    depth: usize,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // The list may be gone if the thread is ending, and then its CPUs do not matter.
        let _ = PLACES.try_with(|places| {
            let mut places = places.borrow_mut();
            places[self.depth] = None;
            while let Some(None) = places.last() {
                places.pop();
            }
            match places.last() {
                Some(Some(place)) => place.go(),
                _ => unsafe { sys::pmuuser_unpin() },
            }
        });
    }
}
