/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What is kept of a record, in a table that is sorted by time. */
#ifndef HWCLOCK_TIMELINE_ENTRY_H
#define HWCLOCK_TIMELINE_ENTRY_H

#include "machine/threads.h"

/* Entries of one record come in this order. */
enum entry_type {
	ENTRY_SWITCH_OUT,
	ENTRY_SWITCH_IN,
	ENTRY_SAMPLE,
	ENTRY_WAKEUP,
	ENTRY_IRQ_ENTRY,
	ENTRY_IRQ_EXIT,
	ENTRY_LOST_RECORDS,
	ENTRY_LOST_SAMPLES,
	ENTRY_MAP,
	ENTRY_COMM,
	ENTRY_FORK,
	ENTRY_EXIT,
	ENTRY_TRACE_START,
};

#define ENTRY_NO_EVSEL UINT16_MAX

struct entry {
	uint64_t time; /* on the file's clock; 0 when unknown */
	uint64_t pos; /* of the record */
	union {
		struct {
			uint64_t ip, addr, period;
		} sample;
		struct {
			struct task other; /* the next thread, or the last */
			bool has_other;
			bool preempted;
			bool inferred; /* from a sample of sched:sched_switch */
		} sched;
		struct {
			const char *name;
			bool own; /* the thread did it, so it was running */
			bool exec;
		} comm;
		struct {
			struct task task; /* that is woken */
			bool in_interrupt;
		} wakeup;
		struct {
			const char *name;
			bool soft;
		} irq;
		struct task parent; /* of a fork */
		size_t mapping; /* its index; the task is its process */
		uint64_t lost; /* how many */
	};
	struct task task;
	int32_t cpu; /* or -1 */
	uint16_t evsel;
	uint16_t flags; /* a sample's, of enum hwclock_event_flag */
	uint8_t type;
	bool sample_of_switch;
};

static inline bool entry_is_switch(const struct entry *entry)
{
	return entry->type == ENTRY_SWITCH_OUT ||
	       entry->type == ENTRY_SWITCH_IN;
}

#endif /* HWCLOCK_TIMELINE_ENTRY_H */
