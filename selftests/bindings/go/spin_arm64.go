// SPDX-License-Identifier: GPL-2.0-only

package main

// spin runs 2 * rounds instructions and a constant more.
func spin(rounds uint64)
