// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Nearly all of a trace is short TNTs, TIPs, MTCs and CYCs. These loops give the events for
 * those that the parser and branches.c would, and leave every other packet to them.
 */
#include "pt/step.h"

#define OP_TIP(form) ((form) << 5 | 0x0d)

/* By a packet's first byte: its size if it is a TIP with an address, or else 0. */
static const uint8_t tip_sizes[256] = {
	[OP_TIP(1)] = 3, [OP_TIP(2)] = 5, [OP_TIP(3)] = 7,
	[OP_TIP(4)] = 7, [OP_TIP(6)] = 9,
};

/* The address in the TIP at @bytes, given the last. */
static inline uint64_t tip_address(const uint8_t *bytes, uint64_t last)
{
	/* By the field IPBytes: which bits of the last address stay. */
	static const uint64_t kept[8] = {
		[1] = ~0ULL << 16, [2] = ~0ULL << 32, [4] = ~0ULL << 48
	};
	uint64_t payload = pt_load(bytes + 1, 8);

	if (bytes[0] == OP_TIP(3))
		payload = (int64_t)(payload << 16) >> 16;
	return payload ^ ((payload ^ last) & kept[bytes[0] >> 5]);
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
	int room = __builtin_ctzll(value), count, next = short_tnt_bits[*at];
	/* These have a 1 above them, as a packet's have. */
	uint64_t bits = (value >> 1 | 1ULL << 63) >> room;

	do {
		count = next;
		bits = ((bits - 1) << count) + (*at++ >> 1);
		room -= count;
		next = short_tnt_bits[*at];
	} while (next && likely(room >= PT_SHORT_TNT_BITS));
	tnt->last_bits = count;
	tnt->value = (bits << 1 | 1) << room;
	return at;
}

static inline void set_tip(struct pt_event *event, uint64_t ip, uint8_t mode)
{
	event->kind = PT_KIND_TIP;
	event->flags = PT_HAS_IP;
	event->mode = mode;
	event->ip = ip;
}

/* Add the events up to @end to the batch. */
static inline void add_events(struct pt_decoder *d, struct pt_event *end)
{
	struct pt_batch *batch = d->batch;
	struct pt_event *first = &batch->events[batch->nr_events];

	if (end == first)
		return;
	if (d->state.after_other)
		first->flags |= PT_AFTER_OTHER;
	d->state.after_other = false;
	end[-1].next_kind = 0;
	batch->nr_events = end - batch->events;
}

/*
 * The time of the MTC at @at, or 0 unless it is the next that is due and only moves time on from
 * @now. The state has yet to take @pending earlier ones.
 */
static inline uint64_t plain_mtc_time(const struct pt_decoder *d,
				      const uint8_t *at, uint64_t now,
				      uint64_t pending)
{
	const struct pt_state *s = &d->state;
	uint64_t time;

	if (at[0] != PT_OP_MTC ||
	    at[1] != (uint8_t)(s->clock.last_mtc + pending + 1) ||
	    !pt_needs_only_time(s))
		return 0;
	time = pt_clock_time(&s->clock, d->config,
			     s->clock.periods + pending + 1);
	return time > now ? time : 0;
}

/* What hwclock_pt_on_mtc() does for @count such MTCs, the last at @time, but for the work. */
static inline void take_mtcs(struct pt_decoder *d, uint64_t count,
			     uint64_t time)
{
	struct pt_state *s = &d->state;

	d->batch->counts.mtcs += count;
	s->clock.periods += count;
	s->clock.last_mtc += count;
	s->time = time;
	s->cycles = 0;
	s->adrift = !s->after_cyc || count > 1;
	s->ahead.valid = s->after_cyc = false;
	s->after_other = true;
}

/*
 * Short TNTs, TIPs and MTCs, from @at up to @last, in a trace without CYC. The batch has room for
 * an event for each byte.
 */
static __attribute__((noinline)) const uint8_t *
take_branches(struct pt_decoder *d, const uint8_t *at, const uint8_t *last)
{
	struct pt_event *event = &d->batch->events[d->batch->nr_events];
	uint64_t time = d->state.time, work = d->batch->counts.work;
	uint8_t mode = d->state.exec_mode, unused, *next_kind = &unused;
	uint8_t flags = d->state.after_other ? PT_AFTER_OTHER : 0;
	uint64_t ip = d->state.last_ip, mtcs = 0, later;

	if (short_tnt_bits[*at] && pt_joins_tnt(d, PT_SHORT_TNT_BITS, time)) {
		at = join_tnts(event - 1, event[-1].value, at);
		flags = 0;
	}
	while (at <= last) {
		size_t size = tip_sizes[*at];

		if (size) {
			ip = tip_address(at, ip);
			set_tip(event, ip, mode);
			event->flags |= flags;
			*next_kind = PT_KIND_TIP;
			at += size;
		} else if (short_tnt_bits[*at]) {
			event->kind = *next_kind = PT_KIND_TNT;
			event->flags = flags;
			at = join_tnts(event, 1ULL << 63, at);
		} else if (*at == PT_OP_PAD) {
			at += pt_pad_size(at);
			/* A TNT here may join the last. */
			if (short_tnt_bits[*at])
				break;
			continue;
		} else if ((later = plain_mtc_time(d, at, time, mtcs))) {
			mtcs++;
			work += (later - time) * d->state.cbr;
			time = later;
			at += PT_MTC_SIZE;
			flags = PT_AFTER_OTHER;
			*next_kind = 0;
			next_kind = &unused;
			continue;
		} else {
			break;
		}
		flags = 0;
		event->time = time;
		event->work = work;
		next_kind = &event++->next_kind;
	}
	*next_kind = 0;
	if (mtcs)
		take_mtcs(d, mtcs, time);
	d->state.after_other = flags;
	d->state.last_ip = ip;
	d->batch->nr_events = event - d->batch->events;
	d->batch->counts.work = work;
	return at;
}

/*
 * The same with CYC, for branches that have one of up to two bytes before them, or none. Each is
 * an event, whose time is left for hwclock_pt_place_events().
 */
static inline const uint8_t *take_timed_branches(struct pt_decoder *d,
						 const uint8_t *at,
						 const uint8_t *last)
{
	struct pt_batch *batch = d->batch;
	struct pt_event *event = &batch->events[batch->nr_events];
	uint8_t mode = d->state.exec_mode, unused, *next_kind = &unused;
	uint64_t work = batch->counts.work, ip = d->state.last_ip;
	const uint8_t *first = at;

	for (; at <= last; event++) {
		uint32_t word = pt_load(at, 4), cycles = 0;
		size_t size;
		const uint8_t *branch = at;

		if (likely(pt_is_cyc(word))) {
			/* Its size is hard to predict, so no branch depends on that. */
			uint32_t is_long = word >> 2 & 1,
				 second = word >> 8 & -is_long;

			if (unlikely(second & 1))
				break;
			cycles = (word >> 3 & 0x1f) | (second & 0xfe) << 4;
			branch += 1 + is_long;
		}
		if (*branch == PT_OP_PAD)
			branch += pt_pad_size(branch);
		size = short_tnt_bits[*branch];
		if (size) {
			event->value = (uint64_t)(*branch | 1) << (63 - size);
			event->kind = *next_kind = PT_KIND_TNT;
			event->flags = 0;
			event->last_bits = size;
			at = branch + 1;
		} else if ((size = tip_sizes[*branch])) {
			ip = tip_address(branch, ip);
			set_tip(event, ip, mode);
			*next_kind = PT_KIND_TIP;
			at = branch + size;
		} else {
			break;
		}
		if (*at == PT_OP_PAD)
			at += pt_pad_size(at);
		event->work = work += cycles;
		next_kind = &event->next_kind;
	}
	add_events(d, event);
	d->state.after_cyc &= at == first;
	d->state.cycles += work - batch->counts.work;
	d->state.last_ip = ip;
	batch->counts.work = work;
	return at;
}

/* Branches, CYCs and MTCs, from @at up to @last. All the events have their times afterwards. */
static const uint8_t *take_timed(struct pt_decoder *d, const uint8_t *at,
				 const uint8_t *last)
{
	struct pt_batch *batch = d->batch;
	struct pt_state *s = &d->state;
	struct pt_event *untimed = &batch->events[batch->nr_events];
	const uint8_t *first = at;
	uint64_t time;

	while (at <= last) {
		unsigned int size = 0;

		at = take_timed_branches(d, at, last);
		if (at > last)
			break;
		if (pt_is_cyc(*at))
			size = pt_skim_cyc_size(at);
		if (size) {
			uint32_t cycles = pt_skim_cyc_value(at, size);

			s->cycles += cycles;
			s->after_cyc = true;
			batch->counts.work += cycles;
			at += size;
		}
		time = plain_mtc_time(d, at, s->time, 0);
		if (time && !s->ahead.valid) {
			if (untimed < &batch->events[batch->nr_events])
				hwclock_pt_place_before_mtc(d, untimed, time);
			untimed = &batch->events[batch->nr_events];
			take_mtcs(d, 1, time);
			at += PT_MTC_SIZE;
		} else if (!size) {
			break;
		}
	}
	/* Looking ahead starts at the cursor. */
	s->cursor.pos += at - first;
	if (untimed < &batch->events[batch->nr_events])
		hwclock_pt_place_events(d, untimed);
	s->cursor.pos -= at - first;
	return at;
}

/* Gives where the packets that it has taken end. */
static inline const uint8_t *take_common(struct pt_decoder *d,
					 const uint8_t *at, const uint8_t *last)
{
	if (*at == PT_OP_PAD)
		return at + pt_pad_size(at);
	if (*at == PT_OP_MTC || !d->state.enabled)
		return hwclock_pt_skim_timing(d, at, last);
	if (!d->config->cyc)
		return take_branches(d, at, last);
	return d->state.timed ? take_timed(d, at, last) : at;
}

void hwclock_pt_list_branches(struct pt_decoder *d)
{
	struct pt_batch *batch = d->batch;
	struct pt_state *s = &d->state;
	/* It leaves room for the parser's next packet, so a batch ends at the same one either way. */
	size_t most = batch->capacity - PT_STEP_EVENTS;

	if (s->fup_is_bound || s->fup_flags || s->in_guest)
		return;
	while (batch->nr_events < most) {
		size_t avail, size;
		const uint8_t *at = pt_window_at(&d->window, s->cursor.pos,
						 d->limit, &avail);

		if (avail < MAX_EVENT_BYTES)
			break;
		/* Each event takes a byte at least. */
		size = min_u64(avail - MAX_EVENT_BYTES,
			       most - batch->nr_events - 1);
		size = take_common(d, at, at + size) - at;
		if (!size)
			break;
		s->cursor.pos += size;
	}
}
