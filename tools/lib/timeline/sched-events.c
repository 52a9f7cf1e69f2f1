// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "perfdata/tracepoint.h"
#include "timeline/sched-events.h"

/* A tracepoint's third byte says in which context it fired. */
#define COMMON_FLAGS_OFFSET 2
#define FLAG_HARDIRQ_OR_NMI (0x08 | 0x40)
#define FLAG_SOFTIRQ 0x10

enum meaning {
	MEANS_NOTHING,
	MEANS_SWITCH,
	MEANS_WAKEUP,
	MEANS_FIRST_WAKEUP,
	MEANS_MIGRATION,
	MEANS_IRQ,
	MEANS_SOFTIRQ,
	MEANS_SOFTIRQ_RAISE,
	MEANS_IRQ_EXIT,
};

/* The fields are looked up once, since a recording has millions of these samples. */
struct sched_format {
	enum meaning meaning;
	const void *fields[3];
};

static const struct {
	const char *name;
	enum meaning meaning;
	const char *fields[3];
} tracepoints[] = {
	{ "sched_switch",
	  MEANS_SWITCH,
	  { "next_pid", "prev_state", "prev_pid" } },
	{ "sched_waking", MEANS_WAKEUP, { "pid" } },
	{ "sched_wakeup", MEANS_WAKEUP, { "pid" } },
	{ "sched_wakeup_new", MEANS_FIRST_WAKEUP, { "pid" } },
	{ "sched_migrate_task",
	  MEANS_MIGRATION,
	  { "pid", "dest_cpu", "orig_cpu" } },
	{ "softirq_raise", MEANS_SOFTIRQ_RAISE, { "vec" } },
	{ "irq_handler_entry", MEANS_IRQ, { "name" } },
	{ "softirq_entry", MEANS_SOFTIRQ, { "vec" } },
	{ "irq_handler_exit", MEANS_IRQ_EXIT, { NULL } },
	{ "softirq_exit", MEANS_IRQ_EXIT, { NULL } },
};

bool hwclock_has_tracepoint(const struct hwclock_perfdata *file,
			    const char *name)
{
	for (size_t i = 0; i < file->nr_evsels; i++) {
		if (!strcmp(hwclock_tracepoint_name(file->evsels[i]), name))
			return true;
	}
	return false;
}

int hwclock_sched_reader_init(struct sched_reader *reader,
			      const struct hwclock_perfdata *file)
{
	/* That one fires in the waker, and sched_wakeup often on the CPU of the woken. */
	bool has_waking = hwclock_has_tracepoint(file, "sched_waking");
	int err = hwclock_calloc(&reader->formats, file->nr_evsels,
				 sizeof(*reader->formats));

	reader->file = file;
	for (size_t i = 0; !err && i < file->nr_evsels; i++) {
		const char *name = hwclock_tracepoint_name(file->evsels[i]);
		struct sched_format *format = &reader->formats[i];

		for (size_t j = 0; j < ARRAY_SIZE(tracepoints); j++) {
			if (strcmp(name, tracepoints[j].name) != 0 ||
			    (has_waking && !strcmp(name, "sched_wakeup")))
				continue;
			format->meaning = tracepoints[j].meaning;
			for (size_t k = 0; k < ARRAY_SIZE(format->fields) &&
					   tracepoints[j].fields[k];
			     k++)
				format->fields[k] = hwclock_tracepoint_format(
					file->evsels[i],
					tracepoints[j].fields[k]);
		}
	}
	return err;
}

void hwclock_sched_reader_free(struct sched_reader *reader)
{
	hwclock_map_free(&reader->aliases);
	free(reader->formats);
}

static int add_alias(struct sched_reader *reader, int32_t kernel_tid,
		     struct task task)
{
	size_t known = reader->aliases.count;
	struct task *alias = map_get(&reader->aliases, kernel_tid, struct task);

	if (!alias)
		return HWCLOCK_ESYS;
	if (reader->aliases.count > known)
		*alias = task;
	/* The kernel has given the number to a second thread. */
	else if (alias->tid != task.tid)
		*alias = NO_TASK;
	return 0;
}

/* A sample is taken in the thread that leaves, so it has both its numbers. */
static int learn_from(struct sched_reader *reader,
		      const struct hwclock_record *record)
{
	const struct sched_format *format;
	struct hwclock_sample sample;
	struct hwclock_field prev;

	if (record->header->type != PERF_RECORD_SAMPLE ||
	    hwclock_sample_parse(reader->file, record, &sample) ||
	    sample.tid < 0)
		return 0;
	format = &reader->formats[sample.evsel->index];
	if (format->meaning != MEANS_SWITCH ||
	    !hwclock_tracepoint_read(&sample, format->fields[2], &prev) ||
	    !prev.value)
		return 0;
	reader->differs |= (int32_t)prev.value != sample.tid;
	return add_alias(reader, prev.value,
			 (struct task){ sample.pid, sample.tid });
}

/* A thread is switched in before it is switched out, so this reads ahead. */
static int learn(struct sched_reader *reader)
{
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err = 0;

	reader->learnt = true;
	hwclock_cursor_init(&cursor, reader->file, 0, reader->file->size);
	/* One thread may have the same two numbers by chance, but not two. */
	while (!err && (reader->differs || reader->aliases.count < 2))
		err = hwclock_cursor_next(&cursor, &record) ?:
			      learn_from(reader, &record);
	hwclock_cursor_close(&cursor);
	return err == HWCLOCK_END ? 0 : err;
}

/* NO_TASK when it has no number in the namespace. */
static int translate(struct sched_reader *reader, int32_t kernel_tid,
		     struct task *task)
{
	int err = reader->learnt ? 0 : learn(reader);
	const struct task *alias =
		reader->differs ? map_find(&reader->aliases, kernel_tid) : NULL;

	*task = alias ? *alias :
		!reader->differs || !kernel_tid ?
			(struct task){ -1, kernel_tid } :
			NO_TASK;
	return err;
}

static const char *softirq_name(uint64_t vector)
{
	static const char *const names[] = { "HI",	"TIMER", "NET_TX",
					     "NET_RX",	"BLOCK", "IRQ_POLL",
					     "TASKLET", "SCHED", "HRTIMER",
					     "RCU" };

	return vector < ARRAY_SIZE(names) ? names[vector] : "softirq";
}

bool hwclock_sched_has_meaning(const struct sched_reader *reader,
			       const struct hwclock_evsel *evsel)
{
	return reader->formats[evsel->index].meaning != MEANS_NOTHING;
}

static uint8_t context_of(const struct hwclock_sample *sample)
{
	uint8_t flags = ((const uint8_t *)sample->raw)[COMMON_FLAGS_OFFSET];

	if (flags & FLAG_HARDIRQ_OR_NMI)
		return SCHED_IN_HARDIRQ;
	return flags & FLAG_SOFTIRQ ? SCHED_IN_SOFTIRQ : 0;
}

/* For the tracepoints whose fields are numbers. */
static int parse_numbers(struct sched_reader *reader,
			 const struct sched_format *format,
			 const struct hwclock_sample *sample,
			 struct entry *entry)
{
	int32_t first, second = 0;

	if (!hwclock_tracepoint_int(sample, format->fields[0], &first) ||
	    ((format->meaning == MEANS_SWITCH ||
	      format->meaning == MEANS_MIGRATION) &&
	     !hwclock_tracepoint_int(sample, format->fields[1], &second)))
		return HWCLOCK_END;
	entry->sched_flags = context_of(sample);
	switch (format->meaning) {
	case MEANS_SWITCH:
		entry->type = ENTRY_SWITCH_OUT;
		entry->sched.preempted = !(second & TASK_STATE_MASK);
		if (second & TASK_STOPPED_OR_TRACED)
			entry->sched_flags |= SCHED_STOPPED;
		if (second & TASK_DEAD_OR_ZOMBIE)
			entry->sched_flags |= SCHED_DEAD;
		if (!first)
			entry->sched_flags |= SCHED_TO_IDLE;
		return translate(reader, first, &entry->sched.other);
	case MEANS_FIRST_WAKEUP:
	case MEANS_WAKEUP:
		entry->type = ENTRY_WAKEUP;
		if (format->meaning == MEANS_FIRST_WAKEUP)
			entry->sched_flags |= SCHED_NEW_TASK;
		return translate(reader, first, &entry->wakeup.task);
	case MEANS_MIGRATION:
		entry->type = ENTRY_MIGRATION;
		entry->migration.to_cpu = second;
		if (!hwclock_tracepoint_int(sample, format->fields[2],
					    &entry->migration.from_cpu))
			return HWCLOCK_END;
		return translate(reader, first, &entry->migration.task);
	default:
		entry->type = format->meaning == MEANS_SOFTIRQ ?
				      ENTRY_IRQ_ENTRY :
				      ENTRY_SOFTIRQ_RAISE;
		entry->irq.soft = true;
		entry->irq.vector = min_u64((uint32_t)first, NR_SOFTIRQS);
		entry->irq.name = softirq_name(first);
		return 0;
	}
}

int hwclock_sched_parse(struct sched_reader *reader,
			struct hwclock_machine *machine,
			const struct hwclock_sample *sample,
			struct entry *entry)
{
	const struct sched_format *format =
		&reader->formats[sample->evsel->index];
	struct hwclock_field name;

	switch (format->meaning) {
	case MEANS_IRQ_EXIT:
		entry->type = ENTRY_IRQ_EXIT;
		return 0;
	case MEANS_IRQ:
		entry->type = ENTRY_IRQ_ENTRY;
		if (!hwclock_tracepoint_read(sample, format->fields[0], &name))
			return HWCLOCK_END;
		return hwclock_machine_intern(machine, name.data, name.size,
					      &entry->irq.name);
	default:
		return parse_numbers(reader, format, sample, entry);
	}
}
