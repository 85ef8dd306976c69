// SPDX-License-Identifier: GPL-2.0-only

package main

// spin runs 2 * rounds instructions and a constant more.
func spin(rounds uint64)

// meter is the lab's count of what all the CPUs have executed.
func meter() uint64
