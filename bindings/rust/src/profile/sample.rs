// SPDX-License-Identifier: MIT
//! Samples, and copying them out of the library.

use std::collections::{BTreeMap, HashMap};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr, slice};

use super::sys;
use crate::error::{check, from_c, optional_from_c, Result};

/// A place in the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// Its name, unless no symbol is known to cover the place.
    pub function: Option<String>,
    /// A file's path, or a name in brackets such as `[kernel]`.
    pub object: String,
    /// As `addr2line` takes it.
    pub address: u64,
    /// From the start of the function.
    pub offset: u64,
    /// The file and the line, with [`source_lines`](super::Options::source_lines).
    pub source: Option<(String, u32)>,
    /// It is the kernel's code.
    pub kernel: bool,
    /// The code was made at run time.
    pub jit: bool,
    /// The function was inlined into that of the next frame.
    pub inlined: bool,
}

/// The value of a tracepoint's field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Field {
    Unsigned(u64),
    Signed(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(number) => number.fmt(formatter),
            Self::Signed(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
            Self::Bytes(bytes) => write!(formatter, "{bytes:02x?}"),
        }
    }
}

/// A branch that was taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// The branch instruction.
    pub from: Frame,
    /// Its target.
    pub to: Frame,
    /// Since the branch before, or 0 if the core does not say.
    pub cycles: u32,
    /// The core had guessed otherwise.
    pub mispredicted: bool,
}

/// What an instruction that SPE followed did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Operation {
    Load,
    Store,
    Branch,
    Other,
}

/// An operation that SPE followed. What it left out is zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spe {
    /// What it was.
    pub operation: Operation,
    /// Where a load's data came from, in the core's own numbers.
    pub source: Option<u32>,
    /// The same in words, such as `"L2"`, if the core's numbers are known.
    pub source_name: Option<String>,
    /// The architecture's bits, such as bit 3 for a refill of the L1 data cache.
    pub events: u64,
    /// Of the data.
    pub physical_address: u64,
    /// Of a branch.
    pub branch_target: u64,
    /// The generic timer's count.
    pub timestamp: u64,
    /// Cycles from dispatch to completion.
    pub latency: u32,
    /// Cycles from dispatch to issue.
    pub issue_latency: u32,
    /// Cycles spent translating the address.
    pub translation_latency: u32,
}

/// One sample. A wait or a call is described as it began.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The innermost frame comes first. Samples with the same stack share it.
    pub stack: Arc<[Frame]>,
    /// What the sample stands for. Add these up, rather than count samples.
    pub weight: u64,
    /// By `CLOCK_MONOTONIC`.
    pub time: Duration,
    /// The event, syscall or function.
    pub name: String,
    /// The thread's name.
    pub comm: String,
    /// The process, if it is known.
    pub pid: Option<u32>,
    /// The thread, likewise.
    pub tid: Option<u32>,
    /// Where it ran, unless a file does not say.
    pub cpu: Option<u32>,
    /// That CPU's place in [`Profile::core_types`](super::Profile::core_types).
    pub core_type: u32,
    /// The one of the options' cgroups that it is from.
    pub cgroup: Option<String>,
    /// The instruction's address in memory.
    pub ip: u64,
    /// Of a page fault, or of SPE's load or store.
    pub data_address: u64,
    /// What the syscall or function returned.
    pub result: i64,
    /// A tracepoint's fields, by name.
    pub fields: BTreeMap<String, Field>,
    /// The last branches, the latest first.
    pub branches: Vec<Branch>,
    /// If SPE took it.
    pub spe: Option<Spe>,
    /// The stack goes on beyond its last frame.
    pub truncated: bool,
    /// For [`Kind::Wall`](super::Kind::Wall), it is a time switched out and not a tick.
    pub off_cpu: bool,
    /// The thread was switched out while it could still run.
    pub preempted: bool,
    /// The wait or call had not ended when the profile was disabled.
    pub unfinished: bool,
}

/// Copies what a profile gives out. Each pointer that it is given must be one of that profile's.
#[derive(Debug)]
pub(super) struct Copier {
    pub profile: *mut sys::Profile,
    pub source_lines: bool,
    pub stacks: HashMap<u32, Arc<[Frame]>>,
}

unsafe fn array<'a, T>(start: *const T, count: u32) -> &'a [T] {
    match count {
        0 => &[],
        _ => slice::from_raw_parts(start, count as usize),
    }
}

unsafe fn spe(raw: &sys::Spe) -> Spe {
    Spe {
        operation: match raw.operation {
            sys::SPE_LOAD => Operation::Load,
            sys::SPE_STORE => Operation::Store,
            sys::SPE_BRANCH => Operation::Branch,
            _ => Operation::Other,
        },
        source: raw.source.try_into().ok(),
        source_name: optional_from_c(raw.source_name),
        events: raw.events,
        physical_address: raw.physical_address,
        branch_target: raw.branch_target,
        timestamp: raw.timestamp,
        latency: raw.latency,
        issue_latency: raw.issue_latency,
        translation_latency: raw.translation_latency,
    }
}

impl Copier {
    unsafe fn source(&self, frame: *const sys::Frame) -> Option<(String, u32)> {
        let mut file = ptr::null();
        let line = sys::pmuuser_profile_source(self.profile, frame, &mut file);
        let line = line.try_into().ok().filter(|&line| line > 0)?;
        Some((optional_from_c(file)?, line))
    }

    unsafe fn frame(&self, frame: *const sys::Frame) -> Frame {
        let source = self.source_lines.then(|| self.source(frame)).flatten();
        let raw = &*frame;
        Frame {
            function: optional_from_c(raw.function),
            object: from_c(raw.object),
            address: raw.address,
            offset: raw.offset,
            source,
            kernel: raw.flags & sys::FRAME_KERNEL != 0,
            jit: raw.flags & sys::FRAME_JIT != 0,
            inlined: raw.flags & sys::FRAME_INLINED != 0,
        }
    }

    pub unsafe fn stack(&mut self, raw: *const sys::Stack) -> Arc<[Frame]> {
        if let Some(known) = self.stacks.get(&(*raw).id) {
            return known.clone();
        }
        let frames = array((*raw).frames, (*raw).depth).iter();
        let stack: Arc<[Frame]> = frames.map(|&frame| self.frame(frame)).collect();
        self.stacks.insert((*raw).id, stack.clone());
        stack
    }

    unsafe fn fields(&self) -> Result<BTreeMap<String, Field>> {
        let names = (0..).map(|n| sys::pmuuser_profile_field_name(self.profile, n));
        let mut fields = BTreeMap::new();
        for name in names.take_while(|name| !name.is_null()) {
            let mut raw = MaybeUninit::zeroed();
            check(sys::pmuuser_profile_field(
                self.profile,
                name,
                raw.as_mut_ptr(),
            ))?;
            let raw = raw.assume_init();
            let bytes = array(raw.data, raw.length);
            let field = match raw.kind {
                sys::FIELD_UNSIGNED => Field::Unsigned(raw.number),
                sys::FIELD_SIGNED => Field::Signed(raw.number as i64),
                sys::FIELD_TEXT => Field::Text(String::from_utf8_lossy(bytes).into_owned()),
                _ => Field::Bytes(bytes.to_vec()),
            };
            fields.insert(from_c(name), field);
        }
        Ok(fields)
    }

    /// `raw` must be the profile's last sample.
    pub unsafe fn sample(&self, raw: &sys::Sample, stack: Arc<[Frame]>) -> Result<Sample> {
        let branch = |raw: &sys::Branch| Branch {
            from: self.frame(raw.from),
            to: self.frame(raw.to),
            cycles: raw.cycles,
            mispredicted: raw.flags & sys::BRANCH_MISPREDICTED != 0,
        };
        Ok(Sample {
            stack,
            weight: raw.weight,
            time: Duration::from_nanos(raw.time),
            name: optional_from_c(raw.name).unwrap_or_default(),
            comm: optional_from_c(raw.comm).unwrap_or_default(),
            pid: raw.pid.try_into().ok(),
            tid: raw.tid.try_into().ok(),
            cpu: (raw.cpu != u32::MAX).then_some(raw.cpu),
            core_type: raw.core_type,
            cgroup: optional_from_c(raw.cgroup),
            ip: raw.ip,
            data_address: raw.data_address,
            result: raw.result,
            fields: self.fields()?,
            branches: array(raw.branches, raw.nr_branches)
                .iter()
                .map(branch)
                .collect(),
            spe: raw.spe.as_ref().map(|raw| spe(raw)),
            truncated: raw.flags & sys::SAMPLE_TRUNCATED != 0,
            off_cpu: raw.flags & sys::SAMPLE_OFF_CPU != 0,
            preempted: raw.flags & sys::SAMPLE_PREEMPTED != 0,
            unfinished: raw.flags & sys::SAMPLE_UNFINISHED != 0,
        })
    }
}
