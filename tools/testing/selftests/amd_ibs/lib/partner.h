/* SPDX-License-Identifier: GPL-2.0 */
/* Context switches on demand. */
#ifndef LIB_PARTNER_H
#define LIB_PARTNER_H

#include <linux/types.h>
#include <sys/types.h>

/* Pass a byte to and fro with a child on this CPU, which runs @work each turn. */
struct partner {
	pid_t pid;
	int to, from;
};

struct partner partner_start(void (*work)(__u64 ops), __u64 ops);
void partner_switch(const struct partner *partner);
void partner_stop(const struct partner *partner);

#endif
