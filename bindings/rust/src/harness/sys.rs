// SPDX-License-Identifier: MIT
//! The harness's part of `<pmuuser/measure.h>`, and the stream that it prints to.

use std::os::raw::{c_char, c_int, c_uint, c_void};

pub const MAX_SWEEP: usize = 1024;

pub type Function = unsafe extern "C" fn(*mut c_void);
pub type Sweep =
    unsafe extern "C" fn(*mut Harness, *const c_char, *mut u64, *const u64, usize) -> c_int;

#[repr(C)]
pub struct Harness {
    opaque: [u8; 0],
}

#[repr(C)]
pub struct Options {
    pub size: u32,
    pub samples: u32,
    pub warmup: u32,
    pub core_types: u32,
    pub open_flags: u32,
    pub reserved: u32,
    pub setup: Option<Function>,
    pub metrics: *const c_char,
    pub keep_samples: u64,
    pub threads: u64,
    pub wall_time: u64,
    pub budget_ns: u64,
}

#[repr(C)]
#[derive(Debug)]
pub struct Result {
    pub name: *const c_char,
    pub event: *const c_char,
    pub core_name: *const c_char,
    pub core_type: u32,
    pub index: u32,
    pub pass: u32,
    pub samples: u32,
    pub dropped: u32,
    pub disturbed: u32,
    pub min: u64,
    pub median: u64,
    pub max: u64,
    pub spread: u64,
    pub overhead: u64,
    pub parameter: *const c_char,
    pub value: u64,
    pub unit: *const c_char,
    pub amount: u64,
    pub counts: *const u64,
    pub threaded: u32,
    pub unlisted: u32,
    pub parameter2: *const c_char,
    pub value2: u64,
    pub time_ns: f64,
    pub time_min_ns: f64,
    pub time_spread_ns: f64,
    pub per_second: f64,
}

extern "C" {
    pub fn pmuuser_harness_open(
        harness: *mut *mut Harness,
        events: *const c_char,
        options: *const Options,
    ) -> c_int;
    pub fn pmuuser_harness_start(
        harness: *mut *mut Harness,
        argc: c_int,
        argv: *const *const c_char,
        events: *const c_char,
        options: *const Options,
    ) -> c_int;
    pub fn pmuuser_harness_finish(harness: *mut Harness) -> c_int;
    pub fn pmuuser_harness_close(harness: *mut Harness);
    pub fn pmuuser_harness_sweep(
        harness: *mut Harness,
        parameter: *const c_char,
        variable: *mut u64,
        values: *const u64,
        count: usize,
    ) -> c_int;
    pub fn pmuuser_harness_sweep2(
        harness: *mut Harness,
        parameter: *const c_char,
        variable: *mut u64,
        values: *const u64,
        count: usize,
    ) -> c_int;
    pub fn pmuuser_harness_per(
        harness: *mut Harness,
        unit: *const c_char,
        amount: *const u64,
    ) -> c_int;
    pub fn pmuuser_harness_setup(harness: *mut Harness, setup: Option<Function>) -> c_int;
    pub fn pmuuser_harness_cancel(harness: *mut Harness);
    pub fn pmuuser_harness_run_against(
        harness: *mut Harness,
        name: *const c_char,
        function: Function,
        baseline: Function,
        arg: *mut c_void,
    ) -> c_int;
    pub fn pmuuser_harness_result(harness: *const Harness, n: c_uint) -> *const Result;
    pub fn pmuuser_harness_metric(
        harness: *const Harness,
        result: *const Result,
        name: *const c_char,
        value: *mut f64,
    ) -> c_int;
    pub fn pmuuser_harness_print(
        harness: *const Harness,
        file: *mut c_void,
        format: c_uint,
    ) -> c_int;

    pub fn open_memstream(text: *mut *mut c_char, length: *mut usize) -> *mut c_void;
    pub fn fclose(file: *mut c_void) -> c_int;
    pub fn free(memory: *mut c_void);
}
