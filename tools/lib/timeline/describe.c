// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdio.h>

#include "perfdata/tracepoint.h"
#include "timeline/describe.h"

const char *hwclock_kind_name(enum hwclock_kind kind)
{
	static const char *const names[] = {
		"sample", "switch-in", "switch-out", "mark", "lost", "error",
		"tsc",	  "mtc",       "cyc",	     "cbr",  "pge",  "pgd",
		"ovf",	  "ptw",       "power",	     "exit",
	};

	return (size_t)kind < ARRAY_SIZE(names) ? names[kind] : NULL;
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

void hwclock_describe_pt(const struct hwclock_recording *recording,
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
			 hwclock_cbr_mhz(recording, event->value));
	else if (event->kind == HWCLOCK_KIND_PTW)
		snprintf(text, size, "0x%" PRIx64, event->value);
	else if (event->kind == HWCLOCK_KIND_POWER)
		describe_power(event, text, size);
	else if (event->kind == HWCLOCK_KIND_ERROR)
		describe_error(event, text, size);
	else if (causes[event->cause])
		snprintf(text, size, "%s", causes[event->cause]);
}

static void describe_tracepoint(const struct entry *entry,
				struct hwclock_cursor *cursor, char *text,
				size_t size)
{
	struct hwclock_record record;
	struct hwclock_sample sample;

	hwclock_cursor_seek(cursor, entry->pos, cursor->file->size);
	if (!hwclock_cursor_next(cursor, &record) &&
	    !hwclock_sample_parse(cursor->file, &record, &sample) &&
	    sample.evsel->index == entry->evsel)
		hwclock_tracepoint_text(&sample, text, size);
}

static void describe_switch(const struct entry *entry, char *text, size_t size)
{
	if (entry->sched.has_other)
		snprintf(text, size, "%s_tid=%d%s",
			 entry->type == ENTRY_SWITCH_IN ? "prev" : "next",
			 entry->sched.other.tid,
			 entry->sched.preempted ? " preempted" : "");
	else if (entry->sched.preempted)
		snprintf(text, size, "preempted");
}

void hwclock_describe_entry(const struct entry *entry,
			    struct hwclock_cursor *cursor, char *text,
			    size_t size)
{
	*text = '\0';
	if (entry->flags & HWCLOCK_IS_TRACEPOINT)
		describe_tracepoint(entry, cursor, text, size);
	else if (entry_is_switch(entry))
		describe_switch(entry, text, size);
	else if (entry->type == ENTRY_LOST_RECORDS)
		snprintf(text, size, "%" PRIu64 " records lost", entry->lost);
	else if (entry->type == ENTRY_LOST_SAMPLES)
		snprintf(text, size, "%" PRIu64 " samples lost", entry->lost);
}
