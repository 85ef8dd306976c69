// SPDX-License-Identifier: MIT

// Package status turns a failure of either C library into an error.
package status

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
)

// An Error reads as the library's sentence, and wraps its errno.
type Error struct {
	Errno   syscall.Errno
	Message string
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Errno }

// Call runs call, and on failure gets the message from the same thread.
func Call(call func() int, message func() string) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ret := call()
	if ret < 0 {
		return 0, &Error{syscall.Errno(-ret), message()}
	}
	return ret, nil
}

// CheckText refuses what C would cut short.
func CheckText(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsRune(text, 0) {
			return &Error{syscall.EINVAL, fmt.Sprintf("%q has a NUL in it", text)}
		}
	}
	return nil
}

// CheckID refuses a thread or process that C would take for another.
func CheckID(id int) error {
	if int(int32(id)) != id {
		return &Error{syscall.EINVAL, fmt.Sprintf("%d is not the number of a thread or process", id)}
	}
	return nil
}
