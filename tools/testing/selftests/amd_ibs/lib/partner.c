// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <unistd.h>

#include "partner.h"
#include "system.h"

struct partner partner_start(void (*work)(__u64 ops), __u64 ops)
{
	int to[2], from[2];
	char byte;
	pid_t pid;

	pin_to_cpu(-1);
	if (pipe(to) || pipe(from))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		close(to[1]);
		while (read(to[0], &byte, 1) == 1) {
			work(ops);
			if (write(from[1], &byte, 1) != 1)
				_exit(1);
		}
		_exit(0);
	}
	close(to[0]);
	close(from[1]);
	return (struct partner) { pid, to[1], from[0] };
}

void partner_switch(const struct partner *partner)
{
	char byte = 0;

	if (write(partner->to, &byte, 1) != 1 || read(partner->from, &byte, 1) != 1)
		err(1, "switching to the partner");
}

void partner_stop(const struct partner *partner)
{
	close(partner->to);
	close(partner->from);
	reap(partner->pid);
}
