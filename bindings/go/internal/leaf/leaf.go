// SPDX-License-Identifier: MIT

// Package leaf calls the library's readers on a goroutine's own stack, without cgo.
// A package that uses cgo cannot have Go assembly, so this stands apart.
package leaf

// A Reader is the result of pmuuser_leaf_reader(), and what to do without it.
type Reader struct {
	// Owner is the Thread that may use Call, or zero. A close
	// clears it, and then waits for any call that is under way.
	Owner uintptr
	Call  uintptr
	Arg   uintptr
	Retry func() (uint64, error)
}

func retry(r *Reader) (count uint64, err error) {
	return r.Retry()
}

// A Step is the result of pmuuser_leaf_reader().
type Step struct {
	Call uintptr
	Arg  uintptr
}

// All is the same as a Reader, for every event of a set.
type All struct {
	Owner uintptr
	Steps []Step // at least one if there is an Owner, and then a zero one
	// Retry must not keep counts, which may be on a stack.
	Retry func(counts []uint64) error
}

func retryAll(a *All, counts []uint64) (err error) {
	return a.Retry(counts)
}
