// SPDX-License-Identifier: MIT
/* Which static variable has an address. */
#include "profile/binary.h"
#include "profile/stacks.h"

static int add_table(struct symbols *variables, Elf *elf, Elf_Scn *section, size_t strings)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;
	int ret = 0;

	for (int i = 0; !ret && data && gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = { .start = entry.st_value,
					 .end = entry.st_value + entry.st_size,
					 .name = elf_strptr(elf, strings, entry.st_name) };

		if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
		    symbol.end <= symbol.start || !symbol.name || !*symbol.name)
			continue;
		symbol.rank = UINT32_MAX - strspn(symbol.name, "_");
		ret = symbols_add(variables, &symbol);
	}
	return ret;
}

static int read_variables(struct image *image)
{
	int ret = 0;

	if (image->has_variables || !image_is_unchanged(image))
		return 0;
	image->has_variables = true;
	for (const struct image *from = image; !ret && from; from = from->debug) {
		Elf_Scn *section = NULL;
		GElf_Shdr header;

		while (!ret && (section = elf_nextscn(from->elf, section)) &&
		       gelf_getshdr(section, &header))
			if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
				ret = add_table(&image->variables, from->elf, section,
						header.sh_link);
	}
	symbols_sort(&image->variables);
	return ret;
}

/* That of the start of @code, which is whole pages, and so may begin before its segment. */
static bool linked_address(struct image *image, const struct mapping *code, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    segment.p_offset + segment.p_filesz <= code->offset)
			continue;
		*address = code->offset - segment.p_offset + segment.p_vaddr;
		return true;
	}
	return false;
}

/* No record tells of a file's data, but it follows the file's code at a fixed distance. */
int variable_find(struct stacks *stacks, struct process *process, uint64_t address,
		  const char **name, uint64_t *offset)
{
	const struct mapping *code = process_mapping_below(process, address);
	struct symbol *variable;
	struct image *image;
	uint64_t linked;
	int ret;

	*name = NULL;
	if (!code || code->object->key.type != OBJECT_FILE)
		return 0;
	ret = stacks_read_object(stacks, code, process->pid);
	image = code->object->image;
	if (ret || !image || !linked_address(image, code, &linked))
		return ret;
	ret = read_variables(image);
	linked += address - code->start;
	variable = symbols_find(&image->variables, linked);
	if (variable) {
		*name = symbol_name(variable);
		*offset = linked - variable->start;
	}
	return ret;
}
