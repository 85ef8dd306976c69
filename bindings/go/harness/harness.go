// SPDX-License-Identifier: MIT

// Package harness makes many calls of a function on each core type, and takes off what an
// empty function costs. Its JSON is what "pmuuser compare" gates.
package harness

/*
#cgo pkg-config: libpmuuser
#include <stdlib.h>
#include <pmuuser.h>

static int print_to_memory(const struct pmuuser_harness *harness, unsigned int format, char **text,
			   _Bool *no_memory)
{
	size_t length;
	FILE *file = open_memstream(text, &length);
	int ret = file ? pmuuser_harness_print(harness, file, format) : 0;

	*no_memory = !file || fclose(file);
	return ret;
}
*/
import "C"

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"pmuuser"
	"pmuuser/internal/ctext"
	"pmuuser/internal/status"
)

// ErrClosed comes of any use after Close. It wraps os.ErrClosed.
var ErrClosed = fmt.Errorf("the harness is closed: %w", os.ErrClosed)

// Threads says whose work to count.
type Threads int

const (
	// Auto counts the calling goroutine and, if the function waits for others, their threads too.
	Auto Threads = iota
	// Caller counts the calling goroutine alone.
	Caller
	// All counts every thread of the process, the runtime's among them.
	All
)

// The runtime's monitor wakes at any call from C, so PMUUSER_THREADS_AUTO would always count it.
var threadsInC = map[Threads]C.uint64_t{
	Auto:   C.PMUUSER_THREADS_WAITED,
	Caller: C.PMUUSER_THREADS_CALLER,
	All:    C.PMUUSER_THREADS_ALL,
}

// A Format is a way to print the results.
type Format uint32

const (
	// Table has a row for each event, with its spread.
	Table Format = C.PMUUSER_FORMAT_TABLE
	// JSON has everything.
	JSON Format = C.PMUUSER_FORMAT_JSON
	// Summary has a row for each case, with ratios to the first function.
	Summary Format = C.PMUUSER_FORMAT_SUMMARY
	// CSV has the rows of Table.
	CSV Format = C.PMUUSER_FORMAT_CSV
	// Samples is CSV with a row for each count. It needs KeepSamples.
	Samples Format = C.PMUUSER_FORMAT_SAMPLES
	// CoreTypes is for a single case, and has a row for each core type.
	CoreTypes Format = C.PMUUSER_FORMAT_CORE_TYPES
)

// Options says how to measure. Each field's zero is its default.
type Options struct {
	Events      string       // they need not fit the counters all at once
	Metrics     string       // such as "ipc,topdown"; their events are counted too
	Samples     int          // undisturbed calls to keep; 101 by default
	Warmup      int          // calls to make before those; 10 by default
	CoreTypes   []int        // indexes of pmuuser.CoreTypes; by default all that the affinity allows
	Flags       pmuuser.Flag // NeedModule, NeedDirect or SyscallReads
	KeepSamples bool         // keep each call's counts, and not just their summary
	Threads     Threads
	WallTime    bool          // time the function too, in further calls
	Budget      time.Duration // for one case on one core type; after that, fewer samples will do
}

func (o Options) toC(texts *ctext.Texts) (*C.struct_pmuuser_harness_options, error) {
	threads, known := threadsInC[o.Threads]
	if !known {
		return nil, status.Invalid("Threads cannot be %d", o.Threads)
	}
	if o.Budget < 0 {
		return nil, status.Invalid("a budget cannot be %v", o.Budget)
	}
	if err := status.CheckNumber("a number of calls", o.Samples, o.Warmup); err != nil {
		return nil, err
	}
	options := &C.struct_pmuuser_harness_options{
		size:       C.sizeof_struct_pmuuser_harness_options,
		samples:    C.uint32_t(o.Samples),
		warmup:     C.uint32_t(o.Warmup),
		open_flags: C.uint32_t(o.Flags),
		metrics:    (*C.char)(texts.OrNil(o.Metrics)),
		threads:    threads,
		budget_ns:  C.uint64_t(o.Budget),
	}
	for _, coreType := range o.CoreTypes {
		if coreType < 0 || coreType >= C.PMUUSER_MAX_CORE_TYPES {
			return nil, status.Invalid("there is no core type %d", coreType)
		}
		options.core_types |= 1 << coreType
	}
	if o.KeepSamples {
		options.keep_samples = 1
	}
	if o.WallTime {
		options.wall_time = 1
	}
	return options, texts.Err
}

// A Harness measures functions, and keeps their results. It does one thing at a time,
// and refuses a call that overlaps another, or that comes from inside a measured function.
type Harness struct {
	raw     *C.struct_pmuuser_harness
	busy    atomic.Bool
	failure error // of the first run that had one
}

func call(f func() C.int) error {
	_, err := status.Call(func() int { return int(f()) }, func() string { return C.GoString(C.pmuuser_error()) })
	return err
}

func (h *Harness) use(f func() error) error {
	if h.busy.Swap(true) {
		return &pmuuser.Error{Errno: syscall.EBUSY, Message: "the harness is in the middle of another call"}
	}
	defer h.busy.Store(false)
	if h.raw == nil {
		return ErrClosed
	}
	return f()
}

// Open makes a harness. The options must have some events or some metrics.
func Open(o Options) (*Harness, error) {
	var texts ctext.Texts
	defer texts.Free()
	events := (*C.char)(texts.OrNil(o.Events))
	options, err := o.toC(&texts)
	if err != nil {
		return nil, err
	}
	var raw *C.struct_pmuuser_harness
	if err := call(func() C.int { return C.pmuuser_harness_open(&raw, events, options) }); err != nil {
		return nil, err
	}
	return &Harness{raw: raw}, nil
}

// Close frees the harness.
func (h *Harness) Close() error {
	return h.use(func() error {
		C.pmuuser_harness_close(h.raw)
		h.raw = nil
		return nil
	})
}

// Print writes every result so far.
func (h *Harness) Print(w io.Writer, format Format) error {
	return h.use(func() error {
		var text *C.char
		var noMemory C._Bool
		err := call(func() C.int { return C.print_to_memory(h.raw, C.uint(format), &text, &noMemory) })
		defer C.free(unsafe.Pointer(text))
		switch {
		case bool(noMemory):
			return &pmuuser.Error{Errno: syscall.ENOMEM, Message: "out of memory"}
		case err == nil:
			_, err = io.WriteString(w, C.GoString(text))
		}
		return err
	})
}

// Main is all of a benchmark's main, and does not return. Its command line has filters,
// events and --json: try --help. It reports the first run that fails, so benchmarks need not.
func Main(benchmarks func(*Harness)) {
	Options{}.Main(benchmarks)
}

// Main is the same with these options, unless the command line differs.
func (o Options) Main(benchmarks func(*Harness)) {
	code, err := o.startAndFinish(benchmarks)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		code = 1
	}
	os.Exit(int(code))
}

func (o Options) startAndFinish(benchmarks func(*Harness)) (C.int, error) {
	var texts ctext.Texts
	defer texts.Free()
	argv := make([]*C.char, len(os.Args)+1)
	for i, argument := range os.Args {
		argv[i] = (*C.char)(texts.Copy(argument))
	}
	events := (*C.char)(texts.OrNil(o.Events))
	options, err := o.toC(&texts)
	if err != nil {
		return 0, err
	}

	var raw *C.struct_pmuuser_harness
	code := C.pmuuser_harness_start(&raw, C.int(len(os.Args)), &argv[0], events, options)
	if raw == nil {
		return code, nil
	}
	h := &Harness{raw: raw}
	defer h.Close()
	benchmarks(h)
	err = h.use(func() error {
		if h.failure == nil {
			code = C.pmuuser_harness_finish(raw)
		}
		return h.failure
	})
	return code, err
}
