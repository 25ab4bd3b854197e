// SPDX-License-Identifier: GPL-2.0
/* What became of each CPU's records: Documentation/ABI/testing/debugfs-amd-ibs. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "ibs.h"

static int ibs_stats_show(struct seq_file *m, void *unused)
{
	unsigned int cpu, unit;

	seq_puts(m, "cpu sampler taken filtered lost late empty recovered\n");

	for_each_present_cpu(cpu) {
		for_each_ibs_unit(unit) {
			/* The counts may move meanwhile. */
			struct ibs_stats stats = data_race(per_cpu(ibs_samplers, cpu)[unit].stats);

			seq_printf(m, "%u %s %lu %lu %lu %lu %lu %lu\n", cpu,
				   ibs_pmus[unit].name + strlen("ibs_"), stats.taken,
				   stats.filtered, stats.lost, stats.late, stats.empty,
				   stats.recovered);
		}
	}

	return 0;
}
DEFINE_SHOW_ATTRIBUTE(ibs_stats);

void __init ibs_debugfs_init(void)
{
	debugfs_create_file("amd_ibs", 0400, arch_debugfs_dir, NULL, &ibs_stats_fops);
}
