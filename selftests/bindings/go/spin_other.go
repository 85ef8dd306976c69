// SPDX-License-Identifier: GPL-2.0-only

//go:build !arm64

package main

func spin(uint64) {
	panic("only arm64 has known work")
}

func meter() uint64 { return 0 }
