// SPDX-License-Identifier: MIT

package harness

/*
#include <stdlib.h>
#include "calls.h"

static void call_function(void *shared)
{
	pmuuserHarnessCall(shared, FUNCTION);
}

static void call_baseline(void *shared)
{
	pmuuserHarnessCall(shared, BASELINE);
}

static void call_setup(void *shared)
{
	pmuuserHarnessCall(shared, SETUP);
}

static int run(struct pmuuser_harness *harness, const char *name, const char *unit,
	       _Bool with_setup, struct shared *shared)
{
	return pmuuser_harness_per(harness, unit, &shared->amount) ?:
		pmuuser_harness_setup(harness, with_setup ? call_setup : NULL) ?:
		pmuuser_harness_run_against(harness, name, call_function, call_baseline, shared);
}

static void forget_run(struct pmuuser_harness *harness, struct shared *shared)
{
	pmuuser_harness_sweep(harness, NULL, NULL, NULL, 0);
	pmuuser_harness_per(harness, NULL, NULL);
	pmuuser_harness_setup(harness, NULL);
	free(shared);
}
*/
import "C"

import (
	"pmuuser/internal/ctext"
	"pmuuser/internal/status"
)

// A Parameter is a variable that a sweep sets to each of some values, for a Case's functions to read.
type Parameter struct {
	Name     string
	Variable *int
	Values   []int
}

// A Case is a function to measure. It needs only Name and Func.
type Case struct {
	Name     string
	Func     func()
	Setup    func()      // called before each call of Func and Baseline, and not counted
	Baseline func()      // what to take off in the place of an empty function
	Sweep    []Parameter // one or two
	Unit     string      // such as "byte", to give the counts for each of those too
	Amount   func() int  // how many a call has; asked after the first call at each value
}

func (c *Case) check() error {
	switch {
	case c.Func == nil:
		return status.Invalid("%q has no function", c.Name)
	case len(c.Sweep) > 2:
		return status.Invalid("%q has %d parameters, and a sweep can have two", c.Name, len(c.Sweep))
	case (c.Unit == "") != (c.Amount == nil):
		return status.Invalid("%q needs both a Unit and an Amount, or neither", c.Name)
	}
	for _, parameter := range c.Sweep {
		if parameter.Name == "" || parameter.Variable == nil || len(parameter.Values) == 0 {
			return status.Invalid("each parameter of %q needs a name, a variable and some values", c.Name)
		}
		for _, value := range parameter.Values {
			if value < 0 {
				return status.Invalid("%s cannot be %d, since a sweep has no negative values", parameter.Name, value)
			}
		}
	}
	return nil
}

// Run measures a function, as RunCase does.
func (h *Harness) Run(name string, f func()) error {
	return h.RunCase(Case{Name: name, Func: f})
}

// RunCase measures a function, and adds its results. The calls are made by the calling
// goroutine, whose thread is moved to each core type in turn and then gets its CPUs back.
// A panic or runtime.Goexit passes through, and the run then adds no result.
func (h *Harness) RunCase(c Case) error {
	return h.use(func() error {
		err := h.run(&c)
		if h.failure == nil {
			h.failure = err
		}
		return err
	})
}

func (h *Harness) run(c *Case) error {
	if err := c.check(); err != nil {
		return err
	}
	var texts ctext.Texts
	defer texts.Free()
	name, unit := (*C.char)(texts.Copy(c.Name)), (*C.char)(texts.OrNil(c.Unit))
	if texts.Err != nil {
		return texts.Err
	}

	job := newJob(h.raw, c)
	shared := (*C.struct_shared)(C.malloc(C.sizeof_struct_shared))
	*shared = C.struct_shared{job: job.enter()}
	defer C.forget_run(h.raw, shared)
	defer leave(shared.job)

	for i, parameter := range c.Sweep {
		if err := h.sweep(parameter, &shared.values[i], i > 0); err != nil {
			return err
		}
	}
	if err := call(func() C.int { return C.run(h.raw, name, unit, c.Setup != nil, shared) }); job.failure == nil {
		return err
	}
	return job.failure
}

func (h *Harness) sweep(parameter Parameter, variable *C.uint64_t, second bool) error {
	var texts ctext.Texts
	defer texts.Free()
	name := (*C.char)(texts.Copy(parameter.Name))
	if texts.Err != nil {
		return texts.Err
	}
	values := make([]C.uint64_t, len(parameter.Values))
	for i, value := range parameter.Values {
		values[i] = C.uint64_t(value)
	}
	return call(func() C.int {
		if second {
			return C.pmuuser_harness_sweep2(h.raw, name, variable, &values[0], C.size_t(len(values)))
		}
		return C.pmuuser_harness_sweep(h.raw, name, variable, &values[0], C.size_t(len(values)))
	})
}
