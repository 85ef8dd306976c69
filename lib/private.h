/* SPDX-License-Identifier: MIT */
/*
 * What the command needs of the library beyond <pmuuser.h>. It links the static
 * one to get it. No file of tools/ includes any other header from here.
 */
#ifndef PMUUSER_LIB_PRIVATE_H
#define PMUUSER_LIB_PRIVATE_H

/* Plumbing: small files, names and numbers, JSON and CSV. */
#include "base/file.h"
#include "base/output.h"
#include "base/progress.h"
#include "target/scope.h"
#include "base/text.h"

/* The core types in full, with their family and each CPU's MIDR. */
#include "machine/current.h"
#include "machine/sysfs.h"

/* What the JSON of results says of the machine. */
#include "measure/origin.h"

/* Parsed events, and sets made from them. */
#include "events/metrics.h"
#include "events/names.h"
#include "events/parse.h"
#include "events/passes.h"
#include "events/portable.h"
#include "set/attach.h"
#include "set/open.h"

/* Trying the device and perf one at a time, to say which is at fault. */
#include "set/module/device.h"
#include "set/module/preset.h"
#include "target/event.h"

#endif /* PMUUSER_LIB_PRIVATE_H */
