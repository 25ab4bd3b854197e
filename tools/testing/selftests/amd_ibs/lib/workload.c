// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loops.h"
#include "stats.h"
#include "workload.h"

const struct range spin_code = { (const char *)spin_loop, spin_loop_end };
const struct range mixed_code = { (const char *)mixed_loop, mixed_loop_end };
struct range mixed_data;

const struct range share_code[SHARES] = {
	{ (const char *)share0_loop, share0_loop_end },
	{ (const char *)share1_loop, share1_loop_end },
	{ (const char *)share2_loop, share2_loop_end },
};

const double share_of_ops[SHARES] = { 70, 20, 10 };
const double share_of_loads[SHARES] = { 70 * 1, 20 * 2, 10 * 4 };

void work_spin(__u64 ops)
{
	spin_loop(ops / 4 + 1);
}

void work_shares(__u64 ops)
{
	for (__u64 round = 0; round < ops / ROUND_OPS; round++) {
		share0_loop(140, share_of_ops);
		share1_loop(40, share_of_ops);
		share2_loop(20, share_of_ops);
	}
}

static char *map_small_pages(size_t pages, int prot)
{
	char *start = mmap(NULL, pages * PAGE, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	madvise(start, pages * PAGE, MADV_NOHUGEPAGE);
	for (size_t page = 0; page < pages; page++)
		start[page * PAGE] = 1;
	return start;
}

void work_mixed(__u64 ops)
{
	if (!mixed_data.start) {
		mixed_data.start = map_small_pages(ALL_PAGES, PROT_READ | PROT_WRITE);
		mixed_data.end = mixed_data.start + ALL_PAGES * PAGE;
	}
	mixed_loop(ops / MIXED_LOOP_OPS + 1, mixed_data.start);
}

/* Write a function that hops through @pages pages at the offset of @start. */
static void write_hops(char *start, int pages)
{
	/* jmp . + PAGE, and ret */
	static const char hop[] = { 0xe9, 0xfb, 0x0f, 0, 0 }, last = 0xc3;

	for (; pages > 1; pages--, start += PAGE)
		memcpy(start, hop, sizeof(hop));
	*start = last;
}

void work_cold_code(__u64 ops)
{
	static const int pages[] = { 2, L2_PAGES, L3_PAGES, ALL_PAGES };
	static char *code;

	if (!code) {
		code = map_small_pages(ALL_PAGES, PROT_READ | PROT_WRITE | PROT_EXEC);
		for (int i = 0; i < 4; i++)
			write_hops(code + i * 64, pages[i]);
	}
	for (__u64 round = 0; round < ops / (6 * ALL_PAGES); round++)
		for (int i = 0; i < 4; i++)
			for (int hops = 0; hops < ALL_PAGES; hops += pages[i])
				((void (*)(void))(code + i * 64))();
}

/* Rounds of one length could keep a fixed period on one side of the call. */
void work_syscalls(__u64 ops)
{
	static __u64 seed;

	for (__u64 round = 0; round < ops / 400; round++) {
		getppid();
		work_spin(100 + random_next(&seed) % 200);
	}
}
