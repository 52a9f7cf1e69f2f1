// SPDX-License-Identifier: GPL-2.0
/* The threads' intervals as the scheduler's tracepoints, which fill Perfetto's own tables. */

#include "../message.h"
#include "../text.h"
#include "exporter.h"

#define PRIORITY 120
#define IN_HARD_IRQ 0x08
#define COMM_MAX TEXT_ESCAPED_SIZE(64)

/* As the kernel has numbered them. Nothing means unknown, so "parked" stands for that. */
enum {
	TASK_RUNNABLE = 0,
	TASK_SLEEPING = 1,
	TASK_DEAD = 16,
	TASK_PARKED = 512
};

struct sched_writer {
	struct exporter *exporter;
	FILE *out; /* NULL while it only counts */
	uint64_t bytes, most;
	struct map
		cpus; /* the interval that ran last on each, until its end has been written */
};

static void put_event(struct sched_writer *writer, int32_t cpu, uint64_t time,
		      const struct hwclock_thread *thread,
		      Perfetto__KernelEvent *event)
{
	const struct exporter *exporter = writer->exporter;
	Perfetto__KernelEvents events = PERFETTO__KERNEL_EVENTS__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	event->timestamp =
		min_u64(max_u64(export_ns(exporter, time), exporter->start),
			exporter->end);
	event->tid = thread ? thread->tid : 0;
	events.cpu = cpu;
	events.n_event = 1;
	events.event = &event;
	events.clock = PERFETTO__KERNEL_EVENTS__CLOCK__GLOBAL;
	packet.kernel_events = &events;
	writer->bytes += packet_put(writer->out, &packet, SEQUENCE_TRACKS);
}

static char *comm_of(char text[COMM_MAX], const struct hwclock_thread *thread,
		     uint64_t time)
{
	text_escape(text, COMM_MAX,
		    thread ? hwclock_thread_name(thread, time) : "swapper");
	return text;
}

static int64_t state_after(const struct hwclock_interval *run)
{
	if (run->thread->died && run->end >= run->thread->died)
		return TASK_DEAD;
	if (run->next_state == HWCLOCK_STATE_UNKNOWN)
		return TASK_PARKED;
	return run->next_state == HWCLOCK_STATE_BLOCKED ? TASK_SLEEPING :
							  TASK_RUNNABLE;
}

/* @last or @next is NULL for a CPU that runs no thread that is shown. */
static void put_switch(struct sched_writer *writer,
		       const struct hwclock_interval *last,
		       const struct hwclock_interval *next)
{
	const struct hwclock_thread *from = last ? last->thread : NULL,
				    *to = next ? next->thread : NULL;
	uint64_t time = last ? last->end : next->start;
	Perfetto__KernelEvent event = PERFETTO__KERNEL_EVENT__INIT;
	Perfetto__Switch body = PERFETTO__SWITCH__INIT;
	char names[2][COMM_MAX];

	body.prev_comm = comm_of(names[0], from, time);
	body.prev_tid = from ? from->tid : 0;
	body.prev_state = last ? state_after(last) : TASK_RUNNABLE;
	body.next_comm = comm_of(names[1], to, time);
	body.next_tid = to ? to->tid : 0;
	body.prev_priority = body.next_priority = PRIORITY;
	event.sched_switch = &body;
	put_event(writer, (last ?: next)->cpu, time, from, &event);
}

static void put_wakeup(struct sched_writer *writer,
		       const struct hwclock_interval *block)
{
	Perfetto__KernelEvent event = PERFETTO__KERNEL_EVENT__INIT;
	Perfetto__Waking body = PERFETTO__WAKING__INIT;
	char name[COMM_MAX];

	body.comm = comm_of(name, block->thread, block->end);
	body.tid = block->thread->tid;
	event.has_flags = true;
	event.flags = block->woken_by_interrupt ? IN_HARD_IRQ : 0;
	event.sched_waking = &body;
	put_event(writer, block->waker_cpu, block->end, block->waker, &event);
}

static int add_interval(void *context, const struct hwclock_interval *interval)
{
	struct sched_writer *writer = context;
	struct exporter *exporter = writer->exporter;
	uint64_t end = export_ns(exporter, interval->end);
	struct hwclock_interval *last;

	if (!end || end < exporter->start ||
	    export_ns(exporter, interval->start) > exporter->end ||
	    !export_has_thread(exporter, interval->thread))
		return 0;
	if (interval->woken && interval->waker_cpu >= 0 && end <= exporter->end)
		put_wakeup(writer, interval);
	if (interval->state != HWCLOCK_STATE_RUNNING || interval->cpu < 0 ||
	    !export_has_cpu(exporter, interval->cpu))
		return 0;
	last = map_get(&writer->cpus, interval->cpu, struct hwclock_interval);
	if (!last || (writer->out && !map_get(&exporter->tabled,
					      interval->thread->index, bool)))
		return HWCLOCK_ESYS;
	if (last->thread && last->end != interval->start)
		put_switch(writer, last, NULL);
	put_switch(writer,
		   last->thread && last->end == interval->start ? last : NULL,
		   interval);
	*last = *interval;
	return writer->bytes > writer->most ? HWCLOCK_END : 0;
}

static int write_all(struct sched_writer *writer)
{
	int err = hwclock_thread_intervals(writer->exporter->reader->recording,
					   add_interval, writer);
	const struct hwclock_interval *last;

	map_for_each(&writer->cpus, last)
		put_switch(writer, last, NULL);
	hwclock_map_free(&writer->cpus);
	return err;
}

int export_sched_tables(struct exporter *exporter, uint64_t *room)
{
	struct sched_writer writer = { .exporter = exporter,
				       .most = *room / 2 };
	int err = write_all(&writer);

	if (err == HWCLOCK_END) {
		pr_info("the viewer's own scheduler tracks do not fit, and are left out");
		exporter->reduced = true;
		return 0;
	}
	if (err || !writer.bytes)
		return err;
	*room -= min_u64(writer.bytes, *room);
	writer = (struct sched_writer){ .exporter = exporter,
					.out = exporter->tracks.out,
					.most = UINT64_MAX };
	return write_all(&writer);
}
