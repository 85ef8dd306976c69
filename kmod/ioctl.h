/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking in an ioctl's argument, by the rule at the top of pmuuser_uapi.h. */
#ifndef PMUUSER_IOCTL_H
#define PMUUSER_IOCTL_H

#include <linux/string.h>
#include <linux/uaccess.h>

#define PMUUSER_MAX_ARG_SIZE 4096

/* No structure has grown yet, so each one's least size is its size today. */
static inline int pmuuser_copy_arg(void *arg, size_t size, const void __user *user)
{
	u32 user_size;

	if (get_user(user_size, (const u32 __user *)user))
		return -EFAULT;
	if (user_size < size)
		return -EINVAL;
	if (user_size > PMUUSER_MAX_ARG_SIZE)
		return -E2BIG;
	return copy_struct_from_user(arg, size, user, user_size);
}

#define pmuuser_is_zero(field) (!memchr_inv(&(field), 0, sizeof(field)))

#endif /* PMUUSER_IOCTL_H */
