// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The events that control flow needs: TNT bits, TIPs, and the FUPs of interrupts. */
#include "pt/instruction.h"
#include "pt/step.h"

#define MODE_LEAF(payload) ((payload) >> 5)
#define MODE_EXEC_LONG 1
#define MODE_EXEC_DEFAULT_32 2
#define MODE_TSX_INSIDE 1
#define MODE_TSX_ABORT 2

static struct pt_event *emit_branch(struct pt_decoder *d, enum pt_kind kind,
				    uint64_t time)
{
	struct pt_event *event = pt_emit(d, kind, time);

	event->flags |= d->state.after_other ? PT_AFTER_OTHER : 0;
	return event;
}

/* @payload has a 1 above its bits. */
static void add_bits(struct pt_decoder *d, uint64_t payload, uint64_t time)
{
	struct pt_batch *batch = d->batch;
	struct pt_event *last =
		&batch->events[batch->nr_events ? batch->nr_events - 1 : 0];
	int count = 63 - __builtin_clzll(payload | 1);
	uint64_t bits = (payload << 1 | 1) << (63 - count);

	if (!count)
		return;
	if (pt_joins_tnt(d, max_u64(count, PT_SHORT_TNT_BITS), time))
		last->value = (last->value & (last->value - 1)) |
			      bits >> (63 - __builtin_ctzll(last->value));
	else
		(last = emit_branch(d, PT_KIND_TNT, time))->value = bits;
	last->last_bits = count;
}

static inline struct pt_event *emit_ip(struct pt_decoder *d, enum pt_kind kind,
				       uint64_t time, bool has_ip)
{
	struct pt_event *event = emit_branch(d, kind, time);

	event->ip = d->state.last_ip;
	event->flags |= has_ip ? PT_HAS_IP : 0;
	return event;
}

static void on_mode(struct pt_state *s, uint64_t payload)
{
	bool is_tsx = MODE_LEAF(payload);

	s->fup_flags = 0;
	if (is_tsx && payload & MODE_TSX_ABORT)
		s->fup_flags = PT_ABORTS;
	else if (is_tsx && payload & MODE_TSX_INSIDE)
		s->fup_flags = PT_BEGINS;
	/* Otherwise a FUP here only says where the mode changed. */
	s->fup_is_bound = !s->fup_flags && !s->cursor.in_psb;
	if (is_tsx)
		return;
	if (payload & MODE_EXEC_LONG)
		s->exec_mode = EXEC_64;
	else
		s->exec_mode = payload & MODE_EXEC_DEFAULT_32 ? EXEC_32 :
								EXEC_16;
}

/*
 * A host has neither the code nor the maps of its guests. So for control flow, tracing stops
 * at a VM entry, and starts again at the TIP of the VM exit.
 */
static void follow_guests(struct pt_decoder *d, const struct pt_packet *packet)
{
	struct pt_state *s = &d->state;
	bool was_in_guest = s->in_guest;

	if (packet->type == PT_PSB)
		s->has_vmcs = false;
	else if (packet->type == PT_PIP)
		s->in_guest = packet->payload & PT_PIP_NON_ROOT;
	else if (packet->type == PT_OVF)
		s->in_guest = s->has_vmcs; /* the next PIP will tell */
	s->has_vmcs |= s->in_guest || packet->type == PT_VMCS;
	if (s->in_guest && !was_in_guest && s->enabled && !s->cursor.in_psb)
		pt_emit(d, PT_KIND_PGD, pt_now(d));
}

static void on_fup(struct pt_decoder *d, bool bound, uint8_t flags)
{
	if (!bound)
		emit_ip(d, PT_KIND_FUP, pt_now(d), true)->flags |= flags;
	else if (d->state.enabled)
		emit_ip(d, PT_KIND_PLACE, pt_now(d), true);
}

void hwclock_pt_on_branch_packet(struct pt_decoder *d,
				 const struct pt_packet *packet, bool after_ovf)
{
	struct pt_state *s = &d->state;
	bool bound = s->fup_is_bound;
	uint8_t fup_flags = s->fup_flags;

	if (packet->type == PT_MODE) {
		on_mode(s, packet->payload);
		s->after_other = true;
		return;
	}
	s->fup_is_bound = packet->fup_follows;
	s->fup_flags = 0;
	if (d->config->sees_root_mode)
		follow_guests(d, packet);
	if (s->in_guest)
		return;
	if (packet->type == PT_TNT)
		add_bits(d, packet->payload, pt_now(d));
	else if (packet->type == PT_TIP)
		emit_ip(d, PT_KIND_TIP, pt_now(d), packet->ip_bytes);
	else if (packet->type == PT_FUP && !after_ovf && !s->cursor.in_psb &&
		 packet->ip_bytes)
		on_fup(d, bound, fup_flags);
	s->after_other = packet->type != PT_TNT && packet->type != PT_TIP;
}

void hwclock_pt_emit_sync(struct pt_decoder *d)
{
	const struct pt_state *s = &d->state;

	emit_ip(d, PT_KIND_SYNC, pt_now(d),
		s->enabled && s->psb_has_fup && !s->in_guest);
}
