/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_DEVICE_H
#define PMUUSER_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice pmuuser_device;

#endif /* PMUUSER_DEVICE_H */
