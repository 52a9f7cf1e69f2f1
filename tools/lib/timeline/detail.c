// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Events in words. */
#include <inttypes.h>
#include <stdio.h>

#include "perfdata/tracepoint.h"
#include "timeline/private.h"

const char *hwclock_kind_name(enum hwclock_kind kind)
{
	static const char *const names[] = {
		"sample", "switch-in", "switch-out", "mark", "lost", "error",
		"tsc",	  "mtc",       "cyc",	     "cbr",  "pge",  "pgd",
		"ovf",	  "ptw",       "power",	     "exit",
	};

	return (size_t)kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

uint64_t hwclock_cbr_mhz(const struct hwclock_timeline *timeline,
			 unsigned int cbr)
{
	uint64_t khz = timeline->info.tsc_khz;
	uint64_t nonturbo = timeline->setup.config.nonturbo;

	return khz && nonturbo ? (cbr * khz / nonturbo + 500) / 1000 :
				 cbr * PT_BUS_MHZ;
}

/* Packets hold a C-state as MWAIT's hint does: 0 is C1, and 15 is C0. */
static unsigned int c_state(uint64_t payload, int shift)
{
	return ((payload >> shift) + 1) & 15;
}

static void describe_power(const struct pt_event *event, char *text,
			   size_t size)
{
	uint64_t bits = event->value;

	if (event->cause == PT_POWER_MWAIT)
		snprintf(text, size, "mwait hints=0x%x extensions=0x%x",
			 (unsigned int)bits & 0xff,
			 (unsigned int)(bits >> 32) & 3);
	else if (event->cause == PT_POWER_ENTRY)
		snprintf(text, size, "entry C%u.%u%s", c_state(bits, 12),
			 c_state(bits, 8), bits & 0x80 ? " by hardware" : "");
	else if (event->cause == PT_POWER_EXIT)
		snprintf(text, size, "exit last=C%u deepest=C%u reason=0x%x",
			 c_state(bits, 4), c_state(bits, 0),
			 (unsigned int)(bits >> 8) & 15);
	else
		snprintf(text, size, "execution stopped");
}

static void describe_error(const struct pt_event *event, char *text,
			   size_t size)
{
	if (event->cause == PT_BAD_PACKET)
		snprintf(text, size,
			 "bad packet 0x%02" PRIx64 "; skipped to the next PSB",
			 event->value);
	else if (event->cause == PT_BAD_TSC)
		snprintf(
			text, size,
			"TSC packet with a false time; skipped to the next PSB");
	else if (event->cause == PT_BEFORE_PSB)
		snprintf(text, size,
			 "%" PRIu64
			 " bytes before the first PSB cannot be decoded",
			 event->value);
	else if (event->cause == PT_NO_PSB)
		snprintf(text, size, "no PSB packet in %" PRIu64 " bytes",
			 event->value);
	else
		snprintf(text, size, "the trace ends inside a packet");
}

void hwclock_describe_pt(const struct hwclock_timeline *timeline,
			 const struct pt_event *event, char *text, size_t size)
{
	static const char *const causes[PT_SNAPSHOT_ENDS + 1] = {
		[PT_BY_PSB] = "by PSB+",
		[PT_BY_OVF] = "after overflow",
		[PT_DATA_LOST] = "trace data lost",
		[PT_SNAPSHOT_ENDS] = "snapshot ends",
	};

	*text = '\0';
	if (event->kind == HWCLOCK_KIND_CBR)
		snprintf(text, size, "%" PRIu64 " MHz",
			 hwclock_cbr_mhz(timeline, event->value));
	else if (event->kind == HWCLOCK_KIND_PTW)
		snprintf(text, size, "0x%" PRIx64, event->value);
	else if (event->kind == HWCLOCK_KIND_POWER)
		describe_power(event, text, size);
	else if (event->kind == HWCLOCK_KIND_ERROR)
		describe_error(event, text, size);
	else if (causes[event->cause])
		snprintf(text, size, "%s", causes[event->cause]);
}

static void describe_tracepoint(struct hwclock_timeline *timeline, uint64_t pos)
{
	struct hwclock_record record;
	struct hwclock_sample sample;

	hwclock_cursor_seek(&timeline->cursor, pos, timeline->file->size);
	if (!hwclock_cursor_next(&timeline->cursor, &record) &&
	    !hwclock_sample_parse(timeline->file, &record, &sample))
		hwclock_tracepoint_text(&sample, timeline->detail,
					sizeof(timeline->detail));
}

static void describe_entry(struct hwclock_timeline *timeline,
			   const struct entry *entry)
{
	const char *preempted =
		entry->flags & HWCLOCK_IS_PREEMPTED ? "preempted" : "";
	size_t size = sizeof(timeline->detail);
	char *text = timeline->detail;

	if (entry->flags & HWCLOCK_IS_TRACEPOINT)
		describe_tracepoint(timeline, entry->pos);
	else if (entry->kind == HWCLOCK_KIND_LOST)
		snprintf(text, size, "%" PRIu64 " %s lost", entry->value,
			 entry->flags & ENTRY_LOST_SAMPLES ? "samples" :
							     "records");
	else if (entry->flags & ENTRY_HAS_OTHER)
		snprintf(text, size, "%s_tid=%d%s%s",
			 entry->kind == HWCLOCK_KIND_SWITCH_IN ? "prev" :
								 "next",
			 entry->other.tid, *preempted ? " " : "", preempted);
	else if (*preempted)
		snprintf(text, size, "%s", preempted);
}

const char *hwclock_timeline_detail(struct hwclock_timeline *timeline)
{
	const struct pass *pass = &timeline->pass;
	const struct hwclock_event *event = &pass->event;
	const struct hwclock_timeline_mark *mark;

	timeline->detail[0] = '\0';
	if (!pass->started || pass->status ||
	    HWCLOCK_KIND_BIT(event->kind) & HWCLOCK_KINDS_TIMING)
		return timeline->detail;
	if (event->queue >= 0) {
		hwclock_describe_pt(timeline, pass->last_pt, timeline->detail,
				    sizeof(timeline->detail));
	} else if (event->kind == HWCLOCK_KIND_MARK) {
		mark = &pass->filter.selection.marks[event->value];
		if (mark->end)
			snprintf(timeline->detail, sizeof(timeline->detail),
				 "end=%" PRIu64 " ticks=%" PRIu64, mark->end,
				 mark->end - mark->tsc);
	} else {
		describe_entry(timeline, &pass->last_entry);
	}
	return timeline->detail;
}
