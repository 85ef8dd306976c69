/* SPDX-License-Identifier: GPL-2.0-only */
/* The device and its sets' files, which take arguments by the rule at the top of pmuuser_uapi.h. */
#ifndef PMUUSER_DEVICE_H
#define PMUUSER_DEVICE_H

#include <linux/miscdevice.h>
#include <linux/uaccess.h>

#include "set.h"

#define PMUUSER_MAX_ARG_SIZE 4096

/* Each argument's size in the release that brought it. These never change. */
#define PMUUSER_INFO_SIZE_VER0 864
#define PMUUSER_OPEN_SIZE_VER0 64
#define PMUUSER_READ_SIZE_VER0 80
#define PMUUSER_CONTROL_SIZE_VER0 32
#define PMUUSER_HOLDERS_SIZE_VER0 32
#define PMUUSER_RUN_SIZE_VER0 32

/* Fields that the caller's structure lacks become zero. */
static inline int pmuuser_copy_arg(void *arg, size_t size, size_t least, const void __user *user)
{
	u32 user_size;
	int err;

	if (get_user(user_size, (const u32 __user *)user))
		return -EFAULT;
	if (user_size < least)
		return -EINVAL;
	if (user_size > PMUUSER_MAX_ARG_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(arg, size, user, user_size);
	/* It may have been changed between the two reads. */
	*(u32 *)arg = user_size;
	return err;
}

/* Give back as much of an argument as the caller's has room for. */
static inline int pmuuser_return_arg(void __user *user, u32 user_size, const void *arg, size_t size)
{
	return copy_to_user(user, arg, min_t(size_t, size, user_size)) ? -EFAULT : 0;
}

#define pmuuser_is_zero(field) (!memchr_inv(&(field), 0, sizeof(field)))

extern struct miscdevice pmuuser_device;
extern unsigned int pmuuser_max_sets;

int pmuuser_set_file_open(struct pmuuser_set *set, u64 owner);
bool pmuuser_set_file_peek(unsigned long address, unsigned int slot, u64 *value);

#endif /* PMUUSER_DEVICE_H */
