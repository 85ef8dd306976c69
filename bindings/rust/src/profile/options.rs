// SPDX-License-Identifier: MIT
//! What to sample.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{mem, ptr};

use super::{sys, Profile};
use crate::error::{check, invalid, optional_to_c, or_null, to_pid, Result};

/// What makes a sample, and so what its weight is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// So many of an event. It weighs their number, and the other kinds weigh nanoseconds.
    #[default]
    Event = 0,
    /// A time switched out.
    OffCpu = 1,
    /// A syscall.
    Syscalls = 2,
    /// A call of one of [`Options::functions`].
    Calls = 3,
    /// A tick of the running time, or a time switched out.
    Wall = 4,
}

/// How the user's part of a stack is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stacks {
    /// By frame pointers, which Rust keeps with `-C force-frame-pointers`.
    #[default]
    FramePointer = 0,
    /// By unwinding a copy of the stack.
    Dwarf = 1,
    /// A stack is the sampled instruction alone.
    None = 2,
}

/// What to sample. By default, that is this process's cycles, 999 times a second.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    flags: u32,
    kind: Kind,
    stacks: Stacks,
    processes: Vec<u32>,
    threads: Vec<u32>,
    all_cpus: bool,
    event: Option<String>,
    cpus: Option<String>,
    cgroup: Option<String>,
    functions: Option<String>,
    syscalls: Option<String>,
    branch_filter: Option<String>,
    object: Option<PathBuf>,
    perf_data: Option<PathBuf>,
    period: u64,
    frequency: u64,
    ring_bytes: u32,
    stack_bytes: u32,
    source_lines: bool,
}

macro_rules! flags {
    ($($(#[$about:meta])* $name:ident = $flag:ident,)*) => {$(
        $(#[$about])*
        pub fn $name(mut self) -> Self {
            self.flags |= sys::$flag;
            self
        }
    )*};
}

macro_rules! settings {
    ($($(#[$about:meta])* $name:ident: $given:ty,)*) => {$(
        $(#[$about])*
        pub fn $name(mut self, $name: $given) -> Self {
            self.$name = $name;
            self
        }
    )*};
}

macro_rules! texts {
    ($($(#[$about:meta])* $name:ident: $kept:ty,)*) => {$(
        $(#[$about])*
        pub fn $name(mut self, $name: impl Into<$kept>) -> Self {
            self.$name = Some($name.into());
            self
        }
    )*};
}

fn path_to_c(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_bytes())
        .map_err(|_| invalid(format!("{path:?} has a NUL in it")))
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sample a process and all that it starts. Call it again to add another.
    pub fn process(mut self, pid: u32) -> Self {
        self.processes.push(pid);
        self
    }

    /// Sample one thread, likewise. Zero is the one that calls [`start`](Self::start).
    pub fn thread(mut self, tid: u32) -> Self {
        self.threads.push(tid);
        self
    }

    /// Sample whatever runs on the machine.
    pub fn all_cpus(mut self) -> Self {
        self.all_cpus = true;
        self
    }

    /// Give each frame its file and line, where its object has debugging information.
    pub fn source_lines(mut self) -> Self {
        self.source_lines = true;
        self
    }

    texts! {
        /// A list of events, or one tracepoint such as `"sched:sched_switch"`.
        event: String,
        /// Sample only on a list such as `"0-3,6"`. With no process, that is whatever runs there.
        cpus: String,
        /// Sample a cgroup, or several with commas between.
        cgroup: String,
        /// For [`Kind::Calls`], a list of names, which may have wildcards.
        functions: String,
        /// The program or library that has those functions, if not the process's program.
        object: PathBuf,
        /// For [`Kind::Syscalls`], a list such as `"openat,read*"`.
        syscalls: String,
        /// Take the last branches of some kinds, such as `"any_call,u"`.
        branch_filter: String,
        /// Write all that is read to this file too, for `perf report` and [`open`](Self::open).
        perf_data: PathBuf,
    }

    settings! {
        /// Choose what makes a sample.
        kind: Kind,
        /// Choose how stacks are found.
        stacks: Stacks,
        /// Take a sample after so many events.
        period: u64,
        /// Take about so many samples in a second of running.
        frequency: u64,
        /// The size of each CPU's ring.
        ring_bytes: u32,
        /// For [`Stacks::Dwarf`], how much of the stack a sample copies.
        stack_bytes: u32,
    }

    flags! {
        /// Sample nothing until [`Profile::enable`].
        disabled = DISABLED,
        /// Sample nothing until the target's next `execve()`.
        #[allow(clippy::wrong_self_convention)]
        from_exec = FROM_EXEC,
        /// Take the last branches with each sample, on a core that records them.
        branches = BRANCHES,
        /// Time even a function whose returns cannot all be found. A panic in it is then fatal.
        replace_return = REPLACE_RETURN,
        /// Promise never to enable the profile, which makes new threads cheaper.
        once = ONCE,
        /// For time off the CPU, include the threads that are asleep already.
        waiting = WAITING,
        /// Leave the kernel's names, which are slow to read, to [`Profile::record`].
        name_later = NAME_LATER,
        /// Have [`Profile::record`] add the functions that were inlined to the stacks.
        inlined = INLINED,
        /// Ask each JVM that is sampled for its names.
        ask_jvm = ASK_JVM,
    }

    fn target(&self) -> Result<(u32, &[u32])> {
        let whole = self.all_cpus || self.cgroup.is_some();
        match (&self.processes[..], &self.threads[..]) {
            ([], []) if whole || self.cpus.is_some() => Ok((sys::TARGET_CPUS, &[])),
            (processes, []) if !whole => Ok((sys::TARGET_PROCESS, processes)),
            ([], threads) if !whole => Ok((sys::TARGET_THREAD, threads)),
            _ => Err(invalid(
                "a profile is of processes, of threads, or of CPUs or cgroups; choose one".into(),
            )),
        }
    }

    /// Start sampling.
    pub fn start(&self) -> Result<Profile> {
        let (target, ids) = self.target()?;
        let ids = ids.iter().map(|&id| to_pid(id));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        let (pid, pids) = match ids[..] {
            [pid] => (pid, &[][..]),
            _ => (0, &ids[..]),
        };
        let text = |text: &Option<String>| optional_to_c(text.as_deref());
        let path = |path: &Option<PathBuf>| path.as_deref().map(path_to_c).transpose();
        let (event, cpus, cgroup) = (text(&self.event)?, text(&self.cpus)?, text(&self.cgroup)?);
        let (functions, syscalls) = (text(&self.functions)?, text(&self.syscalls)?);
        let (object, perf_data) = (path(&self.object)?, path(&self.perf_data)?);
        let branch_filter = text(&self.branch_filter)?;

        let options = sys::Options {
            size: mem::size_of::<sys::Options>() as u32,
            flags: self.flags,
            kind: self.kind as u32,
            target,
            pid,
            stacks: self.stacks as u32,
            event: or_null(&event),
            period: self.period,
            frequency: self.frequency,
            cpus: or_null(&cpus),
            cgroup: or_null(&cgroup),
            function: or_null(&functions),
            object: or_null(&object),
            perf_data: or_null(&perf_data),
            ring_bytes: self.ring_bytes,
            stack_bytes: self.stack_bytes,
            reserved: [0; 4],
            pids: pids.first().map_or(ptr::null(), |_| pids.as_ptr()),
            nr_pids: pids.len() as u64,
            syscalls: or_null(&syscalls),
            branch_filter: or_null(&branch_filter),
        };
        let mut raw = ptr::null_mut();
        // SAFETY: the texts and the list outlive the call.
        check(unsafe { sys::pmuuser_profile_open(&mut raw, &options) })?;
        Ok(Profile::new(raw, self.source_lines, false))
    }

    /// Take the samples from a `perf.data`. Only the options that name frames apply.
    pub fn open(&self, perf_data: impl AsRef<Path>) -> Result<Profile> {
        let (mut raw, path) = (ptr::null_mut(), path_to_c(perf_data.as_ref())?);
        let flags = self.flags & (sys::NAME_LATER | sys::INLINED);
        check(unsafe { sys::pmuuser_profile_open_file(&mut raw, path.as_ptr(), flags) })?;
        Ok(Profile::new(raw, self.source_lines, true))
    }
}
