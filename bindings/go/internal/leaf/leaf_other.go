// SPDX-License-Identifier: MIT

//go:build !arm64

package leaf

// Read gives r's count.
func Read(r *Reader) (count uint64, err error) {
	return retry(r)
}

// ReadAll fills in a count for each of a's events.
func ReadAll(a *All, counts []uint64) (err error) {
	return retryAll(a, counts)
}

// Thread is zero, since only arm64 has such readers.
func Thread() uintptr {
	return 0
}
