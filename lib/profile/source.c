// SPDX-License-Identifier: MIT
/* The debugging information: lines, and the functions that were inlined. */
#include <dwarf.h>
#include <search.h>

#include "profile/binary.h"

Dwarf *image_dwarf(struct image *image)
{
	image = image->debug ?: image;
	if (!image->tried_dwarf && image_is_unchanged(image))
		image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	image->tried_dwarf = true;
	return image->dwarf;
}

uint64_t image_debug_size(const struct image *image)
{
	GElf_Shdr header;

	image = image->debug ?: image;
	if (!image_section(image, ".debug_info", &header) &&
	    !image_section(image, ".zdebug_info", &header))
		return 0;
	return header.sh_size;
}

/* clang writes no index of addresses. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (dwarf_addrdie(dwarf, address, die))
		return true;
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL))
		if (dwarf_haspc(die, address) > 0)
			return true;
	return false;
}

int image_source(struct image *image, uint64_t address, const char **file)
{
	Dwarf *dwarf = image_dwarf(image);
	Dwarf_Line *line;
	Dwarf_Die unit;
	int number;

	line = dwarf && find_unit(dwarf, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
	if (!line || dwarf_lineno(line, &number) || number <= 0)
		return 0;
	*file = dwarf_linesrc(line, NULL, NULL);
	return *file ? number : 0;
}

static int by_address(const void *a, const void *b)
{
	return THREE_WAY((uintptr_t)a, (uintptr_t)b);
}

/* A linker puts what it has discarded at 0 or 1. */
static int add_scope(Dwarf_Die *function, void *scopes)
{
	struct symbol scope = { .die = function->addr };
	Dwarf_Addr base;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(function, at, &base, &scope.start, &scope.end)) > 0;)
		if (scope.start > 1 && symbols_add(scopes, &scope))
			return DWARF_CB_ABORT;
	return DWARF_CB_OK;
}

/* dwarf_getscopes() would go through the whole unit for each address, and this does so once. */
static bool find_function(struct image *image, uint64_t address, Dwarf_Die *die)
{
	Dwarf *dwarf = image_dwarf(image);
	struct symbol *scope;

	image = image->debug ?: image;
	scope = symbols_find(&image->scopes, address);
	if (!scope && dwarf && find_unit(dwarf, address, die) &&
	    !tfind(die->addr, &image->units, by_address) &&
	    tsearch(die->addr, &image->units, by_address)) {
		dwarf_getfuncs(die, add_scope, &image->scopes, 0);
		symbols_sort(&image->scopes);
		scope = symbols_find(&image->scopes, address);
	}
	return scope && dwarf_die_addr_die(dwarf, scope->die, die);
}

/* Move @die to the block or the inlined call within it that has @address. */
static bool descend(Dwarf_Die *die, uint64_t address)
{
	for (int end = dwarf_child(die, die); !end; end = dwarf_siblingof(die, die))
		if (dwarf_haspc(die, address) > 0)
			return true;
	return false;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct inlined_call describe_call(Dwarf_Die *die)
{
	struct inlined_call call = { .function = text_of(die, DW_AT_linkage_name) };
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	Dwarf_Die unit;

	/* In C it is only the assembler's name, as in "__GI_memcmp". */
	if (!call.function || !is_mangled(call.function))
		call.function = text_of(die, DW_AT_name);
	if (!dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) &&
	    dwarf_diecu(die, &unit, NULL, NULL) && !dwarf_getsrcfiles(&unit, &files, NULL)) {
		call.file = dwarf_filesrc(files, file, NULL, NULL);
		call.line = call.file ? (int)line : 0;
	}
	return call;
}

/* An artificial function, such as an intrinsic, asks to be seen as a part of its caller. */
size_t image_inlined_calls(struct image *image, uint64_t address,
			   struct inlined_call calls[MAX_INLINED])
{
	size_t count = 0;
	Dwarf_Die die;

	if (!find_function(image, address, &die))
		return 0;
	while (count < MAX_INLINED && descend(&die, address)) {
		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine ||
		    dwarf_hasattr_integrate(&die, DW_AT_artificial))
			continue;
		calls[count] = describe_call(&die);
		count += !!calls[count].function;
	}
	return count;
}
