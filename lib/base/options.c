// SPDX-License-Identifier: MIT
/* Taking a caller's structure that starts with its size, and may be of another release. */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/util.h"

/* More than this is a size that was never set. */
#define MAX_SIZE 4096

static bool is_zero(const char *bytes, size_t start, size_t end)
{
	while (start < end && !bytes[start])
		start++;
	return start >= end;
}

int pmuuser__copy_options(void *to, size_t size, const void *from, size_t first_size,
			  const void *reserved, size_t reserved_size)
{
	uint32_t given = *(const uint32_t *)from;

	if (given < first_size || given > MAX_SIZE)
		return pmuuser__fail(EINVAL, "the options' size is %u; set it to their sizeof",
				     given);
	memcpy(to, from, given < size ? given : size);
	if (is_zero(from, size, given) && is_zero(reserved, 0, reserved_size))
		return 0;
	return pmuuser__fail(E2BIG, "the options set a field that this release does not know; "
				    "zero what is reserved");
}
