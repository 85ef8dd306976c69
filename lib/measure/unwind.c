// SPDX-License-Identifier: MIT
/*
 * Cleaning up when an exception or a cancellation passes through the library.
 *
 * The compiler's cleanups end in _Unwind_Resume(), which would tie every user to
 * libgcc_s. So one frame names a personality routine of our own, which does the
 * work itself when the unwinder comes by, and needs no landing pad.
 */
#include <unwind.h>

#include "measure/harness.h"

struct guard {
	struct guard *outer;
	void (*undo)(void *arg);
	void *arg;
};

static __thread struct guard *innermost;

void *pmuuser__guarded_arg(void)
{
	return innermost ? innermost->arg : NULL;
}

void pmuuser__undo_guarded(void)
{
	struct guard *guard = innermost;

	if (!guard)
		return;
	innermost = guard->outer;
	guard->undo(guard->arg);
}

__attribute__((__used__, __visibility__("hidden"))) _Unwind_Reason_Code
pmuuser__personality(int version, _Unwind_Action actions);

/* The unwinder passes three more arguments, which only its own functions can read. */
_Unwind_Reason_Code pmuuser__personality(int version, _Unwind_Action actions)
{
	if (version == 1 && actions & _UA_CLEANUP_PHASE)
		pmuuser__undo_guarded();
	return _URC_CONTINUE_UNWIND;
}

__attribute__((__noinline__)) int pmuuser__guarded(int (*work)(void *arg), void (*undo)(void *arg),
						   void *arg)
{
	struct guard guard = { innermost, undo, arg };
	int ret;

	/* With no unwind tables, nothing can pass. 0x1b is DW_EH_PE_pcrel | DW_EH_PE_sdata4. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
	__asm__ __volatile__(".cfi_personality 0x1b, pmuuser__personality");
#endif
	innermost = &guard;
	ret = work(arg);
	innermost = guard.outer;
	return ret;
}
