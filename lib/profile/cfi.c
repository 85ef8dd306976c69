// SPDX-License-Identifier: MIT
/* The unwind tables: how to get to a caller, and where each function begins and ends. */
#include <dwarf.h>

#include "profile/arch.h"
#include "profile/binary.h"

/* libdw puts each rule as an expression. These are the ones that compilers' rules become. */
static enum saved where_saved(Dwarf_Frame *frame, int reg, int32_t *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count))
		return SAVED_NOWHERE;
	if (!count)
		return ops ? SAVED_NOWHERE : SAVED_IN_PLACE;
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2 ||
	    (count == 2 && ops[1].atom != DW_OP_plus_uconst))
		return SAVED_NOWHERE;
	*offset = count == 2 ? (int32_t)ops[1].number : 0;
	return SAVED_ON_STACK;
}

static Dwarf_Frame *find_frame(struct image *image, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_CFI *debug_frame;

	if (image->eh_frame && !dwarf_cfi_addrframe(image->eh_frame, address, &frame))
		return frame;
	/* A separate file is large, and goes with a program that has .eh_frame. */
	if (image->eh_frame && image->debug)
		return NULL;
	debug_frame = dwarf_getcfi(image_dwarf(image));
	return debug_frame && !dwarf_cfi_addrframe(debug_frame, address, &frame) ? frame : NULL;
}

struct unwind_rule image_unwind_rule(struct image *image, uint64_t address)
{
	struct unwind_rule rule = { 0 };
	Dwarf_Frame *frame;
	Dwarf_Op *cfa;
	size_t count;

	if (ON_ARM64 && address >= image->plt.start && address < image->plt.end)
		return (struct unwind_rule){ .known = true,
					     .return_address = SAVED_IN_PLACE,
					     .fp = SAVED_IN_PLACE };
	if (go_unwind_rule(&image->go, address, &rule))
		return rule;
	frame = find_frame(image, address);
	if (frame && !dwarf_frame_cfa(frame, &cfa, &count) && count == 1 &&
	    cfa->atom == DW_OP_bregx && (cfa->number == DWARF_SP || cfa->number == DWARF_FP)) {
		rule.known = true;
		rule.cfa_from_fp = cfa->number == DWARF_FP;
		rule.cfa_offset = (int32_t)cfa->number2;
		rule.return_address = where_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
						  &rule.return_offset);
		rule.fp = where_saved(frame, DWARF_FP, &rule.fp_offset);
	}
	free(frame);
	return rule;
}

/*
 * Compilers give a function's start as 32 bits from where those lie, and then its size.
 * The letter R says so, in the last byte of the data; the letters after it have none.
 */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *letter = strchr(cie->augmentation, 'R');

	return letter && !strpbrk(letter, "LP") && cie->augmentation_data &&
	       cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

/* @base is the address of the byte @first. */
static int add_function(struct image *image, const Dwarf_FDE *fde, const uint8_t *first,
			uint64_t base)
{
	struct symbol function = { 0 };
	int32_t range[2];

	if (fde->end - fde->start < (ptrdiff_t)sizeof(range))
		return 0;
	memcpy(range, fde->start, sizeof(range));
	function.start = base + (fde->start - first) + range[0];
	function.end = function.start + range[1];
	if (range[1] <= 0 || symbols_find(&image->symbols, function.start))
		return 0;
	return symbols_add(&image->unnamed, &function);
}

int cfi_read_functions(struct image *image)
{
	const unsigned char *ident = (const void *)elf_getident(image->elf, NULL);
	Dwarf_Off at = 0, next, unused;
	Dwarf_CFI_Entry entry, common;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(image_section(image, ".eh_frame", &header), NULL);
	int ret = 0;

	for (; !ret && data && !dwarf_next_cfi(ident, data, true, at, &next, &entry); at = next)
		if (!dwarf_cfi_cie_p(&entry) && entry.fde.CIE_pointer < data->d_size &&
		    !dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) &&
		    dwarf_cfi_cie_p(&common) && has_usual_encoding(&common.cie))
			ret = add_function(image, &entry.fde, data->d_buf, header.sh_addr);
	symbols_sort(&image->unnamed);
	return ret;
}
