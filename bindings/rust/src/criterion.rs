// SPDX-License-Identifier: MIT
//! Criterion benchmarks in an event, such as instructions, rather than in time.
//!
//! The feature `criterion` is for Criterion 0.3, and `criterion05` for 0.5. With both, it is 0.5.

use std::env;
use std::path::{Path, PathBuf};

#[cfg(not(feature = "criterion05"))]
use criterion as chosen;
#[cfg(feature = "criterion05")]
use criterion05 as chosen;

use chosen::measurement::{Measurement, ValueFormatter};
use chosen::{Criterion, Throughput};

use crate::error::invalid;
use crate::{Result, Set};

/// A Criterion that measures one event and obeys its command line.
///
/// It keeps its baselines in [`Event::directory`]. Its plots are off,
/// since Criterion panics when it draws identical samples.
pub fn counting(event: &str) -> Result<Criterion<Event>> {
    let event = Event::new(event)?;
    let criterion = Criterion::default()
        .output_directory(&event.directory())
        .with_measurement(event);
    Ok(criterion.configure_from_args().without_plots())
}

/// Cargo leaves this file at the top of the directory that it builds in.
fn target_directory() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let is_top = |path: &&Path| path.join(".rustc_info.json").exists();
    program.ancestors().find(is_top).map(PathBuf::from)
}

/// Where Criterion keeps its results by default.
fn home() -> PathBuf {
    if let Some(home) = env::var_os("CRITERION_HOME") {
        return home.into();
    }
    env::var_os("CARGO_TARGET_DIR")
        .map(PathBuf::from)
        .or_else(target_directory)
        .unwrap_or_else(|| "target".into())
        .join("criterion")
}

/// The measurement: one event, of the thread that makes it.
#[derive(Debug)]
pub struct Event {
    set: Set,
    unit: &'static str,
    per_byte: &'static str,
    per_element: &'static str,
}

impl Event {
    /// Start counting `event`.
    pub fn new(event: &str) -> Result<Self> {
        // Criterion wants its units to last for ever.
        let unit = |text: String| &*Box::leak(text.into_boxed_str());
        let set = Set::open(event)?;

        match &set.names()[..] {
            [name] => Ok(Self {
                unit: unit(name.clone()),
                per_byte: unit(format!("{name}/byte")),
                per_element: unit(format!("{name}/element")),
                set,
            }),
            _ => Err(invalid(format!(
                "Criterion measures one event at a time, not '{event}'"
            ))),
        }
    }

    /// A place for this event's baselines, apart from those of time and of other events.
    pub fn directory(&self) -> PathBuf {
        let spell = |byte: u8| match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'_' => char::from(byte).to_string(),
            _ => format!("%{byte:02x}"),
        };
        let name: String = self.unit.bytes().map(spell).collect();
        home().join(format!("pmuuser-{name}"))
    }

    #[inline]
    fn read(&self) -> u64 {
        self.set
            .counter_at(0)
            .read()
            .unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Measurement for Event {
    type Intermediate = u64;
    type Value = u64;

    fn start(&self) -> u64 {
        self.read()
    }

    fn end(&self, start: u64) -> u64 {
        self.read() - start
    }

    fn add(&self, a: &u64, b: &u64) -> u64 {
        a + b
    }

    fn zero(&self) -> u64 {
        0
    }

    fn to_f64(&self, count: &u64) -> f64 {
        *count as f64
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        self
    }
}

impl ValueFormatter for Event {
    fn scale_values(&self, _typical: f64, _values: &mut [f64]) -> &'static str {
        self.unit
    }

    fn scale_throughputs(
        &self,
        _typical: f64,
        each: &Throughput,
        values: &mut [f64],
    ) -> &'static str {
        // Later releases have more kinds, which stay as they are.
        #[allow(unreachable_patterns)]
        let (amount, unit) = match *each {
            Throughput::Bytes(bytes) => (bytes, self.per_byte),
            #[cfg(feature = "criterion05")]
            Throughput::BytesDecimal(bytes) => (bytes, self.per_byte),
            Throughput::Elements(elements) => (elements, self.per_element),
            _ => (1, self.unit),
        };
        values.iter_mut().for_each(|value| *value /= amount as f64);
        unit
    }

    fn scale_for_machines(&self, _values: &mut [f64]) -> &'static str {
        self.unit
    }
}
