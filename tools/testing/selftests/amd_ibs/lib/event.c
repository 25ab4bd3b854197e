// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"

int event_try(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
	      unsigned long flags)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, group, flags);

	return fd < 0 ? -errno : fd;
}

int event_errno(const struct perf_event_attr *attr)
{
	int fd = event_try(attr, 0, -1, -1, 0);

	return fd < 0 ? -fd : close(fd);
}

struct event event_adopt(int fd, const struct perf_event_attr *attr, size_t pages)
{
	/* A ring that the reader cannot write to is one that overwrites itself. */
	int prot = attr->write_backward ? PROT_READ : PROT_READ | PROT_WRITE;
	struct event ev = { .fd = fd, .attr = *attr };

	if (fd < 0)
		errx(1, "perf_event_open(type %u, config %#llx %#llx %#llx): %s", attr->type,
		     attr->config, attr->config1, attr->config2, strerror(-fd));
	if (pages)
		ev.page = mmap(NULL, (pages + 1) * getpagesize(), prot, MAP_SHARED, fd, 0);
	if (ev.page == MAP_FAILED)
		err(1, "mmap of a %zu-page ring", pages);
	return ev;
}

struct event event_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return event_adopt(event_try(attr, pid, cpu, -1, 0), attr, RING_PAGES);
}

void event_close(struct event *ev)
{
	if (ev->page)
		munmap(ev->page, ev->page->data_offset + ev->page->data_size);
	close(ev->fd);
	for_each_sample(ev)
		free((void *)s->record);
	free(ev->samples);
	*ev = (struct event) { .fd = -1 };
}

void event_ioctl(const struct event *ev, unsigned long request, unsigned long arg)
{
	if (ioctl(ev->fd, request, arg))
		err(1, "perf ioctl %lu", _IOC_NR(request));
}

void event_enable(const struct event *ev)
{
	event_ioctl(ev, PERF_EVENT_IOC_ENABLE, 0);
}

void event_disable(const struct event *ev)
{
	event_ioctl(ev, PERF_EVENT_IOC_DISABLE, 0);
}

struct count event_count(const struct event *ev)
{
	struct count count = {};

	if (read(ev->fd, &count, sizeof(count)) <= 0)
		err(1, "read of an event");
	return count;
}

struct perf_event_header *event_next(struct event *ev)
{
	struct perf_event_mmap_page *page = ev->page;
	const char *data = (const char *)page + page->data_offset;
	__u64 tail = page->data_tail, offset = tail % page->data_size;
	size_t size, first;
	char *copy;

	if (tail == __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE))
		return NULL;

	size = ((const struct perf_event_header *)(data + offset))->size;
	copy = size ? malloc(size) : NULL;
	if (!copy)
		errx(1, "cannot copy a record of %zu bytes", size);
	first = MIN(size, page->data_size - offset);
	memcpy(copy, data + offset, first);
	memcpy(copy + first, data, size - first);
	__atomic_store_n(&page->data_tail, tail + size, __ATOMIC_RELEASE);
	return (struct perf_event_header *)copy;
}

static void keep_sample(struct event *ev, const struct perf_event_header *record)
{
	if (ev->nr == ev->capacity) {
		ev->capacity = ev->capacity * 2 ?: 1024;
		ev->samples = reallocarray(ev->samples, ev->capacity, sizeof(*ev->samples));
		if (!ev->samples)
			err(1, "samples");
	}
	sample_parse(&ev->samples[ev->nr++], &ev->attr, record);
}

size_t event_drain(struct event *ev)
{
	struct perf_event_header *record;

	while (ev->page && (record = event_next(ev))) {
		const __u64 *body = (const __u64 *)(record + 1);

		if (record->type == PERF_RECORD_SAMPLE) {
			keep_sample(ev, record);
			continue;
		}
		if (record->type == PERF_RECORD_LOST)
			ev->lost += body[1];
		if (record->type == PERF_RECORD_LOST_SAMPLES)
			ev->lost_samples += body[0];
		ev->throttles += record->type == PERF_RECORD_THROTTLE;
		ev->unthrottles += record->type == PERF_RECORD_UNTHROTTLE;
		free(record);
	}
	return ev->nr;
}

void events_run(struct event *evs, size_t nr, void (*work)(__u64 ops), __u64 ops)
{
	/* Let the workload set itself up unobserved. */
	work(0);
	for (size_t i = 0; i < nr; i++)
		event_enable(&evs[i]);
	work(ops);
	for (size_t i = 0; i < nr; i++)
		event_disable(&evs[i]);
	for (size_t i = 0; i < nr; i++)
		event_drain(&evs[i]);
}
