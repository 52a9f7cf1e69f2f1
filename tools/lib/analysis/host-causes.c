// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/host-causes.h"
#include "analysis/host.h"
#include "pt/clock.h"

#define NR_PLACES 1024
/* The host's causes are handed to the guest's before there are so many. */
#define MAX_UNSETTLED 4096
/* Between a halt and a wake-up, a guest acknowledges the interrupt and sets its timer. */
#define MAX_EXITS_AFTER_HALT 16

struct exit_place {
	const struct hwclock_thread *thread;
	const char *name; /* the thread's, which changes at an exec */
	uint64_t ip;
	const struct known_stack *stack;
};

/* What the guest was doing during some of the host's pieces, which have it as their way. */
struct guest_side {
	struct way way;
	const struct hwclock_thread *vcpu;
	bool in_monitor, halted;
};

/* For each attribution of the guest's, one of the host's. */
struct host_share {
	struct attribution attribution;
	struct map guest_sides;
	uint64_t guest_time; /* that the host's pieces stand for */
};

static struct host_evidence *evidence_of(const struct attribution *attribution)
{
	return container_of(attribution->diverter, struct host_evidence,
			    diverter);
}

static const struct hwclock_thread *
thread_of_exit(const struct host_evidence *evidence,
	       const struct stored_exit *exit)
{
	return evidence->host->vcpus[exit->vcpu].thread;
}

/* The guest's cause for a step of the path on the host. */
static struct hwclock_cause translate(const struct hwclock_cause *step)
{
	const struct guest_side *side;
	struct hwclock_cause cause;
	bool is_vcpu;

	/* It was among so many that it has lost its details. */
	if (!step->via)
		return (struct hwclock_cause){ .state = HWCLOCK_CAUSE_UNKNOWN,
					       .ns = step->ns };
	side = container_of(way_of(step->via), const struct guest_side, way);
	cause = side->way.wait;
	is_vcpu = step->thread == side->vcpu;
	cause.ns = step->ns;
	cause.via_ns = cause.via ? step->ns : 0;
	if (step->state == HWCLOCK_CAUSE_RUNNABLE && is_vcpu &&
	    cause.state == HWCLOCK_CAUSE_RUNNING) {
		/* The guest's code is not why it had to wait. */
		cause.stack = NULL;
		cause.function = NULL;
	}
	if (step->state == HWCLOCK_CAUSE_RUNNABLE && is_vcpu &&
	    step->reason != HWCLOCK_REASON_THROTTLED) {
		cause.reason = HWCLOCK_REASON_STOLEN;
		cause.exit_reason = NULL;
		cause.host_reason = HWCLOCK_REASON_UNKNOWN;
		cause.by_thread = step->by_thread;
		cause.by_name = step->by_name;
		cause.by_stack = step->by_stack;
		return cause;
	}
	if (step->reason == HWCLOCK_REASON_THROTTLED ||
	    (!cause.host_reason && step->state != HWCLOCK_CAUSE_RUNNING))
		cause.host_reason = step->reason;
	cause.by_thread = step->thread;
	cause.by_name = step->name;
	/* Inside KVM, the stack says no more than the exit's reason. */
	if (!is_vcpu || side->in_monitor ||
	    step->state == HWCLOCK_CAUSE_BLOCKED)
		cause.by_stack = step->stack;
	return cause;
}

static void free_share(struct attribution *attribution)
{
	struct host_share *share = attribution->diverted;

	if (!share)
		return;
	hwclock_attribution_free(&share->attribution);
	hwclock_map_free(&share->guest_sides);
	free(share);
	attribution->diverted = NULL;
}

/* Move what has been found on the host to the guest's causes. */
static int settle(struct attribution *attribution)
{
	struct host_share *share = attribution->diverted;
	struct causes *causes;
	struct tally *tally;
	int err;

	if (!share)
		return 0;
	causes = &share->attribution.causes;
	err = hwclock_running_time_flush(&share->attribution.running, causes);
	/* The two recordings may differ in their units. */
	hwclock_causes_scale(causes, share->guest_time);
	map_for_each(&causes->tallies, tally)
		tally->cause = translate(&tally->cause);
	if (!err)
		err = hwclock_causes_add_all(&attribution->causes, causes);
	free_share(attribution);
	return err;
}

static struct host_share *get_share(struct attribution *attribution)
{
	struct host_share *share = attribution->diverted;

	if (share)
		return share;
	if (hwclock_calloc(&share, 1, sizeof(*share)))
		return NULL;
	share->attribution = (struct attribution){
		.flags = ATTRIBUTE_COMPETITORS,
		.causes.detail = BY_THREAD | BY_WAY,
		.running.waits = &evidence_of(attribution)->waits,
	};
	attribution->diverted = share;
	return share;
}

static const struct guest_side *get_side(struct host_share *share,
					 const struct guest_side *wanted)
{
	const struct hwclock_cause *cause = &wanted->way.wait;
	struct {
		struct cause_key cause;
		const void *via, *stack, *vcpu;
		uint64_t flags;
	} key = { .via = cause->via,
		  .stack = cause->stack,
		  .vcpu = wanted->vcpu,
		  .flags = wanted->in_monitor | cause->estimated << 1 };
	struct guest_side *side;

	hwclock_cause_key(&key.cause, cause, BY_THREAD);
	side = map_get(&share->guest_sides, key, struct guest_side);
	if (side && !side->vcpu) {
		*side = *wanted;
		side->way.anonymous = &side->way;
	}
	return side;
}

struct host_walk {
	struct host_share *share;
	const struct guest_side *side;
	uint64_t weight;
};

static int add_host_piece(void *context, const struct piece *piece)
{
	const struct host_walk *walk = context;
	struct piece tagged = *piece;

	tagged.via = &walk->side->way.wait;
	tagged.weight = walk->weight;
	return hwclock_attribute(&walk->share->attribution, &tagged);
}

/* Walk the path of the vCPU's thread from @start to @end, which are the host's times. */
static int walk_host(struct attribution *attribution,
		     const struct guest_side *side, const struct piece *piece,
		     uint64_t start, uint64_t end)
{
	struct host_walk walk = { get_share(attribution), NULL, piece->weight };
	/* A halted vCPU is idle, and waits for nobody in particular. */
	const struct path_visitor visitor = { .piece = add_host_piece,
					      .context = &walk,
					      .stays = side->halted };
	struct attribution *host;
	int err;

	if (walk.share)
		walk.side = get_side(walk.share, side);
	if (!walk.side)
		return HWCLOCK_ESYS;
	host = &walk.share->attribution;
	walk.share->guest_time += (piece->end - piece->start) * piece->weight;
	err = hwclock_walk_path(host->running.waits, side->vcpu, start, end,
				&visitor);
	if (err || host->causes.tallies.count + host->running.pools.count <
			   MAX_UNSETTLED)
		return err;
	return settle(attribution);
}

/* The guest's function at @ip, as a stack of one frame. NULL if it is unknown. */
static const struct known_stack *
place_of_exit(struct attribution *attribution,
	      const struct hwclock_cause *cause, const struct stored_exit *exit)
{
	struct sample_stacks *stacks = attribution->running.waits->stacks;
	struct exit_place *place =
		&evidence_of(attribution)
			 ->places[(exit->ip + cause->thread->index) % NR_PLACES];
	const struct hwclock_frame *frames;
	int count;

	if (place->ip == exit->ip && place->thread == cause->thread &&
	    place->name == cause->name)
		return place->stack;
	*place = (struct exit_place){ cause->thread, cause->name, exit->ip,
				      NULL };
	count = hwclock_symbols_locate(stacks->symbols, cause->thread,
				       exit->start, exit->ip, 0, &frames);
	if (count > 0 && frames[count - 1].function)
		place->stack = hwclock_know_stack(
			&stacks->known, &frames[count - 1].function, 1);
	return place->stack;
}

static uint64_t host_time_of(const struct stored_exit *exit, uint64_t time)
{
	if (time >= exit->end)
		return exit->host_end;
	if (time <= exit->start)
		return exit->host_start;
	return exit->host_start + pt_scale(time - exit->start,
					   exit->host_end - exit->host_start,
					   exit->end - exit->start);
}

static bool ran_throughout(struct host_evidence *evidence,
			   const struct hwclock_thread *thread, uint64_t start,
			   uint64_t end)
{
	const struct stored_interval interval = hwclock_schedule_interval(
		evidence->waits.schedule, thread, end);

	return interval.state == HWCLOCK_STATE_RUNNING &&
	       interval.start <= start;
}

/* @piece lies inside @exit, and the transition after it. */
static int add_exit(struct attribution *attribution,
		    const struct hwclock_cause *own, const struct piece *piece,
		    const struct stored_exit *exit)
{
	struct host_evidence *evidence = evidence_of(attribution);
	struct guest_side side = { .way.wait = *own,
				   .vcpu = thread_of_exit(evidence, exit),
				   .in_monitor = exit->in_monitor,
				   .halted = exit->halted };
	struct hwclock_cause *cause = &side.way.wait;
	uint64_t start = host_time_of(exit, piece->start);
	uint64_t end = host_time_of(exit, piece->end);
	struct piece outside = *piece;
	int err;

	if (own->state == HWCLOCK_CAUSE_BLOCKED) {
		cause->state = HWCLOCK_CAUSE_RUNNABLE;
		cause->estimated = true;
	} else if (own->state == HWCLOCK_CAUSE_RUNNING && exit->ip) {
		const struct known_stack *stack =
			place_of_exit(attribution, own, exit);

		if (stack)
			cause_set_stack(cause, &stack->to_user);
	}
	cause->reason = HWCLOCK_REASON_VM_EXIT;
	cause->exit_reason = exit->reason;
	cause->host_reason = exit->host_reason;
	cause->by_host = true;
	cause->by_thread = NULL;
	cause->by_name = NULL;
	cause->by_stack = NULL;
	outside.end = max_u64(piece->start, min_u64(piece->end, exit->end));
	if (exit->offset_changed || start >= end ||
	    (!exit->in_monitor &&
	     ran_throughout(evidence, side.vcpu, start, end)))
		outside.end = piece->start;
	if (outside.end > outside.start) {
		err = walk_host(attribution, &side, &outside, start, end);
		if (err)
			return err;
	}
	/* The rest is plain work of the vCPU's thread, as the whole of most exits is. */
	cause->by_thread = side.vcpu;
	cause->by_name = hwclock_thread_name(side.vcpu, end);
	return hwclock_attribute_time(attribution, cause, piece,
				      piece->end - outside.end);
}

/* Give the host the exits of @cpu that lie in @whole, and the guest the rest. */
static int cut_exits(struct attribution *attribution,
		     const struct hwclock_cause *cause,
		     const struct piece *whole, int32_t cpu)
{
	struct host_evidence *evidence = evidence_of(attribution);
	struct piece piece = *whole;
	struct stored_exit exit;
	bool found = false;
	int err = 0;

	for (; !err && piece.end > whole->start; piece.end = piece.start) {
		uint64_t back;

		/* Most exits give two pieces: the guest's time after it, and its own. */
		if (!found || exit.start >= piece.end)
			found = hwclock_exit_before(&evidence->exits, cpu,
						    piece.end, &exit);
		piece.start = whole->start;
		if (!found || piece.end > exit.until) {
			piece.start =
				max_u64(piece.start, found ? exit.until : 0);
			err = hwclock_attribute_own(attribution, cause, &piece,
						    false);
			continue;
		}
		back = exit.end + evidence->transition;
		if (piece.end > back) {
			piece.start = max_u64(piece.start, back);
			err = hwclock_attribute_own(attribution, cause, &piece,
						    true);
		} else {
			piece.start = max_u64(piece.start, exit.start);
			err = add_exit(attribution, cause, &piece, &exit);
		}
	}
	return err;
}

/* The halt that the interrupt at the end of @block broke. False unless its CPU was idle. */
static bool halt_before(struct attribution *attribution,
			const struct stored_interval *block,
			struct stored_exit *exit)
{
	const struct turn *turn =
		schedule_turn(attribution->running.waits->schedule,
			      block->waker_cpu, block->end);
	uint64_t time = block->end;

	if (!turn || turn->thread || turn->end < block->end)
		return false;
	for (int i = 0; i < MAX_EXITS_AFTER_HALT; i++) {
		if (!hwclock_exit_before(&evidence_of(attribution)->exits,
					 block->waker_cpu, time, exit) ||
		    exit->until < time || exit->start < turn->start)
			return false;
		if (exit->halted)
			return !exit->offset_changed;
		time = exit->start;
	}
	return false;
}

/*
 * A guest sees an interrupt only once its vCPU runs, so the end of a block can be
 * the host's delay. That starts when the host woke the vCPU; UINT64_MAX if it did not.
 */
static uint64_t start_of_delay(struct attribution *attribution,
			       const struct stored_interval *block)
{
	struct host_evidence *evidence = evidence_of(attribution);
	struct stored_interval interval;
	struct stored_exit halt;

	if (block->source == WAKE_THREAD || block->waker_cpu < 0 ||
	    !halt_before(attribution, block, &halt))
		return UINT64_MAX;
	for (uint64_t time = halt.host_end; time > halt.host_start;
	     time = interval.start) {
		interval = hwclock_schedule_interval(
			evidence->waits.schedule,
			thread_of_exit(evidence, &halt), time);
		if (interval.state == HWCLOCK_STATE_BLOCKED)
			return halt.start +
			       pt_scale(time - halt.host_start,
					halt.end - halt.start,
					halt.host_end - halt.host_start);
	}
	return UINT64_MAX;
}

static int add_block(struct attribution *attribution,
		     const struct hwclock_cause *cause,
		     const struct piece *whole)
{
	uint64_t delay = start_of_delay(attribution, whole->interval);
	struct piece late = *whole, asleep = *whole;
	int err;

	late.start = min_u64(max_u64(delay, whole->start), whole->end);
	asleep.end = late.start;
	err = cut_exits(attribution, cause, &late, whole->interval->waker_cpu);
	if (err)
		return err;
	return hwclock_attribute_own(attribution, cause, &asleep, false);
}

static int divert(struct attribution *attribution,
		  const struct hwclock_cause *cause, const struct piece *piece)
{
	const struct stored_interval *interval = piece->interval;

	if (cause->state == HWCLOCK_CAUSE_BLOCKED)
		return add_block(attribution, cause, piece);
	if (cause->state == HWCLOCK_CAUSE_RUNNABLE && interval->queue_cpu >= 0)
		return cut_exits(attribution, cause, piece,
				 interval->queue_cpu);
	if (interval->state == HWCLOCK_STATE_RUNNING && interval->cpu >= 0)
		return cut_exits(attribution, cause, piece, interval->cpu);
	return hwclock_attribute_own(attribution, cause, piece, false);
}

struct exit_storer {
	struct side_job job;
	struct host_evidence *evidence;
};

static int store_exits(struct side_job *job)
{
	struct host_evidence *evidence =
		container_of(job, struct exit_storer, job)->evidence;

	return hwclock_exits_store(&evidence->exits, evidence->host);
}

/* The exits and the schedule are two passes that share nothing. */
static int read_host(struct host_evidence *evidence)
{
	const struct hwclock_host_info *info = &evidence->host->info;
	struct exit_storer storer = {
		.job = { .run = store_exits,
			 .in_thread = info->recording->opts.threads > 1 },
		.evidence = evidence,
	};
	int err = hwclock_side_job_start(&storer.job);

	if (!err)
		err = hwclock_waits_open(&evidence->waits, info->recording,
					 info->symbols, NULL);
	if (!err)
		err = hwclock_side_job_wait(&storer.job);
	hwclock_side_job_close(&storer.job);
	return err;
}

int hwclock_host_evidence_open(struct host_evidence *evidence,
			       const struct hwclock_host *host,
			       const struct hwclock_recording *guest)
{
	int err;

	if (host->guest != guest || !host->info.symbols)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the selection's host must be joined with this recording, and have symbols");
	*evidence = (struct host_evidence){
		.diverter = { divert, settle, free_share },
		.host = host,
		.transition = hwclock_timebase_is_raw(guest->time) ?
				      host->info.transition :
				      hwclock_recording_duration_ns(
					      guest, host->info.transition),
	};
	err = hwclock_calloc(&evidence->places, NR_PLACES,
			     sizeof(*evidence->places));
	if (err)
		return err;
	return read_host(evidence);
}

int hwclock_host_evidence_error(const struct host_evidence *evidence)
{
	if (evidence->exits.lanes.error)
		return evidence->exits.lanes.error;
	return hwclock_waits_error(&evidence->waits);
}

void hwclock_host_evidence_close(struct host_evidence *evidence)
{
	hwclock_waits_close(&evidence->waits);
	hwclock_exits_free(&evidence->exits);
	free(evidence->places);
}
