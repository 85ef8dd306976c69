// SPDX-License-Identifier: MIT

//go:build !arm64

package leaf

// Read gives r's count.
func Read(r *Reader) (count uint64, err error) {
	return retry(r)
}

// ReadAll leaves the reading to its caller.
func ReadAll(a *All, counts []uint64) (done bool) {
	return false
}

// Thread is zero, since only arm64 has such readers.
func Thread() uintptr {
	return 0
}
