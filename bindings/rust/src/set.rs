// SPDX-License-Identifier: MIT
//! Sets, and reading them.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::os::raw::c_void;
use std::ptr;
use std::sync::Arc;

use crate::error::{check, from_c, invalid, to_c, Error, Result};
use crate::{core_types, sys, Options};

/// What a reader gives when it has no count.
pub(crate) const REFUSED: u64 = u64::MAX;

/// The counters of the thread that opened it, which it cannot leave.
#[derive(Debug)]
pub struct Set(pub(crate) Counters);

/// The counters of any thread or process. Each read makes syscalls, from any thread.
#[derive(Debug)]
pub struct Attached(pub(crate) Counters);

// SAFETY: the library lets any thread read, control and close such a set.
unsafe impl Send for Attached {}
// SAFETY: and several at once, but for closing, which takes ownership.
unsafe impl Sync for Attached {}

/// The counters of some CPUs, or of a cgroup's share of them.
///
/// It is `Send` but not `Sync`, because a reset must not overlap a read.
#[derive(Debug)]
pub struct Cpus(pub(crate) Counters);

// SAFETY: the library lets any one thread at a time use such a set.
unsafe impl Send for Cpus {}

impl Set {
    /// Count a list of events, such as `"cycles,instructions"`, from now.
    pub fn open(events: &str) -> Result<Self> {
        Options::new().open(events)
    }
}

impl Attached {
    /// Count one thread, of any process.
    pub fn thread(events: &str, tid: u32) -> Result<Self> {
        Options::new().attach(events, tid)
    }

    /// Count a process's threads, and all that they start from now on.
    pub fn process(events: &str, pid: u32) -> Result<Self> {
        Options::new().attach_process(events, pid)
    }
}

impl Cpus {
    /// Count whatever runs on any CPU. The events may be those of an uncore PMU too.
    pub fn all(events: &str) -> Result<Self> {
        Options::new().attach_cpus(events, None, None)
    }

    /// Count whatever runs on a list of CPUs, such as `"0-3,6"`.
    pub fn listed(events: &str, cpus: &str) -> Result<Self> {
        Options::new().attach_cpus(events, Some(cpus), None)
    }

    /// Count a cgroup and those under it. Give its directory, or its name under the mount.
    pub fn cgroup(events: &str, cgroup: &str) -> Result<Self> {
        Options::new().attach_cpus(events, None, Some(cgroup))
    }
}

impl Deref for Cpus {
    type Target = Counters;

    fn deref(&self) -> &Counters {
        &self.0
    }
}

impl Deref for Set {
    type Target = Counters;

    fn deref(&self) -> &Counters {
        &self.0
    }
}

impl Deref for Attached {
    type Target = Counters;

    fn deref(&self) -> &Counters {
        &self.0
    }
}

/// To collect a map would sort a copy first, which costs more for so few.
pub(crate) fn by_name<T>(
    names: &[String],
    values: impl IntoIterator<Item = T>,
) -> BTreeMap<String, T> {
    let mut map = BTreeMap::new();
    for (name, value) in names.iter().zip(values) {
        map.insert(name.clone(), value);
    }
    map
}

#[cold]
pub(crate) fn no_room(size: usize, room: usize) -> Error {
    invalid(format!(
        "the set has {size} events, and the slice has room for {room}"
    ))
}

/// Closes a set when its last user has gone.
#[derive(Debug)]
pub(crate) struct Handle(pub(crate) *mut sys::Set);

// SAFETY: any thread may close a set. Whoever makes another call with it answers for that.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { sys::pmuuser_close(self.0) }
    }
}

/// What a [`Set`], an [`Attached`] and a [`Cpus`] all do.
#[derive(Debug)]
pub struct Counters {
    /// The handle keeps it open, which is all that the calls below need of it.
    pub(crate) raw: *mut sys::Set,
    pub(crate) handle: Arc<Handle>,
    pub(crate) names: Vec<String>,
    core_types: Vec<String>,
}

impl Counters {
    pub(crate) fn new(raw: *mut sys::Set) -> Result<Self> {
        let names = (0..unsafe { sys::pmuuser_size(raw) })
            .map(|index| unsafe { from_c(sys::pmuuser_name(raw, index)) })
            .collect();
        Ok(Self {
            raw,
            handle: Arc::new(Handle(raw)),
            names,
            core_types: core_types()?,
        })
    }

    /// The events, in the order of the list.
    pub fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    /// Find an event, however it is spelled, to read it cheaply.
    #[inline]
    pub fn counter(&self, event: &str) -> Result<Counter<'_>> {
        Ok(self.counter_at(self.index_of(event)?))
    }

    pub(crate) fn index_of(&self, event: &str) -> Result<u32> {
        check(unsafe { sys::pmuuser_index(self.raw, to_c(event)?.as_ptr()) })
    }

    #[inline]
    pub(crate) fn counter_at(&self, index: u32) -> Counter<'_> {
        extern "C" fn refuse(_: *const c_void) -> u64 {
            REFUSED
        }

        let mut reader = unsafe { (*self.raw).read[index as usize] };
        if unsafe { sys::pmuuser_is_direct(self.raw, index) } == 0 {
            reader.call = refuse;
        }
        Counter {
            reader,
            set: self,
            index,
        }
    }

    /// Read every event, in the order of the list, into the start of `counts`.
    #[inline]
    pub fn read_all(&self, counts: &mut [u64]) -> Result<()> {
        if counts.len() < self.names.len() {
            return Err(no_room(self.names.len(), counts.len()));
        }
        // SAFETY: it writes one count for each name.
        check(unsafe { ((*self.raw).read_all)(self.raw, counts.as_mut_ptr()) }).map(drop)
    }

    fn all(&self) -> Result<[u64; sys::MAX_EVENTS]> {
        let mut counts = [0; sys::MAX_EVENTS];
        self.read_all(&mut counts)?;
        Ok(counts)
    }

    #[cold]
    #[inline(never)]
    fn read_slowly(&self, index: u32) -> Result<u64> {
        Ok(self.all()?[index as usize])
    }

    /// Read every event, by name.
    pub fn counts(&self) -> Result<BTreeMap<String, u64>> {
        Ok(by_name(&self.names, self.all()?))
    }

    pub(crate) fn by_core_type<T>(&self, values: impl Iterator<Item = T>) -> BTreeMap<String, T> {
        by_name(&self.core_types, values)
    }

    /// Read each event's total on each core type. One that cannot be split has none.
    pub fn split(&self) -> Result<BTreeMap<String, BTreeMap<String, u64>>> {
        let mut rows = [[0; sys::MAX_CORE_TYPES]; sys::MAX_EVENTS];
        check(unsafe { sys::pmuuser_read_split(self.raw, rows.as_mut_ptr()) })?;
        let split = rows
            .iter()
            .map(|row| self.by_core_type(row.iter().copied().take_while(|&n| n != REFUSED)));
        Ok(by_name(&self.names, split))
    }

    /// The share of its time for which each event has had a counter. An exact count has 1.
    ///
    /// Only [`Options::estimate`] and [`Options::give_way`] allow less.
    pub fn coverage(&self) -> Result<BTreeMap<String, f64>> {
        let mut counts = [0; sys::MAX_EVENTS];
        let mut rows = [[0; sys::MAX_CORE_TYPES]; sys::MAX_EVENTS];
        let mut shares = [0.0; sys::MAX_EVENTS];
        check(unsafe {
            let (counts, rows) = (counts.as_mut_ptr(), rows.as_mut_ptr());
            sys::pmuuser_read_details(self.raw, counts, rows, shares.as_mut_ptr())
        })?;
        Ok(by_name(&self.names, shares))
    }

    /// What one count of an uncore event is worth, and in which unit, such as `"MiB"`.
    pub fn scale(&self, event: &str) -> Result<(f64, String)> {
        let mut unit = ptr::null();
        let factor = unsafe { sys::pmuuser_scale(self.raw, self.index_of(event)?, &mut unit) };
        Ok((factor, unsafe { from_c(unit) }))
    }

    /// Go on counting.
    pub fn enable(&self) -> Result<()> {
        check(unsafe { sys::pmuuser_enable(self.raw) }).map(drop)
    }

    /// Freeze the counts, which stay readable.
    pub fn disable(&self) -> Result<()> {
        check(unsafe { sys::pmuuser_disable(self.raw) }).map(drop)
    }

    /// Set the counts to zero.
    pub fn reset(&self) -> Result<()> {
        check(unsafe { sys::pmuuser_reset(self.raw) }).map(drop)
    }

    /// False if stock perf counts instead.
    pub fn uses_module(&self) -> bool {
        unsafe { sys::pmuuser_path(self.raw) == sys::PATH_MODULE }
    }
}

/// One event of a set, which it borrows.
#[derive(Clone, Copy, Debug)]
pub struct Counter<'set> {
    reader: sys::Reader,
    set: &'set Counters,
    index: u32,
}

impl Counter<'_> {
    /// The count. For a [`Set`] on the module, this is a call around one `mrs`.
    #[inline(always)]
    pub fn read(&self) -> Result<u64> {
        // SAFETY: a reader lasts as long as its set.
        match unsafe { (self.reader.call)(self.reader.arg) } {
            REFUSED => self.set.read_slowly(self.index),
            count => Ok(count),
        }
    }
}
