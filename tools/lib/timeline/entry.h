/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What is kept of a record, in a table that is sorted by time. */
#ifndef HWCLOCK_TIMELINE_ENTRY_H
#define HWCLOCK_TIMELINE_ENTRY_H

#include <string.h>

#include "base/batcher.h"
#include "machine/threads.h"

/* Entries of one record come in this order. */
enum entry_type {
	ENTRY_SWITCH_OUT,
	ENTRY_SWITCH_IN,
	ENTRY_SAMPLE,
	ENTRY_WAKEUP,
	ENTRY_IRQ_ENTRY,
	ENTRY_IRQ_EXIT,
	ENTRY_SOFTIRQ_RAISE,
	ENTRY_MIGRATION,
	ENTRY_WAITING,
	ENTRY_LOST_RECORDS,
	ENTRY_LOST_SAMPLES,
	ENTRY_MAP,
	ENTRY_COMM,
	ENTRY_FORK,
	ENTRY_EXIT,
	ENTRY_TRACE_START,
};

#define ENTRY_NO_EVSEL UINT16_MAX

/*
 * A sample of sched:sched_switch or of a wake-up makes up to three entries. The table
 * has only the sample's, into which the others are folded.
 */
enum entry_fold {
	FOLD_NONE,
	FOLD_BLOCK,
	FOLD_PREEMPTION,
	FOLD_WAKEUP,
};

/* What else a tracepoint of the scheduler or of an interrupt says. */
enum sched_flag {
	SCHED_IN_HARDIRQ = 1 << 0,
	SCHED_IN_SOFTIRQ = 1 << 1,
	SCHED_TO_IDLE = 1 << 2, /* and not to a task of another PID namespace */
	SCHED_STOPPED = 1 << 3, /* by a signal or a debugger */
	SCHED_NEW_TASK = 1 << 4, /* its first wake-up */
	SCHED_DEAD = 1 << 5, /* its last switch */
	SCHED_VM_EXIT = 1 << 6, /* a sample of kvm:kvm_exit */
};

#define SCHED_IN_INTERRUPT (SCHED_IN_HARDIRQ | SCHED_IN_SOFTIRQ)

#define ENTRY_MAX_UNFOLDED 3

struct entry {
	uint64_t time; /* on the file's clock; 0 when unknown */
	uint64_t pos; /* of the record */
	union {
		struct {
			uint64_t ip, period;
			union {
				uint64_t addr;
				struct task other; /* while it is folded */
				uint64_t guest_ip; /* of a VM exit */
			};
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
		} wakeup;
		struct {
			struct task task; /* that is moved */
			int32_t from_cpu, to_cpu;
		} migration;
		struct {
			const char *name;
			bool soft;
			uint8_t vector; /* of a softirq */
		} irq;
		struct {
			uint64_t since; /* when switches began to be recorded */
			int32_t cpu; /* for which it waits, or -1 */
			uint8_t state; /* enum note_state */
			bool has_stack;
		} waiting;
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
	uint8_t fold;
	uint8_t sched_flags;
	union {
		/* A sample with the same call chain lies so many bytes before this one. */
		uint32_t same_chain;
		/* With SCHED_VM_EXIT: the low bits of the tracepoint's fields. */
		struct {
			uint16_t reason;
			uint8_t isa : 7, reason_is_wider : 1;
			uint8_t info;
		} vm_exit;
	};
};

static inline int entry_append(struct batcher *batcher,
			       const struct entry *entry)
{
	void *room;
	int err = batcher_append(batcher, &room);

	if (!err)
		memcpy(room, entry, sizeof(*entry));
	return err;
}

static inline bool entry_is_switch(const struct entry *entry)
{
	return entry->type == ENTRY_SWITCH_OUT ||
	       entry->type == ENTRY_SWITCH_IN;
}

/* Gives how many entries @folded makes. */
static inline size_t entry_unfold(const struct entry *folded,
				  struct entry list[ENTRY_MAX_UNFOLDED])
{
	struct task other = folded->sample.other;
	bool wakes = folded->fold == FOLD_WAKEUP;
	struct entry *at = list, *sample;

	if (!wakes) {
		*at = *folded;
		at->type = ENTRY_SWITCH_OUT;
		at->sched.other = other;
		at->sched.has_other = at->sched.inferred = true;
		at->sched.preempted = folded->fold == FOLD_PREEMPTION;
		at++;
	}
	if (!wakes && other.tid >= 0) {
		*at = *folded;
		at->type = ENTRY_SWITCH_IN;
		at->task = other;
		at->sched.other = folded->task;
		at->sched.has_other = at->sched.inferred = true;
		at->sched.preempted = false;
		at++;
	}
	sample = at++;
	*sample = *folded;
	sample->sample.addr = 0;
	if (wakes) {
		*at = *folded;
		at->type = ENTRY_WAKEUP;
		at->wakeup.task = other;
		at++;
	}
	for (struct entry *entry = list; entry < at; entry++) {
		entry->fold = FOLD_NONE;
		if (entry != sample) {
			entry->flags = 0;
			entry->sample_of_switch = false;
		}
	}
	return at - list;
}

#endif /* HWCLOCK_TIMELINE_ENTRY_H */
