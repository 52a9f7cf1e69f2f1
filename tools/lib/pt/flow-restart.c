// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Going on from a TIP after a gap. If that TIP was deferred, the last bits of the TNT
 * before it are of branches after it, and nothing says how many. So each number is
 * tried against the code, and the flow goes on if one alone fits, or else from where all
 * that fit have come together.
 */
#include "pt/flow-walk.h"

#define TRIAL_BLOCKS 512
#define MAX_DEFERRED_TIPS 64
#define LONG_TNT_BITS 47
#define PATH_BITS 64

struct trial {
	uint64_t bits;
	const struct pt_event *event, *end;
	uint64_t returns[FLOW_RETURN_STACK];
	unsigned int depth;
	/* Where each bit of the TNTs right after the TIP has led. */
	uint64_t path[PATH_BITS];
	unsigned int path_size;
	bool on_path; /* the bits that are left are of those TNTs */
	const struct pt_event *path_end;
};

static const struct pt_event *next_event(struct trial *trial)
{
	while (trial->event < trial->end && !pt_event_is_flow(trial->event))
		trial->event++;
	if (trial->event == trial->end || (trial->event->kind != PT_KIND_TNT &&
					   trial->event->kind != PT_KIND_TIP))
		return NULL;
	return trial->event;
}

static bool take_bit(struct trial *trial)
{
	bool taken;

	if (trial->bits == NO_BITS) {
		trial->on_path = trial->event < trial->path_end;
		trial->bits = trial->event++->value;
	}
	taken = trial->bits >> 63;
	trial->bits <<= 1;
	return taken;
}

/* Whether the code at @ip can have made the packets, as far as it can be followed. */
static bool fits(struct flow_walk *walk, struct trial *trial, uint64_t ip)
{
	for (int i = 0; i < TRIAL_BLOCKS && trial->depth < FLOW_RETURN_STACK;
	     i++) {
		const struct block *block = hwclock_flow_look_up(walk, ip);
		const struct pt_event *next = next_event(trial);
		bool has_bit = trial->bits != NO_BITS ||
			       (next && next->kind == PT_KIND_TNT);

		if (!block->instructions || (!has_bit && !next))
			return true;
		if (block->kind == BLOCK_CALL ||
		    block->kind == BLOCK_RETPOLINE ||
		    block->kind == BLOCK_INDIRECT_CALL)
			trial->returns[trial->depth++] = block_end(block);

		if (block->kind < BLOCK_CONDITIONAL) {
			ip = block->target;
		} else if (block->kind == BLOCK_CONDITIONAL) {
			if (!has_bit)
				return false;
			ip = take_bit(trial) ? block->target : block_end(block);
		} else if (block->kind == BLOCK_RETURN && has_bit) {
			bool taken = take_bit(trial);

			if (!taken || !trial->depth)
				return taken;
			ip = trial->returns[--trial->depth];
		} else if (next && next->kind == PT_KIND_TIP) {
			trial->depth -= trial->depth &&
					block->kind == BLOCK_RETURN;
			ip = trial->event++->ip;
			trial->on_path = false;
		} else {
			return false;
		}
		if (block->kind >= BLOCK_CONDITIONAL && trial->on_path &&
		    trial->path_size < PATH_BITS)
			trial->path[trial->path_size++] = ip;
	}
	return true;
}

/* The TNT that @tip may have been held back for, or NULL. */
static const struct pt_event *tnt_before(const struct flow_walk *walk,
					 const struct pt_event *tip)
{
	for (int i = 0; i < MAX_DEFERRED_TIPS && tip > walk->first; i++) {
		tip--;
		if (tip->kind != PT_KIND_TIP && tip->kind != PT_KIND_TAKEN)
			return tip->kind == PT_KIND_TNT ? tip : NULL;
	}
	return NULL;
}

/* A TNT that is not full goes out only for the sake of a packet that comes after all its branches. */
static bool was_sent_for_tip(const struct flow_walk *walk,
			     const struct pt_event *tnt,
			     const struct pt_event *tip)
{
	return tnt->last_bits != PT_SHORT_TNT_BITS &&
	       tnt->last_bits != LONG_TNT_BITS && tip + 1 < walk->end &&
	       tip[1].kind == PT_KIND_TNT &&
	       !((tip[0].flags | tip[1].flags) & PT_AFTER_OTHER);
}

/* Forget the addresses in which @trial differs from the @common path. */
static void meet(struct trial *common, const struct trial *trial)
{
	common->path_size = min_u64(common->path_size, trial->path_size);
	for (unsigned int i = 0; i < common->path_size; i++) {
		if (common->path[i] != trial->path[i])
			common->path[i] = 0;
	}
}

static bool restart_on_path(const struct trial *common,
			    const struct pt_event *tip,
			    struct flow_restart *restart)
{
	*restart = (struct flow_restart){ .bits = NO_BITS };
	for (unsigned int i = 0; i < common->path_size; i++) {
		if (restart->bits == NO_BITS)
			restart->bits = tip[++restart->events].value;
		restart->bits <<= 1;
		restart->ip = common->path[i];
		if (restart->ip)
			return true;
	}
	return false;
}

bool hwclock_flow_find_restart(struct flow_walk *walk,
			       const struct pt_event *tip,
			       struct flow_restart *restart)
{
	const struct pt_event *tnt = tnt_before(walk, tip), *path_end = tip + 1;
	struct trial common = {};
	int most, found = 0;

	*restart = (struct flow_restart){ tip->ip, NO_BITS, 0 };
	if (!tnt)
		return true;
	while (path_end < walk->end && path_end - tip <= PATH_BITS &&
	       path_end->kind == PT_KIND_TNT)
		path_end++;
	most = was_sent_for_tip(walk, tnt, tip) ? 0 : tnt->last_bits;
	for (int count = 0; count <= most; count++) {
		uint64_t bits = tnt->value
				<< (63 - __builtin_ctzll(tnt->value) - count);
		struct trial trial = { .bits = bits,
				       .event = tip + 1,
				       .end = walk->end,
				       .path_end = path_end };

		if (!fits(walk, &trial, tip->ip))
			continue;
		/* The TIP of a return, from the kernel or from a call, is never deferred. */
		if (!count && (tip->ip == walk->state.user_ip ||
			       returns_to(&walk->state, tip->ip)))
			return true;
		restart->bits = bits;
		if (found++)
			meet(&common, &trial);
		else
			common = trial;
	}
	return found == 1 || restart_on_path(&common, tip, restart);
}
