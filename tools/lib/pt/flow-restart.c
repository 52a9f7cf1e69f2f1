// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Going on from a TIP after a gap. If that TIP was deferred, the last bits of the TNT
 * before it are of branches after it, and nothing says how many. So each number is
 * tried against the code, and the flow goes on only if one alone fits.
 */
#include "pt/flow-walk.h"

#define TRIAL_BLOCKS 512
#define MAX_DEFERRED_TIPS 64
#define LONG_TNT_BITS 47

struct trial {
	uint64_t bits;
	const struct pt_event *event, *end;
	uint64_t returns[FLOW_RETURN_STACK];
	unsigned int depth;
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

	if (trial->bits == NO_BITS)
		trial->bits = trial->event++->value;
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
		} else {
			return false;
		}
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
	       tip[1].kind == PT_KIND_TNT && tip[1].time == tnt->time;
}

uint64_t hwclock_flow_bits_after(struct flow_walk *walk,
				 const struct pt_event *tip)
{
	const struct pt_event *tnt = tnt_before(walk, tip);
	uint64_t found = 0;
	int most;

	if (!tnt)
		return NO_BITS;
	most = was_sent_for_tip(walk, tnt, tip) ? 0 : tnt->last_bits;
	for (int count = 0; count <= most; count++) {
		uint64_t bits = tnt->value
				<< (63 - __builtin_ctzll(tnt->value) - count);
		struct trial trial = { .bits = bits,
				       .event = tip + 1,
				       .end = walk->end };

		if (!fits(walk, &trial, tip->ip))
			continue;
		/* A loop fits with any number, but the kernel's last branches are its own. */
		if (!count && tip->ip == walk->state.user_ip)
			return bits;
		if (found)
			return 0;
		found = bits;
	}
	return found;
}
