// SPDX-License-Identifier: MIT

package pmuuser

import "C"

// The library times this to learn what a zone costs. A file that exports a function
// may define nothing in C, so it has its own.
//
//export pmuuserZoneProbe
func pmuuserZoneProbe() {
	inZone("probe", true, func() { inZone("probe", true, func() {}) })
}
