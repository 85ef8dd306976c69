// SPDX-License-Identifier: MIT

// Package pmuuser gives a goroutine performance counters of its own, over libpmuuser.
package pmuuser

/*
#cgo pkg-config: libpmuuser
#include <stdlib.h>
#include <pmuuser.h>
*/
import "C"

import (
	"sync"
	"unsafe"

	"pmuuser/internal/status"
)

// An Error reads as the library's sentence, and wraps a syscall.Errno.
type Error = status.Error

func call(f func() C.int) (int, error) {
	return status.Call(func() int { return int(f()) }, func() string { return C.GoString(C.pmuuser_error()) })
}

func callWith(text string, f func(*C.char) C.int) (int, error) {
	if err := status.CheckText(text); err != nil {
		return 0, err
	}
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	return call(func() C.int { return f(copied) })
}

// CoreTypes names the machine's core types, in the order of their first CPUs.
func CoreTypes() ([]string, error) {
	count, err := call(func() C.int { return C.pmuuser_core_types() })
	names := make([]string, count)
	for i := range names {
		names[i] = C.GoString(C.pmuuser_core_type_name(C.uint(i)))
	}
	return names, err
}

var known struct {
	once      sync.Once
	coreTypes []string
}

// byCoreType is for use once a set is open, when the core types are known.
func byCoreType[T any](value func(coreType int) T) map[string]T {
	known.once.Do(func() { known.coreTypes, _ = CoreTypes() })
	values := make(map[string]T, len(known.coreTypes))
	for i, name := range known.coreTypes {
		values[name] = value(i)
	}
	return values
}
