// SPDX-License-Identifier: MIT

package harness

// #include "calls.h"
import "C"

import (
	"sync"

	"pmuuser/internal/status"
)

// A job is a run in progress.
type job struct {
	*Case
	harness   *C.struct_pmuuser_harness
	functions [3]func()
	asked     bool          // the amount is known
	askedAt   [2]C.uint64_t // for these values
	failure   error
}

func newJob(harness *C.struct_pmuuser_harness, c *Case) *job {
	j := &job{Case: c, harness: harness}
	j.functions = [...]func(){C.FUNCTION: c.Func, C.BASELINE: c.Baseline, C.SETUP: c.Setup}
	if c.Baseline == nil {
		j.functions[C.BASELINE] = func() {}
	}
	return j
}

// A cgo.Handle would do, but the cost of looking one up can change between two calls.
var running struct {
	sync.RWMutex
	jobs []*job
}

func (j *job) enter() C.size_t {
	running.Lock()
	defer running.Unlock()
	for i, other := range running.jobs {
		if other == nil {
			running.jobs[i] = j
			return C.size_t(i)
		}
	}
	running.jobs = append(running.jobs, j)
	return C.size_t(len(running.jobs) - 1)
}

func leave(number C.size_t) {
	running.Lock()
	defer running.Unlock()
	running.jobs[number] = nil
}

// The function and its baseline are reached by the very same instructions.
//
//export pmuuserHarnessCall
func pmuuserHarnessCall(shared *C.struct_shared, which C.int) {
	running.RLock()
	j := running.jobs[shared.job]
	running.RUnlock()

	// A panic or a Goexit drops C's frames without a word, so they clean up while they are there.
	returned := false
	defer func() {
		if !returned {
			C.pmuuser_harness_abandon(j.harness)
		}
	}()
	for i := range j.Sweep {
		*j.Sweep[i].Variable = int(shared.values[i])
	}
	j.functions[which]()
	if !j.asked || j.askedAt != shared.values {
		j.askAmount(shared, which)
	}
	returned = true
}

// The library does not count the first call at each value.
func (j *job) askAmount(shared *C.struct_shared, which C.int) {
	if which != C.FUNCTION {
		return
	}
	j.asked, j.askedAt = true, shared.values
	if j.Amount == nil {
		return
	}
	amount := j.Amount()
	if amount < 0 {
		j.failure = status.Invalid("the amount of %q cannot be %d", j.Name, amount)
		C.pmuuser_harness_cancel(j.harness)
	}
	shared.amount = C.uint64_t(amount)
}
