// SPDX-License-Identifier: GPL-2.0
/* The format, caps and events directories, holding what this CPU offers. */

#include <linux/sysfs.h>

#include "ibs.h"

enum ibs_dir {
	IBS_DIR_FORMAT,
	IBS_DIR_CAPS,
	IBS_DIR_EVENTS,
	IBS_NR_DIRS
};

/*
 * perf decodes raw records by the caps files, so they describe the hardware.
 * The exception is ldlat, which tells perf that it may pass the term on.
 */
struct ibs_text_file {
	enum ibs_unit	unit;
	enum ibs_dir	dir;
	const char	*name;
	const char	*text;
	u32		caps;
};

static const struct ibs_text_file ibs_text_files[] __initconst = {
	{ IBS_FETCH, IBS_DIR_CAPS, "zen4_ibs_extensions", "1", AMD_IBS_CAP_ZEN4 },
	{ IBS_FETCH, IBS_DIR_CAPS, "fetchlat", "1", AMD_IBS_CAP_FETCHLAT },
	{ IBS_OP, IBS_DIR_CAPS, "zen4_ibs_extensions", "1", AMD_IBS_CAP_ZEN4 },
	{ IBS_OP, IBS_DIR_CAPS, "ldlat", "1" },
	{ IBS_OP, IBS_DIR_CAPS, "dtlb_pgsize", "1", AMD_IBS_CAP_DTLB_PGSIZE },
	{ IBS_OP, IBS_DIR_CAPS, "strmst", "1", AMD_IBS_CAP_STRMST },
	{ IBS_OP, IBS_DIR_CAPS, "rmtsocket", "1", AMD_IBS_CAP_STRMST },
	/* No legacy names here: "-e branch-misses" would open IBS too. */
	{ IBS_OP, IBS_DIR_EVENTS, "mem-loads", "load_filter=1" },
	{ IBS_OP, IBS_DIR_EVENTS, "mem-stores", "store_filter=1" },
	{ IBS_OP, IBS_DIR_EVENTS, "mem-ops", "load_filter=1,store_filter=1" },
};

/* No directory is longer than format. */
#define IBS_MAX_FILES	IBS_NR_TERMS

static struct ibs_sysfs {
	struct dev_ext_attribute	files[IBS_NR_DIRS][IBS_MAX_FILES];
	struct attribute		*lists[IBS_NR_DIRS][IBS_MAX_FILES + 1];
	struct attribute_group		dirs[IBS_NR_DIRS];
	const struct attribute_group	*groups[IBS_NR_DIRS + 1];
	unsigned int			nr_files[IBS_NR_DIRS];
} ibs_sysfs[IBS_NR_UNITS];

static ssize_t ibs_format_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char * const words[IBS_NR_CONFIG_WORDS] = { "config", "config1", "config2" };
	const struct ibs_term *term = container_of(attr, struct dev_ext_attribute, attr)->var;
	DECLARE_BITMAP(bits, 64);

	bitmap_from_u64(bits, term->mask);
	return sysfs_emit(buf, "%s:%*pbl\n", words[term->word], 64, bits);
}

static void __init ibs_add_file(struct ibs_sysfs *sysfs, enum ibs_dir dir, const char *name,
				const void *contents)
{
	unsigned int nr = sysfs->nr_files[dir]++;
	struct dev_ext_attribute *file = &sysfs->files[dir][nr];

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	file->attr.show = dir == IBS_DIR_FORMAT ? ibs_format_show : device_show_string;
	file->var = (void *)contents;
	sysfs->lists[dir][nr] = &file->attr.attr;
}

const struct attribute_group **__init ibs_sysfs_groups(enum ibs_unit unit)
{
	static const char * const names[IBS_NR_DIRS] = { "format", "caps", "events" };
	struct ibs_sysfs *sysfs = &ibs_sysfs[unit];
	unsigned int i;

	for (i = 0; i < IBS_NR_TERMS; i++) {
		const struct ibs_term *term = ibs_term(&ibs_cpu, unit, i);

		if (term)
			ibs_add_file(sysfs, IBS_DIR_FORMAT, term->name, term);
	}

	for (i = 0; i < ARRAY_SIZE(ibs_text_files); i++) {
		const struct ibs_text_file *file = &ibs_text_files[i];

		if (file->unit == unit && (ibs_cpu.caps & file->caps) == file->caps)
			ibs_add_file(sysfs, file->dir, file->name, file->text);
	}

	for (i = 0; i < IBS_NR_DIRS; i++) {
		sysfs->dirs[i].name = names[i];
		sysfs->dirs[i].attrs = sysfs->lists[i];
		sysfs->groups[i] = &sysfs->dirs[i];
	}
	if (!sysfs->nr_files[IBS_DIR_EVENTS])
		sysfs->groups[IBS_DIR_EVENTS] = NULL;

	return sysfs->groups;
}
