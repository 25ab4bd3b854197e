/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBS_UTIL_H
#define IBS_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2 };

/* These end the program when memory runs out. */
void *must(void *allocation);
void *grow(void *array, size_t old_nr, size_t new_nr, size_t size);
[[gnu::format(printf, 1, 2)]] char *format(const char *fmt, ...);

/* One line on standard error, whatever the arguments hold. */
[[gnu::format(printf, 1, 2)]] void complain(const char *fmt, ...);
#define die(status, ...) do { complain(__VA_ARGS__); exit(status); } while (0)

enum quoting { QUOTE_TERMINAL, QUOTE_CSV, QUOTE_JSON };

/* Print text from the recording so that it stays text. */
void put_text(FILE *out, const char *text, enum quoting quoting);
/* Print as much as fits @limit columns; returns those used. A NULL @out only measures. */
int put_clipped(FILE *out, const char *text, int limit);

#endif /* IBS_UTIL_H */
