// SPDX-License-Identifier: MIT
//! What the crate uses of `<pmuuser.h>`.

use std::os::raw::{c_char, c_int, c_uint, c_void};

pub const MAX_EVENTS: usize = 32;
pub const MAX_CORE_TYPES: usize = 8;
pub const MAX_METRICS: usize = 64;
pub const PATH_MODULE: c_int = 1;

pub const DISABLED: c_uint = 1 << 0;
pub const NEED_MODULE: c_uint = 1 << 1;
pub const NEED_DIRECT: c_uint = 1 << 2;
pub const SYSCALL_READS: c_uint = 1 << 3;
pub const RAW_CYCLES_ANY: c_uint = 1 << 4;
#[cfg(target_arch = "aarch64")]
pub const RAW_CYCLES_PMUV3: c_uint = 1 << 5;
#[cfg(target_arch = "aarch64")]
pub const RAW_CYCLES_APPLE: c_uint = 1 << 6;
pub const FROM_EXEC: c_uint = 1 << 8;
pub const ESTIMATE: c_uint = 1 << 9;
pub const INHERIT: c_uint = 1 << 10;
pub const GIVE_WAY: c_uint = 1 << 11;

pub const PREEMPTED: u32 = 1 << 0;
pub const MIGRATED: u32 = 1 << 1;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    pub call: unsafe extern "C" fn(*const c_void) -> u64,
    pub arg: *const c_void,
}

/// The start of `struct pmuuser`, whose layout never changes.
#[repr(C)]
pub struct Set {
    cycles: Reader,
    pub read_all: unsafe extern "C" fn(*const Set, *mut u64) -> c_int,
    reserved: u64,
    pub read: [Reader; MAX_EVENTS],
    pub raw: [Reader; MAX_EVENTS],
    pub raw_mask: [u64; MAX_EVENTS],
}

#[repr(C)]
#[derive(Debug)]
pub struct Region {
    pub counts: [u64; MAX_EVENTS],
    pub overhead: [u64; MAX_EVENTS],
    pub switches: u64,
    pub migrations: u64,
    pub cpu: u32,
    pub core_type: u32,
}

#[repr(C)]
pub struct Metrics {
    opaque: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MetricValue {
    pub all: f64,
    pub core_types: [f64; MAX_CORE_TYPES],
}

extern "C" {
    pub fn pmuuser_error() -> *const c_char;
    pub fn pmuuser_core_types() -> c_int;
    pub fn pmuuser_core_type_name(core_type: c_uint) -> *const c_char;

    pub fn pmuuser_open(set: *mut *mut Set, events: *const c_char, flags: c_uint) -> c_int;
    pub fn pmuuser_attach(
        set: *mut *mut Set,
        events: *const c_char,
        tid: c_int,
        flags: c_uint,
    ) -> c_int;
    pub fn pmuuser_attach_process(
        set: *mut *mut Set,
        events: *const c_char,
        pid: c_int,
        flags: c_uint,
    ) -> c_int;
    pub fn pmuuser_attach_cpus(
        set: *mut *mut Set,
        events: *const c_char,
        cpus: *const c_char,
        cgroup: *const c_char,
        flags: c_uint,
    ) -> c_int;
    pub fn pmuuser_close(set: *mut Set);
    pub fn pmuuser_size(set: *const Set) -> c_uint;
    pub fn pmuuser_name(set: *const Set, index: c_uint) -> *const c_char;
    pub fn pmuuser_index(set: *const Set, name: *const c_char) -> c_int;
    pub fn pmuuser_path(set: *const Set) -> c_int;
    pub fn pmuuser_is_direct(set: *const Set, index: c_uint) -> c_int;
    pub fn pmuuser_enable(set: *mut Set) -> c_int;
    pub fn pmuuser_disable(set: *mut Set) -> c_int;
    pub fn pmuuser_reset(set: *mut Set) -> c_int;
    pub fn pmuuser_read_split(set: *const Set, counts: *mut [u64; MAX_CORE_TYPES]) -> c_int;
    pub fn pmuuser_read_details(
        set: *const Set,
        counts: *mut u64,
        split: *mut [u64; MAX_CORE_TYPES],
        coverage: *mut f64,
    ) -> c_int;
    pub fn pmuuser_scale(set: *const Set, index: c_uint, unit: *mut *const c_char) -> f64;
    pub fn pmuuser_publish(set: *mut Set) -> c_int;
    pub fn pmuuser_snapshot(set: *const Set, counts: *mut u64) -> c_int;

    pub fn pmuuser_region_open_with(
        region: *mut *mut Region,
        set: *const Set,
        probe: unsafe extern "C" fn(*mut Region) -> c_int,
    ) -> c_int;
    pub fn pmuuser_region_close(region: *mut Region);
    pub fn pmuuser_begin(region: *mut Region);
    pub fn pmuuser_end(region: *mut Region) -> c_int;

    pub fn pmuuser_pin_cpu(cpu: c_uint) -> c_int;
    pub fn pmuuser_pin_core_type(core_type: c_uint) -> c_int;
    pub fn pmuuser_unpin() -> c_int;

    pub fn pmuuser_metrics_open(
        metrics: *mut *mut Metrics,
        list: *const c_char,
        events: *const c_char,
    ) -> c_int;
    pub fn pmuuser_metrics_open_for(
        metrics: *mut *mut Metrics,
        list: *const c_char,
        set: *const Set,
    ) -> c_int;
    pub fn pmuuser_metrics_close(metrics: *mut Metrics);
    pub fn pmuuser_metrics_events(metrics: *const Metrics) -> *const c_char;
    pub fn pmuuser_metrics_size(metrics: *const Metrics) -> c_uint;
    pub fn pmuuser_metrics_name(metrics: *const Metrics, index: c_uint) -> *const c_char;
    pub fn pmuuser_metrics_read(
        metrics: *const Metrics,
        set: *const Set,
        values: *mut MetricValue,
    ) -> c_int;
}
