// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The events that control flow needs: TNT bits, TIPs, and the FUPs of interrupts. */
#include "pt/blocks.h"
#include "pt/step.h"

#define OP_TIP 0x0d
#define OP_IP_MASK 0x1f
#define MODE_LEAF(payload) ((payload) >> 5)
#define MODE_EXEC_LONG 1
#define MODE_EXEC_DEFAULT_32 2
#define MODE_TSX_INSIDE 1
#define MODE_TSX_ABORT 2

/* Bits join the event before them if no time has passed. */
static inline bool has_room(const struct pt_event *last, int count,
			    uint64_t time, uint64_t work)
{
	return last->kind == PT_KIND_TNT && last->time == time &&
	       last->work == work && __builtin_ctzll(last->value) >= count;
}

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
	if (batch->nr_events &&
	    has_room(last, max_u64(count, PT_SHORT_TNT_BITS), time,
		     batch->counts.work))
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
	hwclock_pt_last_ip(d);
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

	hwclock_pt_last_ip(d);
	emit_ip(d, PT_KIND_SYNC, pt_now(d),
		s->enabled && s->psb_has_fup && !s->in_guest);
}

/* Gives the size of the TIP at @bytes, or 0 if it is none or needs the parser. */
static inline unsigned int take_tip(uint64_t *ip, const uint8_t *bytes)
{
	/* By the field IPBytes: how long the packet is, and which bits of the last address stay. */
	static const uint8_t sizes[8] = {
		[1] = 3, [2] = 5, [3] = 7, [4] = 7, [6] = 9
	};
	static const uint64_t kept[8] = {
		[1] = ~0ULL << 16, [2] = ~0ULL << 32, [4] = ~0ULL << 48
	};
	unsigned int form = bytes[0] >> 5;
	uint64_t payload = pt_load(bytes + 1, 8);

	if ((bytes[0] & OP_IP_MASK) != OP_TIP || !sizes[form])
		return 0;
	payload = form == 3 ? (uint64_t)((int64_t)(payload << 16) >> 16) :
			      payload;
	*ip = payload ^ ((payload ^ *ip) & kept[form]);
	return sizes[form];
}

#define EVEN_4(value) value, 0, value, 0
#define EVEN_16(value) \
	EVEN_4(value), EVEN_4(value), EVEN_4(value), EVEN_4(value)
#define EVEN_32(value) EVEN_16(value), EVEN_16(value)

/* By a packet's first byte: how many bits it has if it is a short TNT, or else 0. */
static const uint8_t short_tnt_bits[256] = {
	EVEN_4(0),  EVEN_4(1),	EVEN_4(2),  EVEN_4(2),	EVEN_16(3), EVEN_32(4),
	EVEN_32(5), EVEN_32(5), EVEN_32(6), EVEN_32(6), EVEN_32(6), EVEN_32(6),
};

/* No event is made of more bytes than this. */
#define MAX_EVENT_BYTES 64

/* Give @tnt the bits of @value and of the short TNTs at @at, while there is room. Gives where they end. */
static inline const uint8_t *join_tnts(struct pt_event *tnt, uint64_t value,
				       const uint8_t *at)
{
	int room = __builtin_ctzll(value), count = short_tnt_bits[*at];
	/* These have a 1 above them, as a packet's have. */
	uint64_t bits = (value >> 1 | 1ULL << 63) >> room;

	do {
		tnt->last_bits = count;
		bits = ((bits - 1) << count) + (*at++ >> 1);
		room -= count;
	} while (likely(room >= PT_SHORT_TNT_BITS) &&
		 (count = short_tnt_bits[*at]));
	tnt->value = (bits << 1 | 1) << room;
	return at;
}

/* Short TNTs and TIPs, from @at up to @last, as the parser's callers would take them. */
static inline const uint8_t *
take_branches(struct pt_decoder *d, const uint8_t *at, const uint8_t *last)
{
	struct pt_batch *batch = d->batch;
	struct pt_event *event = &batch->events[batch->nr_events],
			*full = &batch->events[batch->capacity - PT_STEP_EVENTS];
	uint64_t time, work, ip = d->state.last_ip;
	uint8_t mode = d->state.exec_mode, unused, *next_kind = &unused;
	uint8_t flags = d->state.after_other ? PT_AFTER_OTHER : 0;
	unsigned int size;

	d->state.after_cyc = d->state.after_other = false;
	time = pt_now(d);
	work = batch->counts.work;
	if (short_tnt_bits[*at] && batch->nr_events &&
	    has_room(event - 1, PT_SHORT_TNT_BITS, time, work))
		at = join_tnts(event - 1, event[-1].value, at);
	for (; at <= last && event < full; event++) {
		if (short_tnt_bits[*at]) {
			event->kind = *next_kind = PT_KIND_TNT;
			event->flags = flags;
			at = join_tnts(event, 1ULL << 63, at);
		} else if ((size = take_tip(&ip, at))) {
			event->kind = *next_kind = PT_KIND_TIP;
			event->flags = PT_HAS_IP | flags;
			event->mode = mode;
			event->ip = ip;
			at += size;
		} else {
			break;
		}
		flags = 0;
		event->time = time;
		event->work = work;
		next_kind = &event->next_kind;
	}
	*next_kind = 0;
	batch->nr_events = event - batch->events;
	d->state.last_ip = ip;
	return at;
}

/* Gives the size of the packets that it has taken, or 0 if the first needs the parser. */
static inline size_t take_common(struct pt_decoder *d, const uint8_t *bytes,
				 size_t avail)
{
	struct pt_state *s = &d->state;
	size_t size = 0;

	if (short_tnt_bits[*bytes] || (*bytes & OP_IP_MASK) == OP_TIP) {
		size = take_branches(d, bytes,
				     bytes + avail - MAX_EVENT_BYTES) -
		       bytes;
		s->cursor.pos += size;
	} else if (*bytes == PT_OP_MTC) {
		size = PT_MTC_SIZE;
		s->cursor.pos += size;
		hwclock_pt_on_mtc(d, bytes[1]);
		s->after_other = true;
		s->after_cyc = false;
	} else if (pt_is_cyc(*bytes) && d->config->cyc) {
		size = pt_skim_cyc_size(bytes);
		s->cursor.pos += size;
		if (size)
			hwclock_pt_on_cyc(d, pt_skim_cyc_value(bytes, size));
	}
	return size;
}

void hwclock_pt_list_branches(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	size_t avail, most = d->batch->capacity - PT_STEP_EVENTS;
	const uint8_t *bytes;

	if (s->fup_is_bound || s->fup_flags || s->in_guest)
		return;
	hwclock_pt_last_ip(d);
	bytes = pt_window_at(&d->window, s->cursor.pos, d->limit, &avail);
	/* It leaves room for the parser's next packet, so a batch ends at the same one either way. */
	for (size_t size = 1;
	     size && avail >= MAX_EVENT_BYTES && d->batch->nr_events < most;
	     avail -= size) {
		d->packet_pos = s->cursor.pos;
		size = take_common(d, bytes, avail);
		bytes += size;
	}
	s->ip_cursor = s->cursor;
}
