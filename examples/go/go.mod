// SPDX-License-Identifier: MIT

module examples

go 1.19

require pmuuser v0.0.0

replace pmuuser => ../../bindings/go
