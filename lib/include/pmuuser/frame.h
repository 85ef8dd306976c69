/* SPDX-License-Identifier: MIT */
/*
 * How a zone's guard tells that it is not in a C++ coroutine. Include <pmuuser.h>.
 *
 * A variable that lasts across a suspension is a part of the coroutine's state, and so is not in
 * the stack frame of the function that runs. GCC puts all of a coroutine's variables there.
 */
#ifndef PMUUSER_FRAME_H
#define PMUUSER_FRAME_H

#include <stddef.h>
#include <stdint.h>

#if defined(__cpp_impl_coroutine) || defined(__cpp_coroutines)
#define PMUUSER_FRAME_MATTERS

#if defined(__SANITIZE_ADDRESS__)
#define PMUUSER_FRAME_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PMUUSER_FRAME_ASAN
#endif
#endif
#ifdef PMUUSER_FRAME_ASAN
#include <sanitizer/asan_interface.h>
#endif

#define PMUUSER_FRAME_INLINE static inline __attribute__((__always_inline__, __unused__))

static __attribute__((__noinline__, __unused__)) const void *pmuuser_frame_below(void)
{
	__asm__ __volatile__("");
	return __builtin_frame_address(0);
}

/* Whether @variable is in the frame of the function that this is inlined into. */
PMUUSER_FRAME_INLINE bool pmuuser_frame_has(void **variable)
{
#ifdef PMUUSER_FRAME_ASAN
	if (__asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), variable, nullptr,
					 nullptr))
		return true;
#endif
	return variable > pmuuser_frame_below() && variable < __builtin_dwarf_cfa();
}

/* The bytes from @variable to the end of all that was allocated with it, or SIZE_MAX if unknown. */
PMUUSER_FRAME_INLINE size_t pmuuser_frame_room(void **variable)
{
#ifdef __clang__
	/* The condition is false, but keeps clang from answering before it has laid the state out. */
	uintptr_t unknown = (uintptr_t)__builtin_return_address(0);

	return __builtin_object_size(__builtin_constant_p(unknown) ? nullptr : variable, 0);
#else
	return __builtin_object_size(variable, 0);
#endif
}

/*
 * Whether @token is a variable of a function that cannot be suspended while it lasts. @one and @two
 * are declared with it. The questions are about them, since asking can make clang move a variable.
 */
PMUUSER_FRAME_INLINE bool pmuuser_frame_keeps(void **token, void **one, void **two)
{
	size_t room = pmuuser_frame_room(one);

	/* They cannot both be the last part of a state. With an optimizer, this costs nothing. */
	if (room == sizeof(*one) && pmuuser_frame_room(two) == sizeof(*two))
		return true;
	/* clang may put a whole state in a frame, and inline the coroutine there. */
	return pmuuser_frame_has(token) && (room == SIZE_MAX || !pmuuser_frame_has(one));
}

#endif /* coroutines */

#endif /* PMUUSER_FRAME_H */
