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
