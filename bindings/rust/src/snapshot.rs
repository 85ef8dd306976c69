// SPDX-License-Identifier: MIT
//! Handing counts to another thread without interrupting their owner.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{check, Result};
use crate::set::{by_name, no_room, Handle};
use crate::{sys, Set};

impl Set {
    /// Leave the current counts for each [`Observer`]. It costs little more than a read.
    #[inline]
    pub fn publish(&self) -> Result<()> {
        check(unsafe { sys::pmuuser_publish(self.raw) }).map(drop)
    }

    /// Make a view of this set for other threads. The set stays open until they drop it too.
    pub fn observer(&self) -> Observer {
        Observer {
            set: self.handle.clone(),
            names: self.names(),
        }
    }
}

/// Sees a [`Set`]'s counts from any thread, with no syscall and no wait for its owner.
///
/// They are those of the last [`Set::publish`] or, with the module, of the owner's last
/// context switch if that is later.
#[derive(Clone, Debug)]
pub struct Observer {
    set: Arc<Handle>,
    names: Vec<String>,
}

impl Observer {
    /// Every count, by name.
    pub fn snapshot(&self) -> Result<BTreeMap<String, u64>> {
        let mut counts = [0; sys::MAX_EVENTS];
        self.snapshot_into(&mut counts)?;
        Ok(by_name(&self.names, counts))
    }

    /// Every count, in the order of the list, into the start of `counts`.
    pub fn snapshot_into(&self, counts: &mut [u64]) -> Result<()> {
        if counts.len() < self.names.len() {
            return Err(no_room(self.names.len(), counts.len()));
        }
        // SAFETY: any thread may call this at any time. It writes one count for each name.
        check(unsafe { sys::pmuuser_snapshot(self.set.0, counts.as_mut_ptr()) }).map(drop)
    }
}
