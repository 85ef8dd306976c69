// SPDX-License-Identifier: MIT
/*
 * Arithmetic on named operands:
 *
 *	sum     = product { ( "+" | "-" ) product }
 *	product = factor { ( "*" | "/" ) factor }
 *	factor  = number | name | "{" any event "}" | "-" factor | "(" sum ")"
 *		| ( "min" | "max" | "d_ratio" ) "(" sum "," sum ")"
 *
 * It is compiled to steps for a stack.
 */
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "events/metrics.h"
#include "events/steps.h"

#define OPERAND_SIZE 256

struct compiler {
	const struct vocabulary *vocabulary;
	const char *start;
	const char *at;
	unsigned int depth;
	struct expression *result;
};

static int emit(struct compiler *compiler, struct step step)
{
	compiler->result->steps[compiler->result->count++] = step;
	return 0;
}

static char peek(struct compiler *compiler)
{
	compiler->at += strspn(compiler->at, BLANKS);
	return *compiler->at;
}

static int lacks(struct compiler *compiler, const char *what)
{
	if (!peek(compiler))
		return pmuuser__fail(EINVAL, "malformed expression: expected %s at its end", what);
	return pmuuser__fail(EINVAL, "malformed expression: expected %s at column %d", what,
			     (int)(compiler->at - compiler->start) + 1);
}

static int take(struct compiler *compiler, const char *quoted)
{
	if (peek(compiler) != quoted[1])
		return lacks(compiler, quoted);
	compiler->at++;
	return 0;
}

static int take_number(struct compiler *compiler)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double number;
	char *end;

	if (!plain)
		return no_memory();
	number = strtod_l(compiler->at, &end, plain);
	freelocale(plain);
	if (end == compiler->at || !isfinite(number))
		return lacks(compiler, "a number that a double can hold");
	compiler->at = end;
	return emit(compiler, (struct step){ NUMBER, .number = number });
}

static int emit_operand(struct compiler *compiler, const char *name)
{
	int number = compiler->vocabulary->bind(compiler->vocabulary->arg, name);

	return number < 0 ? number : emit(compiler, (struct step){ OPERAND, .operand = number });
}

/* Copy the next @length bytes, less the backslashes with which perf's metrics escape a dash. */
static int copy_name(const struct compiler *compiler, size_t length, char name[OPERAND_SIZE])
{
	if (length >= OPERAND_SIZE)
		length = OPERAND_SIZE - 1;
	for (size_t i = 0; i < length; i++)
		if (compiler->at[i] != '\\')
			*name++ = compiler->at[i];
	*name = '\0';
	return (int)length;
}

/* The longest run of words and dashes that is a name; failing that, all of it. */
static int take_name(struct compiler *compiler)
{
	const struct vocabulary *vocabulary = compiler->vocabulary;
	char name[OPERAND_SIZE];
	int whole = copy_name(compiler, strspn(compiler->at, NAME_CHARACTERS "#:\\"), name);
	int length = whole;

	while (length && !vocabulary->knows(vocabulary->arg, name)) {
		while (--length && compiler->at[length] != '-')
			;
		copy_name(compiler, length ?: whole, name);
	}
	compiler->at += length ?: whole;
	return whole ? emit_operand(compiler, name) : lacks(compiler, "an event or a number");
}

static int take_braces(struct compiler *compiler)
{
	char name[OPERAND_SIZE];

	compiler->at++;
	compiler->at += copy_name(compiler, strcspn(compiler->at, "}"), name);
	return take(compiler, "'}'") ?: emit_operand(compiler, name);
}

static int take_sum(struct compiler *compiler);
static int take_factor(struct compiler *compiler);

/* If a function is next, take its name and its bracket, and return its step. */
static char take_function(struct compiler *compiler)
{
	static const struct {
		const char *name;
		char step;
	} functions[] = { { "min", LEAST }, { "max", GREATEST }, { "d_ratio", '/' } };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		const char *rest = pmuuser__after(compiler->at, functions[i].name);

		if (rest && rest[strspn(rest, BLANKS)] == '(') {
			compiler->at = strchr(rest, '(');
			return functions[i].step;
		}
	}
	return 0;
}

/* What starts with a bracket or a minus, after the name of @function if that is not 0. */
static int take_nested(struct compiler *compiler, char function)
{
	bool minus = *compiler->at++ == '-';
	int ret;

	if (++compiler->depth > MAX_NESTING)
		return pmuuser__fail(E2BIG, "the expression is nested too deeply: the limit is %d",
				     MAX_NESTING);
	if (minus) {
		emit(compiler, (struct step){ NUMBER, .number = 0 });
		function = '-';
		ret = take_factor(compiler);
	} else {
		ret = take_sum(compiler);
		if (!ret && function)
			ret = take(compiler, "','") ?: take_sum(compiler);
		ret = ret ?: take(compiler, "')'");
	}
	compiler->depth--;
	return ret || !function ? ret : emit(compiler, (struct step){ .kind = function });
}

static int take_factor(struct compiler *compiler)
{
	char next = peek(compiler), function = take_function(compiler);

	if (function || next == '(' || next == '-')
		return take_nested(compiler, function);
	if (next == '{')
		return take_braces(compiler);
	if (next == '.' || (next >= '0' && next <= '9'))
		return take_number(compiler);
	return take_name(compiler);
}

static int take_chain(struct compiler *compiler, int (*take_one)(struct compiler *),
		      const char *operators)
{
	int ret = take_one(compiler);

	while (!ret && peek(compiler) && strchr(operators, *compiler->at)) {
		struct step step = { .kind = *compiler->at++ };

		ret = take_one(compiler) ?: emit(compiler, step);
	}
	return ret;
}

static int take_product(struct compiler *compiler)
{
	return take_chain(compiler, take_factor, "*/");
}

static int take_sum(struct compiler *compiler)
{
	return take_chain(compiler, take_product, "+-");
}

int pmuuser__compile(const char **text, const struct vocabulary *vocabulary,
		     struct expression **expression)
{
	struct compiler compiler = { .vocabulary = vocabulary, .start = *text, .at = *text };
	int ret;

	/* No byte makes more than two steps. */
	*expression = NULL;
	compiler.result =
		malloc(sizeof(struct expression) + 2 * strlen(*text) * sizeof(struct step));
	if (!compiler.result)
		return no_memory();
	compiler.result->count = 0;
	ret = take_sum(&compiler);
	if (!ret && peek(&compiler) && *compiler.at != ',')
		ret = lacks(&compiler, "an operator");
	if (ret) {
		free(compiler.result);
		return ret;
	}
	*text = compiler.at;
	*expression = compiler.result;
	return 0;
}
