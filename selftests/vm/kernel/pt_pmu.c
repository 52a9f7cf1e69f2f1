// SPDX-License-Identifier: GPL-2.0
/* The PMU and its AUX buffers. It accepts no event that a Skylake refuses. */
#include <linux/slab.h>

#include <asm/tsc.h>

#include "pt.h"

#define PT_CFG_VALID                                                 \
	(PT_CFG_PASSTHROUGH | PT_CFG_CYC | PT_CFG_MTC | PT_CFG_TSC | \
	 PT_CFG_NORETCOMP | PT_CFG_BRANCH | PT_CFG_MTC_PERIOD |      \
	 PT_CFG_CYC_THRESH | PT_CFG_PSB_PERIOD)

DEFINE_PER_CPU(struct pt_unit, pt_units);

static void begin_output(struct pt_unit *pt)
{
	pt->buf = perf_aux_output_begin(&pt->handle, pt->event);
	pt->written = 0;
}

static unsigned long write_offset(struct pt_unit *pt)
{
	return (pt->handle.head + pt->written) & (pt->buf->size - 1);
}

static void end_output(struct pt_unit *pt)
{
	unsigned long size = pt->written;

	if (!pt->buf)
		return;
	/* As with the real driver, a snapshot's head is an offset that wraps. */
	if (pt->buf->snapshot) {
		pt->handle.head = write_offset(pt);
		size = pt->buf->size;
	}
	perf_aux_output_end(&pt->handle, size);
	pt->buf = NULL;
}

void pt_write(struct pt_unit *pt, u64 bytes, unsigned int count)
{
	struct pt_buffer *buf = pt->buf;

	if (!buf)
		return;
	if (!buf->snapshot && pt->written + count >= pt->handle.size) {
		buf->psb_due = 0;
		perf_aux_output_flag(&pt->handle, PERF_AUX_FLAG_TRUNCATED);
		end_output(pt);
		return;
	}

	buf->psb_due -= min_t(unsigned long, buf->psb_due, count);
	for (; count; count--, bytes >>= 8, pt->written++) {
		unsigned long offset = write_offset(pt);
		u8 *page = buf->pages[offset >> PAGE_SHIFT];

		page[offset_in_page(offset)] = bytes;
	}
}

/* What the real driver's interrupt does at the watermark. */
void pt_publish(struct pt_unit *pt)
{
	if (!pt->buf || pt->buf->snapshot ||
	    pt->handle.head + pt->written < pt->handle.wakeup)
		return;
	end_output(pt);
	begin_output(pt);
}

static void pt_start(struct perf_event *event, int flags)
{
	struct pt_unit *pt = this_cpu_ptr(&pt_units);

	if (pt->event)
		return;
	pt->event = event;
	begin_output(pt);
	if (!pt->buf) {
		pt->event = NULL;
		return;
	}

	pt->config = event->attr.config;
	if (!(pt->config & PT_CFG_PASSTHROUGH))
		pt->config |= PT_CFG_BRANCH;
	event->hw.state = 0;
	perf_event_itrace_started(event);
	pt_step_start(pt);
}

static void pt_stop(struct perf_event *event, int flags)
{
	struct pt_unit *pt = this_cpu_ptr(&pt_units);

	event->hw.state = PERF_HES_STOPPED;
	if (pt->event != event)
		return;
	pt_step_stop(pt);
	end_output(pt);
	pt->event = NULL;
}

static int pt_add(struct perf_event *event, int flags)
{
	if (this_cpu_read(pt_units.event))
		return -EBUSY;
	event->hw.state = PERF_HES_STOPPED;
	if (!(flags & PERF_EF_START))
		return 0;
	pt_start(event, 0);
	return event->hw.state ? -EINVAL : 0;
}

static void pt_read(struct perf_event *event)
{
}

static long pt_snapshot_aux(struct perf_event *event,
			    struct perf_output_handle *to, unsigned long size)
{
	struct pt_unit *pt = this_cpu_ptr(&pt_units);
	unsigned long end;

	if (!pt->buf || !pt->buf->snapshot)
		return 0;
	end = write_offset(pt);
	return perf_output_copy_aux(&pt->handle, to, end - size, end);
}

static void *pt_setup_aux(struct perf_event *event, void **pages, int count,
			  bool snapshot)
{
	struct pt_buffer *buf;

	/* The real driver offers no AUX sampling from a buffer being read. */
	if (event->attr.aux_sample_size && !snapshot)
		return NULL;
	buf = kzalloc(sizeof(*buf), GFP_KERNEL);
	if (!buf)
		return NULL;
	buf->pages = pages;
	buf->size = (unsigned long)count << PAGE_SHIFT;
	buf->snapshot = snapshot;
	return buf;
}

static void pt_free_aux(void *buf)
{
	kfree(buf);
}

static int pt_event_init(struct perf_event *event)
{
	u64 config = event->attr.config;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if ((config & ~PT_CFG_VALID) ||
	    ((config & PT_CFG_BRANCH) && !(config & PT_CFG_PASSTHROUGH)) ||
	    !(PT_MTC_PERIODS & BIT(FIELD_GET(PT_CFG_MTC_PERIOD, config))) ||
	    !(PT_CYC_THRESHOLDS & BIT(FIELD_GET(PT_CFG_CYC_THRESH, config))) ||
	    !(PT_PSB_PERIODS & BIT(FIELD_GET(PT_CFG_PSB_PERIOD, config))))
		return -EINVAL;
	return 0;
}

static struct pmu pt_pmu = {
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
	.attr_groups = pt_sysfs_groups,
	.task_ctx_nr = perf_sw_context,
	.event_init = pt_event_init,
	.add = pt_add,
	.del = pt_stop,
	.start = pt_start,
	.stop = pt_stop,
	.read = pt_read,
	.setup_aux = pt_setup_aux,
	.free_aux = pt_free_aux,
	.snapshot_aux = pt_snapshot_aux,
};

static int __init pt_init(void)
{
	if (!tsc_khz || boot_cpu_has(X86_FEATURE_INTEL_PT))
		return -ENODEV;
	return pt_step_init() ?: perf_pmu_register(&pt_pmu, "intel_pt", -1);
}
arch_initcall(pt_init);
