// SPDX-License-Identifier: MIT
//! Describing a run, and calling its closures from C.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::os::raw::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use super::{sys, Harness};
use crate::black_box;
use crate::error::{check, optional_to_c, or_null, to_c, Result};

mod sealed {
    pub trait Values: Copy {
        fn from_pair(first: u64, second: u64) -> Self;
    }

    impl Values for () {
        #[inline(always)]
        fn from_pair(_: u64, _: u64) {}
    }

    impl Values for u64 {
        #[inline(always)]
        fn from_pair(first: u64, _: u64) -> Self {
            first
        }
    }

    impl Values for (u64, u64) {
        #[inline(always)]
        fn from_pair(first: u64, second: u64) -> Self {
            (first, second)
        }
    }
}

/// What a case's closures are given: `()`, the `u64` of one sweep, or the pair of two.
pub trait Values: sealed::Values {}

impl<V: sealed::Values> Values for V {}

type Closure<'a> = &'a mut dyn FnMut(u64, u64);
type Amount<'a> = Box<dyn FnMut(u64, u64) -> u64 + 'a>;

/// Keep the optimizer from dropping work whose result is not used.
fn erased<V: Values, T>(mut function: impl FnMut(V) -> T) -> impl FnMut(u64, u64) {
    move |first, second| drop(black_box(function(V::from_pair(first, second))))
}

/// How to measure one function. Give it any sweeps first, and end with [`run`](Self::run).
#[must_use = "a case does nothing until it is run"]
pub struct Case<'a, V: Values = ()> {
    plan: Plan<'a>,
    values: std::marker::PhantomData<V>,
}

struct Plan<'a> {
    harness: &'a mut Harness,
    name: String,
    sweeps: Vec<(String, Vec<u64>)>,
    per: Option<(String, Amount<'a>)>,
}

impl<'a> Case<'a> {
    pub(super) fn new(harness: &'a mut Harness, name: &str) -> Self {
        Self::of(Plan {
            harness,
            name: name.to_owned(),
            sweeps: Vec::new(),
            per: None,
        })
    }

    /// Measure the function at each of some values.
    pub fn sweep(self, name: &str, values: impl IntoIterator<Item = u64>) -> Case<'a, u64> {
        self.with_sweep(name, values)
    }
}

impl<'a> Case<'a, u64> {
    /// Sweep a second parameter, at each value of the first.
    pub fn sweep(self, name: &str, values: impl IntoIterator<Item = u64>) -> Case<'a, (u64, u64)> {
        self.with_sweep(name, values)
    }
}

impl<'a, V: Values> Case<'a, V> {
    fn of(plan: Plan<'a>) -> Self {
        let values = std::marker::PhantomData;
        Self { plan, values }
    }

    fn with_sweep<W: Values>(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = u64>,
    ) -> Case<'a, W> {
        // One too many is enough for the library to refuse a range that has no end.
        let values = values.into_iter().take(sys::MAX_SWEEP + 1).collect();
        self.plan.sweeps.push((name.to_owned(), values));
        Case::of(self.plan)
    }

    /// Give the counts for each unit too, such as `"byte"`. `amount` says how many a call has.
    /// It is asked after the function's first call at each value.
    pub fn per(mut self, unit: &str, mut amount: impl FnMut(V) -> u64 + 'a) -> Self {
        let amount = move |first, second| amount(V::from_pair(first, second));
        self.plan.per = Some((unit.to_owned(), Box::new(amount)));
        self
    }

    /// Make a fresh input before each call. Neither that nor dropping it is counted.
    pub fn setup<I, S: FnMut(V) -> I>(self, setup: S) -> Prepared<'a, V, S> {
        Prepared { case: self, setup }
    }

    /// Measure the function, with the drop of what it returns, and add its results.
    ///
    /// The thread is moved to each core type in turn, and then gets its CPUs back.
    /// If a closure panics, the run adds no result, and the panic goes on from here.
    pub fn run<T>(self, function: impl FnMut(V) -> T) -> Result<()> {
        self.run_against(function, |_| ())
    }

    /// The same, less what `baseline` costs: the same loop without the work, say.
    pub fn run_against<T, U>(
        self,
        function: impl FnMut(V) -> T,
        baseline: impl FnMut(V) -> U,
    ) -> Result<()> {
        self.plan
            .run(&mut erased(function), &mut erased(baseline), None)
    }
}

/// A [`Case`] whose function takes what its setup made.
#[must_use = "a case does nothing until it is run"]
pub struct Prepared<'a, V: Values, S> {
    case: Case<'a, V>,
    setup: S,
}

fn with_input<'a, I, T>(
    input: &'a RefCell<Option<I>>,
    mut function: impl FnMut(&mut I) -> T + 'a,
) -> impl FnMut(u64, u64) + 'a {
    move |_, _| {
        let mut input = input.borrow_mut();
        let input = black_box(input.as_mut().expect("the setup comes first"));
        drop(black_box(function(input)));
    }
}

impl<V: Values, I, S: FnMut(V) -> I> Prepared<'_, V, S> {
    /// As [`Case::run`].
    pub fn run<T>(self, function: impl FnMut(&mut I) -> T) -> Result<()> {
        self.run_against(function, |_| ())
    }

    /// As [`Case::run_against`].
    pub fn run_against<T, U>(
        mut self,
        function: impl FnMut(&mut I) -> T,
        baseline: impl FnMut(&mut I) -> U,
    ) -> Result<()> {
        let input = RefCell::new(None);
        let mut setup = erased(|values| {
            drop(input.take());
            input.replace(Some((self.setup)(values)))
        });
        let mut function = with_input(&input, function);
        let mut baseline = with_input(&input, baseline);
        self.case
            .plan
            .run(&mut function, &mut baseline, Some(&mut setup))
    }
}

const FUNCTION: usize = 0;
const BASELINE: usize = 1;
const SETUP: usize = 2;

/// The variables that the library writes and reads during a run.
#[derive(Default)]
struct Variables {
    values: [Cell<u64>; 2],
    amount: Cell<u64>,
}

/// A run in progress.
struct Job<'a> {
    harness: *mut sys::Harness,
    variables: &'a Variables,
    closures: [Closure<'a>; 3],
    amount: &'a mut dyn FnMut(u64, u64) -> u64,
    /// The values that the amount is for.
    asked_at: Option<(u64, u64)>,
    panic: Option<Box<dyn Any + Send>>,
}

impl Job<'_> {
    /// The function and its baseline must be reached by the very same instructions.
    #[inline(never)]
    fn call(&mut self, which: usize) {
        let values = &self.variables.values;
        let (first, second) = (values[0].get(), values[1].get());
        // The panic is resumed, so nobody sees what it left half done.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            (self.closures[which])(first, second);
            if self.asked_at != Some((first, second)) {
                self.ask_amount(which, first, second);
            }
        }));
        if let Err(panic) = outcome {
            self.panic.get_or_insert(panic);
            unsafe { sys::pmuuser_harness_cancel(self.harness) }
        }
    }

    /// The library does not count the first call at each value.
    #[cold]
    #[inline(never)]
    fn ask_amount(&mut self, which: usize, first: u64, second: u64) {
        if which == FUNCTION {
            self.variables.amount.set((self.amount)(first, second));
            self.asked_at = Some((first, second));
        }
    }
}

unsafe extern "C" fn call<const WHICH: usize>(job: *mut c_void) {
    (*job.cast::<Job>()).call(WHICH);
}

/// Leaves the harness with no pointer into a run that is over.
struct Settings(*mut sys::Harness);

impl Drop for Settings {
    fn drop(&mut self) {
        unsafe {
            sys::pmuuser_harness_sweep(self.0, ptr::null(), ptr::null_mut(), ptr::null(), 0);
            sys::pmuuser_harness_per(self.0, ptr::null(), ptr::null());
            sys::pmuuser_harness_setup(self.0, None);
        }
    }
}

impl Plan<'_> {
    fn apply(&self, variables: &Variables, with_setup: bool) -> Result<Settings> {
        let settings = Settings(self.harness.0);
        let calls: [sys::Sweep; 2] = [sys::pmuuser_harness_sweep, sys::pmuuser_harness_sweep2];
        for (n, (name, values)) in self.sweeps.iter().enumerate() {
            let (name, variable) = (to_c(name)?, variables.values[n].as_ptr());
            let (values, count) = (values.as_ptr(), values.len());
            check(unsafe { calls[n](settings.0, name.as_ptr(), variable, values, count) })?;
        }
        let unit = optional_to_c(self.per.as_ref().map(|(unit, _)| unit.as_str()))?;
        let amount = variables.amount.as_ptr();
        check(unsafe { sys::pmuuser_harness_per(settings.0, or_null(&unit), amount) })?;
        let setup = with_setup.then_some(call::<SETUP> as sys::Function);
        check(unsafe { sys::pmuuser_harness_setup(settings.0, setup) })?;
        Ok(settings)
    }

    fn run(mut self, function: Closure, baseline: Closure, setup: Option<Closure>) -> Result<()> {
        let (name, variables) = (to_c(&self.name)?, Variables::default());
        let settings = self.apply(&variables, setup.is_some())?;
        let (mut no_setup, mut no_amount) = (|_, _| (), |_, _| 0);
        let setup: Closure = match setup {
            Some(setup) => setup,
            None => &mut no_setup,
        };
        let mut job = Job {
            harness: settings.0,
            variables: &variables,
            closures: [function, baseline, setup],
            amount: match &mut self.per {
                Some((_, amount)) => amount.as_mut(),
                None => &mut no_amount,
            },
            asked_at: None,
            panic: None,
        };

        // SAFETY: the job is used only during this call, on this thread, and no panic leaves it.
        let outcome = check(unsafe {
            let (function, baseline) = (call::<FUNCTION>, call::<BASELINE>);
            let job = ptr::addr_of_mut!(job).cast();
            sys::pmuuser_harness_run_against(settings.0, name.as_ptr(), function, baseline, job)
        });
        match job.panic {
            Some(panic) => panic::resume_unwind(panic),
            None => outcome.map(drop),
        }
    }
}
