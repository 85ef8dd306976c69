/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PERF_SYSFS_H
#define PMUUSER_PERF_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group *pmuuser_attr_groups[];

#endif /* PMUUSER_PERF_SYSFS_H */
