// SPDX-License-Identifier: MIT

package leaf

// Read gives r's count.
//
//go:noescape
func Read(r *Reader) (count uint64, err error)

// ReadAll fills in a count for each of a's steps.
//
//go:noescape
func ReadAll(a *All, counts []uint64) (err error)

// Thread tells the calling thread from all others that are alive.
func Thread() uintptr
