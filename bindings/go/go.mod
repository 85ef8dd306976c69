// SPDX-License-Identifier: MIT

module pmuuser

go 1.19
