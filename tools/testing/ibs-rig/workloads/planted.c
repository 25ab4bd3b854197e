// SPDX-License-Identifier: GPL-2.0
/* planted [SCALE]: the workload of "make demo". SCALE makes it run longer. */

#include <stdlib.h>

#include "planted.h"

int main(int argc, char **argv)
{
	long scale = argc > 1 ? atol(argv[1]) : 1;

	if (scale < 1)
		errx(2, "usage: planted [SCALE]");
	run_planted(scale);
	return 0;
}
