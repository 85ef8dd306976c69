// SPDX-License-Identifier: MIT
//! Opening each kind of set.

use std::os::raw::{c_char, c_int, c_uint};
use std::ptr;

use crate::error::{check, optional_to_c, or_null, to_c, to_pid, Result};
use crate::{sys, Attached, Counters, Cpus, Set};

/// How to open a set. A kind of set that has no use for one of these refuses it.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options(pub(crate) c_uint);

fn start(
    events: &str,
    open: impl FnOnce(*mut *mut sys::Set, *const c_char) -> c_int,
) -> Result<Counters> {
    let mut raw = ptr::null_mut();
    check(open(&mut raw, to_c(events)?.as_ptr()))?;
    Counters::new(raw)
}

impl Options {
    /// Count at once, through the module if it is loaded and stock perf if not.
    pub fn new() -> Self {
        Self::default()
    }

    /// Count nothing until [`Counters::enable`].
    pub fn disabled(self) -> Self {
        Self(self.0 | sys::DISABLED)
    }

    /// Fail rather than fall back on stock perf.
    pub fn need_module(self) -> Self {
        Self(self.0 | sys::NEED_MODULE)
    }

    /// For a [`Set`]: fail unless every hardware event can be read with no syscall.
    pub fn need_direct(self) -> Self {
        Self(self.0 | sys::NEED_DIRECT)
    }

    /// For a [`Set`]: read through the kernel, and leave the thread no access to the PMU.
    pub fn syscall_reads(self) -> Self {
        Self(self.0 | sys::SYSCALL_READS)
    }

    /// For an [`Attached`]: count nothing until the target's next `execve()`.
    #[allow(clippy::wrong_self_convention)]
    pub fn from_exec(self) -> Self {
        Self(self.0 | sys::FROM_EXEC)
    }

    /// For an [`Attached`]: count the threads and children that the thread starts from now on.
    pub fn inherit(self) -> Self {
        Self(self.0 | sys::INHERIT)
    }

    /// For an [`Attached`]: hold no counter that another set needs. See [`Counters::coverage`].
    pub fn give_way(self) -> Self {
        Self(self.0 | sys::GIVE_WAY)
    }

    /// For [`Cpus`]: let perf multiplex, and scale the counts. See [`Counters::coverage`].
    pub fn estimate(self) -> Self {
        Self(self.0 | sys::ESTIMATE)
    }

    /// As [`Set::open`].
    pub fn open(self, events: &str) -> Result<Set> {
        start(events, |raw, list| unsafe {
            sys::pmuuser_open(raw, list, self.0)
        })
        .map(Set)
    }

    /// As [`Attached::thread`].
    pub fn attach(self, events: &str, tid: u32) -> Result<Attached> {
        let tid = to_pid(tid)?;
        start(events, |raw, list| unsafe {
            sys::pmuuser_attach(raw, list, tid, self.0)
        })
        .map(Attached)
    }

    /// As [`Attached::process`].
    pub fn attach_process(self, events: &str, pid: u32) -> Result<Attached> {
        let pid = to_pid(pid)?;
        start(events, |raw, list| unsafe {
            sys::pmuuser_attach_process(raw, list, pid, self.0)
        })
        .map(Attached)
    }

    /// Count whatever runs on a list of CPUs, or on all; and if there is a cgroup, only that.
    pub fn attach_cpus(
        self,
        events: &str,
        cpus: Option<&str>,
        cgroup: Option<&str>,
    ) -> Result<Cpus> {
        let (cpus, cgroup) = (optional_to_c(cpus)?, optional_to_c(cgroup)?);
        start(events, |raw, list| unsafe {
            sys::pmuuser_attach_cpus(raw, list, or_null(&cpus), or_null(&cgroup), self.0)
        })
        .map(Cpus)
    }
}
