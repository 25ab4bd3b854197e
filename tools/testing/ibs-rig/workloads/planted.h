/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Four functions with a performance problem each, and a busier one with none.
 * They are sized for the model's caches, and run about 10 million instructions.
 */
#ifndef PLANTED_H
#define PLANTED_H

#include <err.h>
#include <stdint.h>
#include <sys/mman.h>

#include "lib/model.h"

#define PAGE_BYTES	4096
#define LINES_PER_PAGE	(PAGE_BYTES / MODEL_LINE_BYTES)
#define CHASE_LINES	(3 * MODEL_L3_BYTES / 2 / MODEL_LINE_BYTES)
#define STRIDE_PAGES	(2 * MODEL_L2_TLB_ENTRIES)
#define COLD_LINES	(2 * MODEL_L2_BYTES / MODEL_LINE_BYTES)

/* Each has a section of its own, so that the linker tells where it starts and ends. */
extern const char __start_text_tight_loop[], __stop_text_tight_loop[],
		  __start_text_hard_branch[], __stop_text_hard_branch[],
		  __start_text_pointer_chase[], __stop_text_pointer_chase[],
		  __start_text_tlb_stride[], __stop_text_tlb_stride[],
		  __start_text_cold_code[], __stop_text_cold_code[];

struct line {
	struct line *next;
	char padding[MODEL_LINE_BYTES - sizeof(void *)];
};

[[gnu::noipa, gnu::section("text_tight_loop")]]
static long tight_loop(long count)
{
	static long table[64];
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sum += table[i & 63];
		table[(i * 7) & 63] = sum ^ i;
	}
	return sum;
}

[[gnu::noipa, gnu::section("text_hard_branch")]]
static long hard_branch(long count)
{
	uint64_t state = 1;
	long heads = 0;

	while (count--) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		if (state >> 63) {
			/* Keeps this a branch, not a conditional move. */
			asm volatile("");
			heads++;
		}
	}
	return heads;
}

[[gnu::noipa, gnu::section("text_pointer_chase")]]
static struct line *pointer_chase(struct line *line, long count)
{
	while (count--)
		line = line->next;
	return line;
}

/* The pages were never written, so all are the kernel's zero page: no cache misses. */
[[gnu::noipa, gnu::section("text_tlb_stride")]]
static long tlb_stride(const char *pages, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += pages[(i & (STRIDE_PAGES - 1)) * PAGE_BYTES];
	return sum;
}

/* One jump in each line of a stretch of code that overflows the L2. */
[[gnu::noipa, gnu::section("text_cold_code")]]
static void cold_code(long rounds)
{
	while (rounds--)
		asm volatile(".rept %c0\n jmp 1f\n .balign %c1, 0xcc\n1:\n .endr"
			     : : "i" (COLD_LINES), "i" (MODEL_LINE_BYTES));
}

static inline void *small_pages(size_t bytes, int protection)
{
	void *memory = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	return memory;
}

/* A ring that hops about within a page before it leaves it: few TLB misses. */
static struct line *build_ring(void)
{
	struct line *lines = small_pages(CHASE_LINES * sizeof(*lines), PROT_READ | PROT_WRITE);
	struct line *last = lines;

	for (long i = 1; i < CHASE_LINES; i++) {
		last->next = &lines[i - i % LINES_PER_PAGE + i * 37 % LINES_PER_PAGE];
		last = last->next;
	}
	last->next = lines;
	return lines;
}

static inline void run_planted(long scale)
{
	const char *pages = small_pages(STRIDE_PAGES * PAGE_BYTES, PROT_READ);
	struct line *ring = build_ring();

	tight_loop(scale * 400000);
	hard_branch(scale * 300000);
	pointer_chase(ring, scale * 400000);
	tlb_stride(pages, scale * 200000);
	cold_code(scale * 80);
}

#endif /* PLANTED_H */
