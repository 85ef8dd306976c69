// SPDX-License-Identifier: MIT
//! Sets, and reading them.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::os::raw::{c_char, c_int, c_uint, c_void};
use std::ptr;

use crate::error::{check, from_c, invalid, to_c, Error, Result};
use crate::{core_types, sys};

/// What a reader gives when it has no count.
const REFUSED: u64 = u64::MAX;

/// The counters of the thread that opened it, which it cannot leave.
#[derive(Debug)]
pub struct Set(Counters);

/// The counters of any thread or process. Each read makes syscalls, from any thread.
#[derive(Debug)]
pub struct Attached(Counters);

// SAFETY: the library lets any thread read, control and close such a set.
unsafe impl Send for Attached {}
// SAFETY: and several at once, but for closing, which takes ownership.
unsafe impl Sync for Attached {}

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

/// How to open a set.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options(c_uint);

type Attach = unsafe extern "C" fn(*mut *mut sys::Set, *const c_char, c_int, c_uint) -> c_int;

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

    /// Fail unless every hardware event can be read with no syscall.
    pub fn need_direct(self) -> Self {
        Self(self.0 | sys::NEED_DIRECT)
    }

    /// As [`Set::open`].
    pub fn open(self, events: &str) -> Result<Set> {
        let mut raw = ptr::null_mut();
        // SAFETY: the text outlives the call.
        check(unsafe { sys::pmuuser_open(&mut raw, to_c(events)?.as_ptr(), self.0) })?;
        Ok(Set(Counters::new(raw)?))
    }

    /// As [`Attached::thread`].
    pub fn attach(self, events: &str, tid: u32) -> Result<Attached> {
        self.attach_with(sys::pmuuser_attach, events, tid)
    }

    /// As [`Attached::process`].
    pub fn attach_process(self, events: &str, pid: u32) -> Result<Attached> {
        self.attach_with(sys::pmuuser_attach_process, events, pid)
    }

    fn attach_with(self, attach: Attach, events: &str, id: u32) -> Result<Attached> {
        let id = c_int::try_from(id)
            .map_err(|_| invalid(format!("{id} is not the number of a thread or process")))?;
        let mut raw = ptr::null_mut();
        // SAFETY: the text outlives the call.
        check(unsafe { attach(&mut raw, to_c(events)?.as_ptr(), id, self.0) })?;
        Ok(Attached(Counters::new(raw)?))
    }
}

/// To collect a map would sort a copy first, which costs more for so few.
fn by_name<T>(names: &[String], values: impl IntoIterator<Item = T>) -> BTreeMap<String, T> {
    let mut map = BTreeMap::new();
    for (name, value) in names.iter().zip(values) {
        map.insert(name.clone(), value);
    }
    map
}

/// What a [`Set`] and an [`Attached`] both do.
#[derive(Debug)]
pub struct Counters {
    /// Open until the drop, which is all that the calls below need of it.
    pub(crate) raw: *mut sys::Set,
    names: Vec<String>,
    core_types: Vec<String>,
}

impl Drop for Counters {
    fn drop(&mut self) {
        unsafe { sys::pmuuser_close(self.raw) }
    }
}

impl Counters {
    fn new(raw: *mut sys::Set) -> Result<Self> {
        let names = (0..unsafe { sys::pmuuser_size(raw) })
            .map(|index| unsafe { from_c(sys::pmuuser_name(raw, index)) })
            .collect();
        let mut counters = Self {
            raw,
            names,
            core_types: Vec::new(),
        };
        counters.core_types = core_types()?;
        Ok(counters)
    }

    /// The events, in the order of the list.
    pub fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    /// Find an event, however it is spelled, to read it cheaply.
    #[inline]
    pub fn counter(&self, event: &str) -> Result<Counter<'_>> {
        let index = check(unsafe { sys::pmuuser_index(self.raw, to_c(event)?.as_ptr()) })?;
        Ok(self.counter_at(index))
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
            return Err(self.no_room(counts.len()));
        }
        // SAFETY: it writes one count for each name.
        check(unsafe { ((*self.raw).read_all)(self.raw, counts.as_mut_ptr()) }).map(drop)
    }

    #[cold]
    fn no_room(&self, room: usize) -> Error {
        let size = self.names.len();
        invalid(format!(
            "the set has {size} events, and the slice has room for {room}"
        ))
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
