// SPDX-License-Identifier: MIT
//! Zones: named, nested stretches of a thread's code. They follow `<pmuuser/zones.h>`.

use std::future::Future;
use std::os::raw::{c_char, c_int, c_uint, c_void};
use std::pin::Pin;
use std::ptr::{self, addr_of};
use std::sync::atomic::{compiler_fence, AtomicU64, Ordering};
use std::task::{Context, Poll};

use crate::error::{check, to_c, Result};

const FIRST_SLOT: u64 = 64;

type Probe = extern "C" fn();

#[repr(C)]
#[derive(Clone, Copy)]
struct Hook {
    call: Option<unsafe extern "C" fn(usize, *const c_void) -> *const c_void>,
    thread: usize,
}

#[repr(C)]
struct Hooks {
    begin: Hook,
    leave: Hook,
    end: [usize; 2],
    begin_text: Option<unsafe extern "C" fn(*const c_char, usize, Probe) -> *const c_void>,
}

extern "C" {
    static mut pmuuser_zone_hooks: Hooks;
    fn pmuuser_zones_start(events: *const c_char, metrics: *const c_char, flags: c_uint) -> c_int;
}

/// Turn zones on, unless they are, and print their tree at exit. Either list may be empty.
pub fn start_zones(events: &str, metrics: &str) -> Result<()> {
    // SAFETY: the texts outlive the call.
    check(unsafe { pmuuser_zones_start(to_c(events)?.as_ptr(), to_c(metrics)?.as_ptr(), 0) })
        .map(drop)
}

/// Declare a guard, which keeps the thread in a zone until the end of the block.
///
/// ```no_run
/// pmuuser::zone!("parse");
/// pmuuser::zone!(format!("stage {}", 2)); // a literal costs less
/// ```
///
/// Other tasks would count in a zone that stayed open across an `await`. So in the body of an
/// `async` function or block, this fails to build: a type called `ZoneInAsyncCodeNeedsInZone` is
/// "too big". Use [`in_zone`] there, or move the guard into a plain function or closure.
#[macro_export]
macro_rules! zone {
    ($name:literal) => {
        let _zone = {
            // SAFETY: the text ends with a NUL.
            static SITE: $crate::Site = unsafe { $crate::Site::new(concat!($name, "\0").as_ptr()) };
            SITE.enter()
        };
        $crate::refuse_await!();
    };
    ($name:expr) => {
        let _zone = $crate::ZoneGuard::enter(::std::convert::AsRef::<str>::as_ref(&$name));
        $crate::refuse_await!();
    };
}

/// Declare an unused temporary that lasts to the end of the block, and is too big to exist.
///
/// Even a debug build drops it from a plain function. But a future has a place for all that is
/// borrowed across an `await`, and the compiler then names the type, which holds the line.
/// No test of addresses at run time could do as well: `poll()` may be inlined into the very frame
/// that holds the future.
#[doc(hidden)]
#[macro_export]
macro_rules! refuse_await {
    () => {
        let _ = &mut {
            #[allow(dead_code)]
            struct ZoneInAsyncCodeNeedsInZone<const LINE: u32>(u8);
            ::std::option::Option::None::<[ZoneInAsyncCodeNeedsInZone<{ line!() }>; usize::MAX]>
        };
    };
}

/// One use of [`zone!`].
#[doc(hidden)]
#[repr(C)]
#[derive(Debug)]
pub struct Site {
    key: AtomicU64,
    slot: AtomicU64,
    name: *const u8,
    probe: Probe,
}

// SAFETY: the name is never written.
unsafe impl Sync for Site {}

impl Site {
    /// # Safety
    /// `name` must be null, or a C string that lasts for ever.
    pub const unsafe fn new(name: *const u8) -> Self {
        Self {
            key: AtomicU64::new(0),
            slot: AtomicU64::new(FIRST_SLOT),
            name,
            probe: site_probe,
        }
    }

    #[inline(always)]
    pub fn enter(&'static self) -> ZoneGuard {
        compiler_fence(Ordering::SeqCst);
        // SAFETY: the library sets a hook once, after all that it needs.
        unsafe {
            let hook = addr_of!(pmuuser_zone_hooks.begin).read_volatile();
            ZoneGuard(match hook.call {
                Some(call) => call(hook.thread, (self as *const Self).cast()),
                None => ptr::null(),
            })
        }
    }
}

extern "C" fn site_probe() {
    // SAFETY: a probe's zones have no names.
    static OUTER: Site = unsafe { Site::new(ptr::null()) };
    static INNER: Site = unsafe { Site::new(ptr::null()) };
    let outer = OUTER.enter();
    drop(INNER.enter());
    drop(outer);
}

extern "C" fn text_probe() {
    let outer = ZoneGuard::enter_text(ptr::null(), 0);
    drop(ZoneGuard::enter_text(ptr::null(), 0));
    drop(outer);
}

/// What [`zone!`] declares. It is hidden, since one that could be moved could cross an `await`.
#[doc(hidden)]
#[derive(Debug)]
#[must_use = "the zone ends when this is dropped"]
pub struct ZoneGuard(*const c_void);

impl ZoneGuard {
    #[inline(always)]
    pub fn enter(name: &str) -> Self {
        Self::enter_text(name.as_ptr().cast(), name.len())
    }

    #[inline(always)]
    fn enter_text(name: *const c_char, length: usize) -> Self {
        compiler_fence(Ordering::SeqCst);
        // SAFETY: the library reads at most `length` bytes, and keeps a copy.
        unsafe {
            Self(
                match addr_of!(pmuuser_zone_hooks.begin_text).read_volatile() {
                    Some(call) => call(name, length, text_probe),
                    None => ptr::null(),
                },
            )
        }
    }
}

impl Drop for ZoneGuard {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: this hook was set before the one that gave the token.
            unsafe {
                let hook = addr_of!(pmuuser_zone_hooks.leave).read();
                hook.call.unwrap_unchecked()(hook.thread, self.0);
            }
        }
        compiler_fence(Ordering::SeqCst);
    }
}

/// Make each poll of `future` a call of a zone, on whichever thread it is.
pub fn in_zone<N: AsRef<str>, F: Future>(name: N, future: F) -> InZone<N, F> {
    InZone { name, future }
}

/// What [`in_zone`] returns.
#[derive(Debug)]
#[must_use = "futures do nothing unless they are polled"]
pub struct InZone<N, F> {
    name: N,
    future: F,
}

impl<N: AsRef<str>, F: Future> Future for InZone<N, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _zone = ZoneGuard::enter(self.name.as_ref());
        // SAFETY: the future is never moved out of its place.
        unsafe { self.map_unchecked_mut(|this| &mut this.future) }.poll(context)
    }
}
