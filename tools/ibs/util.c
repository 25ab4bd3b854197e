// SPDX-License-Identifier: GPL-2.0
/* Allocation and messages. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

void *must(void *allocation)
{
	if (!allocation) {
		fputs("ibs-report: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocation;
}

/* The new elements are zero. */
void *grow(void *array, size_t old_nr, size_t new_nr, size_t size)
{
	char *grown = must(reallocarray(array, new_nr, size));

	memset(grown + old_nr * size, 0, (new_nr - old_nr) * size);
	return grown;
}

static char *vformat(const char *fmt, va_list args)
{
	char *text;

	return must(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

void complain(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);

	fputs("ibs-report: ", stderr);
	put_text(stderr, text, QUOTE_TERMINAL);
	fputc('\n', stderr);
	free(text);
}
