// SPDX-License-Identifier: MIT
/* The small texts of sysfs and of event lists. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

int pmuuser__compare_names(const char *a, const char *b)
{
	while (*a && (*a == *b || fold(*a) == fold(*b))) {
		a++;
		b++;
	}
	return (unsigned char)fold(*a) - (unsigned char)fold(*b);
}

const char *pmuuser__after(const char *name, const char *prefix)
{
	while (*prefix)
		if (fold(*name++) != fold(*prefix++))
			return NULL;
	return name;
}

static unsigned int digit_value(char c)
{
	c = fold(c);
	if (c >= '0' && c <= '9')
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

static bool take_number(const char **text, unsigned int base, uint64_t *value)
{
	const char *start = *text;

	for (*value = 0; digit_value(**text) < base; ++*text)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(**text), value))
			return false;
	return *text != start;
}

bool pmuuser__parse_u64(const char *text, unsigned int base, uint64_t *value)
{
	if (pmuuser__after(text, "0x")) {
		text += 2;
		base = 16;
	}
	return take_number(&text, base, value) && !*text;
}

/* Take "N" or "N-M", and the comma after it unless it is the last. */
static bool take_range(const char **text, uint64_t *first, uint64_t *last)
{
	if (!take_number(text, 10, first))
		return false;
	*last = *first;
	if (**text == '-') {
		++*text;
		if (!take_number(text, 10, last) || *last < *first)
			return false;
	}
	return !**text || (*(*text)++ == ',' && **text);
}

bool pmuuser__parse_cpus(const char *text, cpu_set_t *cpus)
{
	uint64_t first, last;

	CPU_ZERO(cpus);
	while (*text) {
		if (!take_range(&text, &first, &last))
			return false;
		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, cpus);
	}
	return true;
}

bool pmuuser__parse_bits(const char *text, uint64_t *bits)
{
	uint64_t first, last;

	*bits = 0;
	do {
		if (!take_range(&text, &first, &last) || last > 63)
			return false;
		*bits |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
	} while (*text);
	return true;
}

void pmuuser__format_cpus(const cpu_set_t *cpus, char *text, size_t size)
{
	text[0] = '\0';
	for (int cpu = 0, left = CPU_COUNT(cpus); left; cpu++) {
		int first = cpu;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
			cpu++;
		left -= cpu - first + 1;
		pmuuser__append(text, size, "%s%d", text[0] ? "," : "", first);
		if (cpu > first)
			pmuuser__append(text, size, "-%d", cpu);
	}
}

void pmuuser__append(char *text, size_t size, const char *format, ...)
{
	size_t used = strlen(text);
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(text + used, size - used, format, args);
	va_end(args);
	if ((size_t)length >= size - used)
		memcpy(text + size - sizeof("..."), "...", sizeof("..."));
}
