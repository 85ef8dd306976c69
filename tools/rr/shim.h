/* SPDX-License-Identifier: MIT */
/* What pmuuser rr and its shim agree on. */
#ifndef PMUUSER_TOOLS_RR_SHIM_H
#define PMUUSER_TOOLS_RR_SHIM_H

/*
 * LD_PRELOAD is this and a descriptor of the shim, since a path there can hold
 * no space or colon. If the user had an LD_PRELOAD, a colon and that follow.
 */
#define RR_PRELOAD_PREFIX "/proc/self/fd/"

#define RR_ANY_CORE_OPTION "--any-core"

/* The perf type of the module's PMU. */
#define RR_TYPE_VARIABLE "PMUUSER_RR_TYPE"

/*
 * A character for each CPU, which is the same for those that have one MIDR, or RR_UNUSED_CPU.
 * Without it, rr is left on all of the CPUs that it starts with.
 */
#define RR_DESIGNS_VARIABLE "PMUUSER_RR_DESIGNS"
#define RR_UNUSED_CPU '-'

/*
 * What comes before the core's name in "rr -A NAME". The shim takes it off. So if the
 * loader leaves the shim out, as a security policy can make it, rr stops and quotes this.
 */
#define RR_LOCK "(pmuuser-rr.so is not loaded) "
#define RR_LOCKED_ARGUMENT 2

#endif /* PMUUSER_TOOLS_RR_SHIM_H */
