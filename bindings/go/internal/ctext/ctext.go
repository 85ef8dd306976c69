// SPDX-License-Identifier: MIT

// Package ctext copies the texts of one call into C's memory.
package ctext

// #include <stdlib.h>
import "C"

import (
	"unsafe"

	"pmuuser/internal/status"
)

// Texts holds copies until Free. Look at Err before using any of them.
type Texts struct {
	Err    error
	copies []unsafe.Pointer
}

// Copy returns a char *.
func (t *Texts) Copy(text string) unsafe.Pointer {
	if t.Err == nil {
		t.Err = status.CheckText(text)
	}
	copied := unsafe.Pointer(C.CString(text))
	t.copies = append(t.copies, copied)
	return copied
}

// OrNil is the same, but an empty text is left out.
func (t *Texts) OrNil(text string) unsafe.Pointer {
	if text == "" {
		return nil
	}
	return t.Copy(text)
}

// Free ends the copies.
func (t *Texts) Free() {
	for _, copied := range t.copies {
		C.free(copied)
	}
	t.copies = nil
}
