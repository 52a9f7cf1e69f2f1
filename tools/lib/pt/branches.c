// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The events that control flow needs: TNT bits, TIPs, and the FUPs of interrupts. */
#include "pt/blocks.h"
#include "pt/step.h"

#define OP_TIP 0x0d
#define OP_IP_MASK 0x1f
#define MODE_LEAF(payload) ((payload) >> 5)
#define MODE_EXEC_LONG 1
#define MODE_EXEC_DEFAULT_32 2
#define MODE_TSX_ABORT 2

/* @payload has a 1 above its bits. They join the event before if no time has passed. */
static inline void add_bits(struct pt_decoder *d, uint64_t payload,
			    uint64_t time)
{
	struct pt_batch *batch = d->batch;
	struct pt_event *last =
		&batch->events[batch->nr_events ? batch->nr_events - 1 : 0];
	int count = 63 - __builtin_clzll(payload | 1), room;
	uint64_t bits = (payload << 1 | 1) << (63 - count);

	if (!count)
		return;
	if (batch->nr_events && last->kind == PT_KIND_TNT &&
	    last->time == time && last->work == batch->counts.work &&
	    (room = __builtin_ctzll(last->value)) >= count)
		last->value = (last->value & (last->value - 1)) |
			      bits >> (63 - room);
	else
		(last = pt_emit(d, PT_KIND_TNT, time))->value = bits;
	last->last_bits = count;
}

static inline struct pt_event *emit_ip(struct pt_decoder *d, enum pt_kind kind,
				       uint64_t time, bool has_ip)
{
	struct pt_event *event = pt_emit(d, kind, time);

	event->ip = d->state.last_ip;
	event->flags |= has_ip ? PT_HAS_IP : 0;
	return event;
}

static void on_mode(struct pt_state *s, uint64_t payload)
{
	s->aborts = MODE_LEAF(payload) && payload & MODE_TSX_ABORT;
	/* Unless a transaction aborts, a FUP here only says where the mode changed. */
	s->fup_is_bound = !s->aborts && !s->cursor.in_psb;
	if (MODE_LEAF(payload))
		return;
	if (payload & MODE_EXEC_LONG)
		s->exec_mode = EXEC_64;
	else
		s->exec_mode = payload & MODE_EXEC_DEFAULT_32 ? EXEC_32 :
								EXEC_16;
}

void hwclock_pt_on_branch_packet(struct pt_decoder *d,
				 const struct pt_packet *packet, bool after_ovf)
{
	struct pt_state *s = &d->state;
	bool bound = s->fup_is_bound, aborts = s->aborts;

	if (packet->type == PT_MODE) {
		on_mode(s, packet->payload);
		return;
	}
	s->fup_is_bound = packet->fup_follows;
	s->aborts = false;
	hwclock_pt_last_ip(d);
	if (packet->type == PT_TNT)
		add_bits(d, packet->payload, pt_now(d));
	else if (packet->type == PT_TIP)
		emit_ip(d, PT_KIND_TIP, pt_now(d), packet->ip_bytes);
	else if (packet->type == PT_FUP && !bound && !after_ovf &&
		 !s->cursor.in_psb && packet->ip_bytes)
		emit_ip(d, PT_KIND_FUP, pt_now(d), true)->flags |=
			aborts ? PT_ABORTS : 0;
}

void hwclock_pt_emit_sync(struct pt_decoder *d)
{
	hwclock_pt_last_ip(d);
	emit_ip(d, PT_KIND_SYNC, pt_now(d),
		d->state.enabled && d->state.psb_has_fup);
}

/* Gives the size of the TIP at @bytes, or 0 if it needs the parser. */
static inline unsigned int take_tip(struct pt_state *s, const uint8_t *bytes)
{
	uint64_t payload = pt_load(bytes + 1, 8);

	switch (bytes[0]) {
	case OP_TIP | 1 << 5:
		s->last_ip = (s->last_ip & ~0xffffULL) | (uint16_t)payload;
		return 3;
	case OP_TIP | 2 << 5:
		s->last_ip = (s->last_ip & ~0xffffffffULL) | (uint32_t)payload;
		return 5;
	case OP_TIP | 3 << 5:
		s->last_ip = (int64_t)(payload << 16) >> 16;
		return 7;
	case OP_TIP | 6 << 5:
		s->last_ip = payload;
		return 9;
	default:
		return 0;
	}
}

static inline bool is_short_tnt(uint8_t byte)
{
	return !(byte & 1) && byte != PT_OP_PAD && byte != PT_OP_EXT;
}

/* What add_bits() would make of the short TNTs at @bytes, as far as they join the last event. Gives how many do. */
static inline unsigned int join_tnts(struct pt_event *last,
				     const uint8_t *bytes)
{
	int room = __builtin_ctzll(last->value), count;
	uint64_t bits = last->value >> room >> 1;
	unsigned int size = 0;

	for (; size < PT_PACKET_MAX - 1 && is_short_tnt(bytes[size]) &&
	       (count = 30 - __builtin_clz(bytes[size])) <= room;
	     size++) {
		bits = bits << count | (bytes[size] >> 1 ^ 1U << count);
		room -= count;
		last->last_bits = count;
	}
	last->value = (bits << 1 | 1) << room;
	return size;
}

/* The same for any packet, which it then handles as the parser's callers would. */
static inline unsigned int take_common(struct pt_decoder *d,
				       const uint8_t *bytes)
{
	struct pt_state *s = &d->state;
	unsigned int size;

	if (!(*bytes & 1)) {
		if (*bytes == PT_OP_PAD || *bytes == PT_OP_EXT)
			return 0;
		s->cursor.pos++;
		s->after_cyc = false;
		add_bits(d, *bytes >> 1, pt_now(d));
		/* A batch that has just filled up must end here. */
		if (!is_short_tnt(bytes[1]) ||
		    d->batch->nr_events >= d->batch->capacity - PT_STEP_EVENTS)
			return 1;
		size = join_tnts(&d->batch->events[d->batch->nr_events - 1],
				 bytes + 1);
		s->cursor.pos += size;
		return 1 + size;
	}
	if (*bytes == PT_OP_MTC) {
		s->cursor.pos += PT_MTC_SIZE;
		hwclock_pt_on_mtc(d, bytes[1]);
		s->after_cyc = false;
		return PT_MTC_SIZE;
	}
	if (pt_is_cyc(*bytes)) {
		size = d->config->cyc ? pt_skim_cyc_size(bytes) : 0;
		s->cursor.pos += size;
		if (size)
			hwclock_pt_on_cyc(d, pt_skim_cyc_value(bytes, size));
		return size;
	}
	size = take_tip(s, bytes);
	s->cursor.pos += size;
	if (size) {
		s->after_cyc = false;
		emit_ip(d, PT_KIND_TIP, pt_now(d), true);
	}
	return size;
}

void hwclock_pt_list_branches(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	size_t avail, most = d->batch->capacity - PT_STEP_EVENTS;
	const uint8_t *bytes;

	if (s->fup_is_bound || s->aborts)
		return;
	hwclock_pt_last_ip(d);
	bytes = pt_window_at(&d->window, s->cursor.pos, d->limit, &avail);
	/* It leaves room for the parser's next packet, so a batch ends at the same one either way. */
	for (unsigned int size = 1;
	     size && avail >= PT_PACKET_MAX && d->batch->nr_events < most;
	     avail -= size) {
		d->packet_pos = s->cursor.pos;
		size = take_common(d, bytes);
		bytes += size;
	}
	s->ip_cursor = s->cursor;
}
