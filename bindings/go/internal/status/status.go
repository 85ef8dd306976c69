// SPDX-License-Identifier: MIT

// Package status turns a failure of either C library into an error.
package status

import (
	"fmt"
	"math"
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

// Invalid is the error for a bad argument.
func Invalid(format string, values ...any) error {
	return &Error{syscall.EINVAL, fmt.Sprintf(format, values...)}
}

// CheckText refuses what C would cut short.
func CheckText(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsRune(text, 0) {
			return Invalid("%q has a NUL in it", text)
		}
	}
	return nil
}

// CheckID refuses a thread or process that C would take for another.
func CheckID(id int) error {
	if int(int32(id)) != id {
		return Invalid("%d is not the number of a thread or process", id)
	}
	return nil
}

// CheckNumber refuses a number that C's unsigned int would take for another.
func CheckNumber(what string, numbers ...int) error {
	for _, number := range numbers {
		if number < 0 || uint64(number) > math.MaxUint32 {
			return Invalid("%s cannot be %d", what, number)
		}
	}
	return nil
}
