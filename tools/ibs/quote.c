// SPDX-License-Identifier: GPL-2.0
/*
 * Symbols, paths and task names are arbitrary bytes. Keep them from steering a
 * terminal, breaking a file's syntax or becoming a spreadsheet's formula.
 */

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "util.h"

struct glyph {
	/* The bytes of input that it stands for */
	size_t	bytes;
	int	columns;
	char	text[MB_LEN_MAX];
};

static struct glyph next_glyph(const char *text, enum quoting quoting)
{
	const char *backslash = quoting == QUOTE_JSON ? "\\\\" : "\\";
	struct glyph glyph = { .bytes = 1 };
	mbstate_t state = {};
	wchar_t wc = 0;
	ssize_t len = mbrtowc(&wc, text, strnlen(text, MB_CUR_MAX), &state);

	if (wc == '"' && quoting != QUOTE_TERMINAL) {
		sprintf(glyph.text, "%c\"", quoting == QUOTE_JSON ? '\\' : '"');
	} else if (wc == '\\') {
		glyph.columns = sprintf(glyph.text, "%s", backslash);
	} else if (len > 0 && wcwidth(wc) > 0) {
		glyph.bytes = len;
		glyph.columns = wcwidth(wc);
		memcpy(glyph.text, text, len);
	} else if (len > 0 && wc <= 0xffff && quoting == QUOTE_JSON) {
		glyph.bytes = len;
		sprintf(glyph.text, "\\u%04x", (unsigned int)wc);
	} else {
		glyph.columns = sprintf(glyph.text, "%sx%02x", backslash, (unsigned char)*text);
	}
	return glyph;
}

/* Would a spreadsheet take it for a formula or a number? */
static bool needs_apostrophe(const char *text)
{
	char *end;

	if (!*text)
		return false;
	strtod(text, &end);
	return strchr("=+-@' ", *text) || !*end;
}

void put_text(FILE *out, const char *text, enum quoting quoting)
{
	const char *quote = quoting == QUOTE_TERMINAL ? "" : "\"";

	fputs(quote, out);
	if (quoting == QUOTE_CSV && needs_apostrophe(text))
		fputc('\'', out);
	while (*text) {
		struct glyph glyph = next_glyph(text, quoting);

		fputs(glyph.text, out);
		text += glyph.bytes;
	}
	fputs(quote, out);
}

static int put_columns(FILE *out, const char *text, int limit)
{
	int used = 0;

	while (*text) {
		struct glyph glyph = next_glyph(text, QUOTE_TERMINAL);

		if (glyph.columns > limit - used)
			break;
		if (out)
			fputs(glyph.text, out);
		used += glyph.columns;
		text += glyph.bytes;
	}
	return used;
}

int put_clipped(FILE *out, const char *text, int limit)
{
	static const char dots[] = "...";

	if (put_columns(NULL, text, INT_MAX) <= limit)
		return put_columns(out, text, limit);

	limit = put_columns(out, text, limit - strlen(dots));
	return limit + put_columns(out, dots, INT_MAX);
}
