/* SPDX-License-Identifier: MIT */
/* For the library's assembly: keeping whatever branch protection the compiler was asked for. */
#ifndef PMUUSER_LIB_BASE_ARM64_H
#define PMUUSER_LIB_BASE_ARM64_H

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define LANDING_PAD hint 34 /* bti c */
#define FEATURE_BTI 1
#else
#define LANDING_PAD
#define FEATURE_BTI 0
#endif

/* The assembly never saves a return address, and returns only to its caller. */
#ifdef __ARM_FEATURE_PAC_DEFAULT
#define FEATURE_PAC 2
#else
#define FEATURE_PAC 0
#endif
#ifdef __ARM_FEATURE_GCS_DEFAULT
#define FEATURE_GCS 4
#else
#define FEATURE_GCS 0
#endif

/*
 * Without this, the linker would turn them off for the whole program. It is a note of type
 * NT_GNU_PROPERTY_TYPE_0 that holds GNU_PROPERTY_AARCH64_FEATURE_1_AND.
 */
#if FEATURE_BTI || FEATURE_PAC || FEATURE_GCS
/* clang-format off */
#define PROPERTY_NOTE \
	.pushsection .note.gnu.property, "a"; .balign 8; .long 4, 16, 5; .asciz "GNU"; \
	.long 0xc0000000, 4, FEATURE_BTI | FEATURE_PAC | FEATURE_GCS, 0; .popsection
/* clang-format on */
#else
#define PROPERTY_NOTE
#endif

#endif /* PMUUSER_LIB_BASE_ARM64_H */
