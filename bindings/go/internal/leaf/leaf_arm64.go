// SPDX-License-Identifier: MIT

package leaf

// Read gives r's count.
//
//go:noescape
func Read(r *Reader) (count uint64, err error)

// Thread tells the calling thread from all others that are alive.
func Thread() uintptr
