/* SPDX-License-Identifier: GPL-2.0 */
/* The loops of loops.S. Each runs @count times, which must not be 0. */
#ifndef LIB_LOOPS_H
#define LIB_LOOPS_H

#define PAGE		4096

/*
 * Lines at one offset in their pages compete for the same cache sets. So a few
 * pages overflow the L1, more the L2, and all of them the model's L3 and TLBs.
 */
#define L2_PAGES	16
#define L3_PAGES	128
#define ALL_PAGES	1024

#define MIXED_LOOP_OPS	23
#define PUSHES		29

#ifndef __ASSEMBLER__
void spin_loop(unsigned long count);
void share0_loop(unsigned long count, const void *data);
void share1_loop(unsigned long count, const void *data);
void share2_loop(unsigned long count, const void *data);
void mixed_loop(unsigned long count, const void *data);
void push_loop_entry(unsigned long count);

extern const char spin_loop_end[], share0_loop_end[], share1_loop_end[], share2_loop_end[],
		  mixed_loop_end[], push_loop[], push_loop_end[];
#endif

#endif
