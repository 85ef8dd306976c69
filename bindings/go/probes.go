// SPDX-License-Identifier: MIT

package pmuuser

// #include <pmuuser.h>
import "C"

// The library times these to learn what a zone and a region cost. A file that
// exports a function may define nothing in C, so they have their own.

//export pmuuserZoneProbe
func pmuuserZoneProbe() {
	inZone("probe", true, func() { inZone("probe", true, func() {}) })
}

//export pmuuserRegionProbe
func pmuuserRegionProbe(region *C.struct_pmuuser_region) C.int {
	return probe(region)
}
