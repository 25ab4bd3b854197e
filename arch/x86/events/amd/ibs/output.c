// SPDX-License-Identifier: GPL-2.0
/* The samples that are not plain: richer direct ones, and those that the perf core makes. */

#include <linux/overflow.h>
#include <linux/sched/task_stack.h>

#include "output.h"

/* A raw record, in one piece as in-kernel consumers expect it. */
struct ibs_raw {
	struct perf_raw_record	record;
	struct {
		u32	caps;
		u64	regs[IBS_MAX_REGS];
	} __packed payload;
};

static u32 ibs_raw_size(const struct ibs_event *ev)
{
	return sizeof(u32) + ev->nr_regs * sizeof(u64);
}

/* Work out what every sample of @ev has in common. */
void ibs_output_init(struct ibs_event *ev)
{
	const struct perf_event_attr *attr = &ev->event->attr;
	u64 type = attr->sample_type;

	ev->nr_regs = hweight32(ibs_cpu.regs[ev->unit]);
	ev->raw_head = ibs_pair(ibs_raw_size(ev), ibs_cpu.caps);

	/* Only the core can count samples towards a wakeup, signal, or drive an AUX event. */
	if (!is_default_overflow_handler(ev->event) || (type & ~IBS_DIRECT_FIELDS) ||
	    (attr->wakeup_events && !attr->watermark) || attr->sigtrap || attr->aux_action)
		return;

	ev->flags |= IBS_EVENT_DIRECT;
	if (!attr->write_backward && ev->primary->ns == &init_pid_ns &&
	    !(type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PHYS_ADDR)))
		ev->flags |= IBS_EVENT_PLAIN;

	ev->header = (struct perf_event_header) {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_EXACT_IP | PERF_RECORD_MISC_USER,
		.size = sizeof(ev->header) + hweight64(type & IBS_DIRECT_WORDS) * sizeof(u64),
	};
	if (type & PERF_SAMPLE_RAW)
		ev->header.size += sizeof(u32) + ibs_raw_size(ev);
}

/* Fill in what the record says. */
static void ibs_fill_sample(struct perf_sample_data *data, struct ibs_raw *raw,
			    const struct ibs_event *ev, const u64 *r, u32 origin)
{
	struct perf_event *event = ev->event;
	u64 type = event->attr.sample_type;
	enum ibs_unit unit = ev->unit;

	perf_sample_data_init(data, 0, event->hw.last_period);

	if (!(origin & IBS_FROM_UNKNOWN_IP)) {
		data->ip = r[IBS_POS_IP];
		data->sample_flags |= PERF_SAMPLE_IP;
	}
	/* @r may hold more than this event asked for, if another owner did. */
	if (type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)) {
		data->addr = ibs_addr(unit, r);
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}
	if (type & PERF_SAMPLE_WEIGHT_TYPE) {
		data->weight.full = ibs_weight(&ibs_cpu, unit, r, type);
		data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;
	}
	if (type & PERF_SAMPLE_DATA_SRC) {
		data->data_src.val = ibs_data_src(&ibs_cpu, unit, r);
		data->sample_flags |= PERF_SAMPLE_DATA_SRC;
	}

	/* The core would look a guest's addresses up in the host's page tables. */
	if ((type & PERF_SAMPLE_PHYS_ADDR) &&
	    (!ibs_untranslated(unit, r) || (origin & IBS_FROM_GUEST))) {
		data->phys_addr = ibs_phys_addr(unit, r);
		data->sample_flags |= PERF_SAMPLE_PHYS_ADDR;
	}
	if (origin & IBS_FROM_GUEST) {
		data->data_page_size = 0;
		data->code_page_size = 0;
		data->sample_flags |= PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;
	}

	if (type & PERF_SAMPLE_RAW) {
		raw->payload.caps = ibs_cpu.caps;
		memcpy(raw->payload.regs, r, sizeof(raw->payload.regs));
		raw->record = (struct perf_raw_record) {
			.frag.data = &raw->payload,
			.frag.size = ibs_raw_size(ev),
		};
		perf_sample_save_raw_data(data, event, &raw->record);
	}
}

/* Finish a direct sample, whose space is reserved, with the core's writer. */
void ibs_write_by_core(struct ibs_sampler *s, struct ibs_event *ev, const u64 *r,
		       struct perf_callchain_entry *chain, struct pt_regs *regs)
{
	struct perf_sample_data *data = &s->data;
	struct perf_event_header header;
	struct ibs_raw raw;

	ibs_write_header(&header, ev, r, chain);
	ibs_fill_sample(data, &raw, ev, r, 0);
	data->callchain = chain;
	data->sample_flags |= PERF_SAMPLE_CALLCHAIN;

	perf_prepare_sample(data, ev->event, regs);
	perf_output_sample(&s->handle, &header, data, ev->event);
}

/*
 * The registers that place the sample: its IP and mode, for the header and for
 * BPF. Everything that unwinds has had the interrupted ones.
 */
static void ibs_sampled_regs(struct pt_regs *sampled, struct pt_regs *regs, const u64 *r,
			     u32 origin)
{
	bool user = !(origin & (IBS_FROM_KERNEL | IBS_FROM_GUEST));

	/* The kernel's registers have no place beside a user IP. */
	if (user && !user_mode(regs))
		*sampled = current->mm ? *task_pt_regs(current) : (struct pt_regs){};
	else
		*sampled = *regs;

	if (origin & IBS_FROM_UNKNOWN_IP) {
		sampled->flags &= ~PERF_EFLAGS_EXACT;
	} else {
		set_linear_ip(sampled, r[IBS_POS_IP]);
		sampled->flags |= PERF_EFLAGS_EXACT;
	}
}

void ibs_lose(struct ibs_sampler *s, struct ibs_event *ev)
{
	s->stats.lost++;
	perf_log_lost_samples(ev->event, 1);
}

/* The core would credit such a sample to the wrong task, or a guest's to the host. */
static bool ibs_unattributable(const struct perf_event *event, u32 origin)
{
	if ((origin & IBS_FROM_GUEST) && (origin & IBS_FROM_HOST))
		return true;
	return (origin & IBS_FROM_LONG_AGO) && !(event->attach_state & PERF_ATTACH_TASK);
}

/* ->read() leaves a held sampler alone, so publish the counts that this sample may show. */
static void ibs_publish_counts(struct ibs_sampler *s, const struct perf_event *event)
{
	unsigned long slots = BIT(event->hw.idx);
	unsigned int slot;

	if (event->attr.sample_type & PERF_SAMPLE_READ)
		slots = s->active;

	for_each_set_bit(slot, &slots, IBS_NR_SLOTS) {
		struct ibs_event *ev = s->slots[slot];

		ibs_event_publish(ev, ibs_event_value(ev, ibs_event_ops(s, ev, 0)));
	}
}

/* Return whether the event must stop. */
static noinline int ibs_output_core(struct ibs_sampler *s, struct ibs_event *ev, const u64 *r,
				    u32 origin, struct pt_regs *regs)
{
	DEFINE_RAW_FLEX(struct perf_branch_stack, branches, entries, 1);
	struct perf_sample_data *data = &s->data;
	struct perf_event *event = ev->event;
	struct pt_regs sampled;
	struct ibs_raw raw;

	if (ibs_unattributable(event, origin)) {
		ibs_lose(s, ev);
		return perf_event_account_interrupt(event);
	}

	ibs_time_next_nmi();
	ibs_publish_counts(s, event);
	ibs_fill_sample(data, &raw, ev, r, origin);

	if (has_branch_stack(event)) {
		branches->nr = !(origin & IBS_FROM_UNKNOWN_IP) &&
			       ibs_branch_entry(ev, r, origin & IBS_FROM_GUEST, branches->entries);
		branches->hw_idx = -1ULL;
		perf_sample_save_brstack(data, event, branches, NULL);
	}

	/* Not every supported core withholds these by itself. */
	if ((event->attr.sample_type & PERF_SAMPLE_REGS_INTR) && event->attr.exclude_kernel &&
	    !user_mode(regs)) {
		data->regs_intr = (struct perf_regs){ .abi = PERF_SAMPLE_REGS_ABI_NONE };
		data->dyn_size += sizeof(u64);
		data->sample_flags |= PERF_SAMPLE_REGS_INTR;
	}

	/*
	 * A call chain, registers and a stack only fit together if they come
	 * from one instant, and the sampled op's is gone. Take them all from
	 * the interrupt, and keep the core from taking any again.
	 */
	perf_prepare_sample(data, event, regs);
	if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
		data->sample_flags |= PERF_SAMPLE_REGS_USER;

	ibs_sampled_regs(&sampled, regs, r, origin);
	return perf_event_overflow(event, data, &sampled);
}

/* Make a sample that is not plain. */
void ibs_output_other(struct ibs_sampler *s, struct ibs_event *ev, u32 origin,
		      struct pt_regs *regs)
{
	const u64 *r = s->regs;

	/* On a copy: the next owner may have other rights. */
	if (ibs_has_secret(r, ev->hide))
		r = ibs_redact(&ibs_cpu, s->unit, r, ev->hide, s->redacted);

	if (!(ev->flags & IBS_EVENT_DIRECT) || ibs_needs_core(ev, origin)) {
		if (ibs_output_core(s, ev, r, origin, regs))
			ibs_stop_at_limit(s, ev);
	} else if (s->unit == IBS_OP) {
		ibs_output_direct(s, IBS_OP, ev, r, regs, false);
	} else {
		ibs_output_direct(s, IBS_FETCH, ev, r, regs, false);
	}
}
