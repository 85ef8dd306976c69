/* SPDX-License-Identifier: MIT */
/*
 * libpmuuser: performance counters that belong to a thread.
 *
 * A function that returns int gives zero or more on success and a negative
 * errno on failure, and then pmuuser_error() has the cause and the cure.
 */
#ifndef PMUUSER_H
#define PMUUSER_H

#include <pmuuser/set.h>
#include <pmuuser/read.h>
#include <pmuuser/measure.h>
#include <pmuuser/attach.h>
#include <pmuuser/machine.h>
#include <pmuuser/metrics.h>
#include <pmuuser/devices.h>
#include <pmuuser/zones.h>

#endif /* PMUUSER_H */
