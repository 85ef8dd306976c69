// SPDX-License-Identifier: GPL-2.0-only
//! The scene that ../zones.sh describes, in Rust.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use pmuuser::{in_zone, zone, Set};

#[inline(never)]
fn nest() {
    zone!("outer");
    {
        zone!("empty");
    }
    let name = "built 1";
    zone!(name);
}

/// Is pending this many times.
struct Pauses(u32);

impl Future for Pauses {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        match self.0.checked_sub(1) {
            Some(left) => self.0 = left,
            None => return Poll::Ready(()),
        }
        Poll::Pending
    }
}

impl Wake for Pauses {
    fn wake(self: Arc<Self>) {}
}

/// A task may call a function that has a guard, even one that is inlined.
#[inline(always)]
fn spin() {
    zone!(String::from("heavy"));
    (0..1_000_000).for_each(|_| unsafe { std::arch::asm!("nop") })
}

fn take_turns() {
    let waker = Waker::from(Arc::new(Pauses(0)));
    let mut context = Context::from_waker(&waker);
    let mut light = Box::pin(in_zone("light", Pauses(2)));
    let mut heavy = Box::pin(async {
        spin();
        Pauses(0).await
    });

    assert!(light.as_mut().poll(&mut context).is_pending());
    assert!(heavy.as_mut().poll(&mut context).is_ready());
    while light.as_mut().poll(&mut context).is_pending() {}
}

fn bench() -> pmuuser::Result<()> {
    let set = Set::open("instructions")?;
    let instructions = set.counter("instructions")?;
    let mut count = 0;

    for _ in 0..3 {
        count = instructions.read()?;
        for _ in 0..1000 {
            zone!("bench");
        }
        count = instructions.read()? - count;
    }
    // Less the loop's own two.
    println!("zone: {}", count / 1000 - 2);
    Ok(())
}

fn main() -> pmuuser::Result<()> {
    if std::env::args().len() > 1 {
        return bench();
    }
    (0..100).for_each(|_| nest());
    let thrown = std::panic::catch_unwind(|| {
        zone!("thrown");
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(thrown.is_err());
    take_turns();
    Ok(())
}
