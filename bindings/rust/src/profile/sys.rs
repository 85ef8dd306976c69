// SPDX-License-Identifier: MIT
//! What the crate uses of `<pmuuser/profile.h>`.

use std::os::raw::{c_char, c_int, c_uint};

pub const TARGET_PROCESS: u32 = 0;
pub const TARGET_THREAD: u32 = 1;
pub const TARGET_CPUS: u32 = 2;

pub const DISABLED: u32 = 1 << 0;
pub const FROM_EXEC: u32 = 1 << 1;
pub const BRANCHES: u32 = 1 << 2;
pub const REPLACE_RETURN: u32 = 1 << 3;
pub const ONCE: u32 = 1 << 4;
pub const WAITING: u32 = 1 << 5;
pub const NAME_LATER: u32 = 1 << 8;
pub const INLINED: u32 = 1 << 9;
pub const ASK_JVM: u32 = 1 << 10;

pub const FRAME_KERNEL: u32 = 1 << 0;
pub const FRAME_JIT: u32 = 1 << 1;
pub const FRAME_INLINED: u32 = 1 << 2;

pub const BRANCH_MISPREDICTED: u32 = 1 << 0;

pub const SPE_LOAD: u32 = 1;
pub const SPE_STORE: u32 = 2;
pub const SPE_BRANCH: u32 = 3;

pub const SAMPLE_TRUNCATED: u32 = 1 << 0;
pub const SAMPLE_PREEMPTED: u32 = 1 << 1;
pub const SAMPLE_UNFINISHED: u32 = 1 << 2;
pub const SAMPLE_OFF_CPU: u32 = 1 << 3;

pub const FIELD_UNSIGNED: u32 = 0;
pub const FIELD_SIGNED: u32 = 1;
pub const FIELD_TEXT: u32 = 2;

#[repr(C)]
pub struct Profile {
    opaque: [u8; 0],
}

#[repr(C)]
pub struct Options {
    pub size: u32,
    pub flags: u32,
    pub kind: u32,
    pub target: u32,
    pub pid: i32,
    pub stacks: u32,
    pub event: *const c_char,
    pub period: u64,
    pub frequency: u64,
    pub cpus: *const c_char,
    pub cgroup: *const c_char,
    pub function: *const c_char,
    pub object: *const c_char,
    pub perf_data: *const c_char,
    pub ring_bytes: u32,
    pub stack_bytes: u32,
    pub reserved: [u64; 4],
    pub pids: *const i32,
    pub nr_pids: u64,
    pub syscalls: *const c_char,
    pub branch_filter: *const c_char,
}

#[repr(C)]
pub struct Frame {
    pub function: *const c_char,
    pub object: *const c_char,
    pub address: u64,
    pub offset: u64,
    pub flags: u32,
    pub id: u32,
    reserved: [u64; 2],
}

#[repr(C)]
pub struct Stack {
    pub id: u32,
    pub depth: u32,
    pub frames: *const *const Frame,
    reserved: [u64; 2],
}

#[repr(C)]
pub struct Branch {
    pub from: *const Frame,
    pub to: *const Frame,
    pub cycles: u32,
    pub flags: u32,
    reserved: u64,
}

#[repr(C)]
pub struct Spe {
    pub operation: u32,
    pub source: i32,
    pub events: u64,
    pub physical_address: u64,
    pub branch_target: u64,
    pub timestamp: u64,
    pub latency: u32,
    pub issue_latency: u32,
    pub translation_latency: u32,
    flags: u32,
    pub source_name: *const c_char,
    reserved: [u32; 2],
}

#[repr(C)]
pub struct Sample {
    size: u32,
    pub flags: u32,
    pub time: u64,
    pub weight: u64,
    pub pid: i32,
    pub tid: i32,
    pub cpu: u32,
    pub core_type: u32,
    pub ip: u64,
    pub data_address: u64,
    pub result: i64,
    pub comm: *const c_char,
    pub name: *const c_char,
    pub stack: *const Stack,
    pub spe: *const Spe,
    pub branches: *const Branch,
    pub nr_branches: u32,
    event: u32,
    pub cgroup: *const c_char,
    reserved: [u32; 2],
}

#[repr(C)]
pub struct Status {
    pub event: *const c_char,
    pub samples: u64,
    pub lost: u64,
    pub lost_other: u64,
    pub throttled: u64,
    pub with_module: u32,
    pub lost_together: u32,
    kind: u32,
    pub missed_returns: u32,
    reserved: [u32; 4],
    pub missed_ns: u64,
}

#[repr(C)]
pub struct Field {
    pub kind: u32,
    pub length: u32,
    pub data: *const u8,
    pub number: u64,
    reserved: [u64; 2],
}

extern "C" {
    pub fn pmuuser_profile_open(profile: *mut *mut Profile, options: *const Options) -> c_int;
    pub fn pmuuser_profile_open_file(
        profile: *mut *mut Profile,
        path: *const c_char,
        flags: u32,
    ) -> c_int;
    pub fn pmuuser_profile_close(profile: *mut Profile);
    pub fn pmuuser_profile_enable(profile: *mut Profile) -> c_int;
    pub fn pmuuser_profile_disable(profile: *mut Profile) -> c_int;
    pub fn pmuuser_profile_wait(profile: *mut Profile, timeout_ms: c_int) -> c_int;
    pub fn pmuuser_profile_next(profile: *mut Profile, sample: *mut *const Sample) -> c_int;
    pub fn pmuuser_profile_read_status(profile: *mut Profile, status: *mut Status) -> c_int;
    pub fn pmuuser_profile_core_type_name(profile: *const Profile, n: c_uint) -> *const c_char;
    pub fn pmuuser_profile_name(profile: *mut Profile) -> c_int;
    pub fn pmuuser_profile_forget(profile: *mut Profile) -> c_int;
    pub fn pmuuser_profile_source(
        profile: *mut Profile,
        frame: *const Frame,
        file: *mut *const c_char,
    ) -> c_int;
    pub fn pmuuser_profile_field(
        profile: *mut Profile,
        name: *const c_char,
        field: *mut Field,
    ) -> c_int;
    pub fn pmuuser_profile_field_name(profile: *const Profile, n: c_uint) -> *const c_char;
}
