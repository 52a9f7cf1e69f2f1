// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdio.h>

#include "timeline/describe.h"

const char *hwclock_kind_name(enum hwclock_kind kind)
{
	static const char *const names[] = {
		"sample", "switch-in", "switch-out", "mark",	  "lost",
		"error",  "tsc",       "mtc",	     "cyc",	  "cbr",
		"pge",	  "pgd",       "ovf",	     "ptw",	  "power",
		"exit",	  "call",      "return",     "interrupt", "resume",
		"wakeup",
	};

	return (size_t)kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

/* Packets hold a C-state as MWAIT's hint does: 0 is C1, and 15 is C0. */
static unsigned int c_state(uint64_t payload, int shift)
{
	return ((payload >> shift) + 1) & 15;
}

static void describe_power(const struct hwclock_event *event, char *text,
			   size_t size)
{
	uint64_t bits = event->pt.payload;

	if (event->pt.cause == HWCLOCK_PT_POWER_MWAIT)
		snprintf(text, size, "mwait hints=0x%x extensions=0x%x",
			 (unsigned int)bits & 0xff,
			 (unsigned int)(bits >> 32) & 3);
	else if (event->pt.cause == HWCLOCK_PT_POWER_ENTRY)
		snprintf(text, size, "entry C%u.%u%s", c_state(bits, 12),
			 c_state(bits, 8), bits & 0x80 ? " by hardware" : "");
	else if (event->pt.cause == HWCLOCK_PT_POWER_EXIT)
		snprintf(text, size, "exit last=C%u deepest=C%u reason=0x%x",
			 c_state(bits, 4), c_state(bits, 0),
			 (unsigned int)(bits >> 8) & 15);
	else
		snprintf(text, size, "execution stopped");
}

void hwclock_describe_error(enum hwclock_pt_cause cause, uint64_t value,
			    char *text, size_t size)
{
	if (cause == HWCLOCK_PT_BAD_PACKET)
		snprintf(text, size,
			 "bad packet 0x%02" PRIx64 "; skipped to the next PSB",
			 value);
	else if (cause == HWCLOCK_PT_BAD_TSC)
		snprintf(
			text, size,
			"TSC packet with a false time; skipped to the next PSB");
	else if (cause == HWCLOCK_PT_BEFORE_PSB)
		snprintf(text, size,
			 "%" PRIu64
			 " bytes before the first PSB cannot be decoded",
			 value);
	else if (cause == HWCLOCK_PT_NO_PSB)
		snprintf(text, size, "no PSB packet in %" PRIu64 " bytes",
			 value);
	else
		snprintf(text, size, "the trace ends inside a packet");
}

static void describe_pt(const struct hwclock_event *event, char *text,
			size_t size)
{
	static const char *const causes[HWCLOCK_PT_SNAPSHOT_ENDS + 1] = {
		[HWCLOCK_PT_BY_PSB] = "by PSB+",
		[HWCLOCK_PT_BY_OVF] = "after overflow",
		[HWCLOCK_PT_DATA_LOST] = "trace data lost",
		[HWCLOCK_PT_SNAPSHOT_ENDS] = "snapshot ends",
	};

	if (event->kind == HWCLOCK_KIND_CBR)
		snprintf(text, size, "%" PRIu64 " MHz", event->pt.mhz);
	else if (event->kind == HWCLOCK_KIND_PTW)
		snprintf(text, size, "0x%" PRIx64, event->pt.payload);
	else if (event->kind == HWCLOCK_KIND_POWER)
		describe_power(event, text, size);
	else if (event->kind == HWCLOCK_KIND_ERROR)
		hwclock_describe_error(event->pt.cause, event->pt.payload, text,
				       size);
	else if (causes[event->pt.cause])
		snprintf(text, size, "%s", causes[event->pt.cause]);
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

void hwclock_describe(const struct hwclock_event *event,
		      const struct entry *entry, char *text, size_t size)
{
	if (event->queue >= 0 && event->kind < HWCLOCK_KIND_CALL)
		describe_pt(event, text, size);
	else if (event->kind == HWCLOCK_KIND_SWITCH_IN ||
		 event->kind == HWCLOCK_KIND_SWITCH_OUT)
		describe_switch(entry, text, size);
	else if (event->kind == HWCLOCK_KIND_WAKEUP)
		snprintf(text, size, "woken_tid=%d", event->sched.other_tid);
	else if (event->kind == HWCLOCK_KIND_LOST)
		snprintf(text, size, "%" PRIu64 " %s lost", event->lost.count,
			 event->lost.samples ? "samples" : "records");
	else if (event->kind == HWCLOCK_KIND_MARK && event->mark->is_span)
		snprintf(text, size, "end=%" PRIu64 " ticks=%" PRIu64 "%s",
			 event->mark->end, event->mark->end - event->mark->tsc,
			 event->mark->is_open ? " open" : "");
}
