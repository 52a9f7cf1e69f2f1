// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Whether tracing is on, and the packets that become events with an address. */
#include "pt/step.h"

/* How far to look for a packet that tells whether tracing is on. */
#define EVIDENCE_RANGE (64 << 10)

enum evidence {
	NO_EVIDENCE,
	IS_ON,
	IS_OFF,
	OFF_AT_NEXT_PSB,
};

static bool has_ip(const struct pt_packet *packet)
{
	return packet->ip_bytes;
}

/* Errata add and drop FUP and TIP.PGD packets; what follows them is right. */
static enum evidence find_evidence(struct pt_decoder *d)
{
	struct pt_cursor cursor = d->state.cursor;
	struct pt_packet packet;
	bool in_own_psb = cursor.in_psb;

	while (cursor.pos < d->state.cursor.pos + EVIDENCE_RANGE &&
	       pt_is_packet(pt_peek(d, &cursor, &packet))) {
		switch (packet.type) {
		case PT_TNT:
		case PT_TIP:
		case PT_FUP:
		case PT_PGD:
			return IS_ON;
		case PT_PGE:
			return IS_OFF;
		case PT_PSB:
			in_own_psb = false;
			break;
		case PT_PSBEND:
			/* Stop at a stray one too, or many would take ages. */
			if (!in_own_psb)
				return OFF_AT_NEXT_PSB;
			in_own_psb = false;
			break;
		case PT_OVF:
			return NO_EVIDENCE;
		default:
			break;
		}
	}
	return NO_EVIDENCE;
}

/*
 * An address is compressed against the one before. Few events need one, so the
 * skim ignores them, and this catches up from the last time or the last PSB.
 * With branches, every address is expanded as it comes.
 */
static uint64_t last_ip_at(struct pt_decoder *d, uint64_t pos)
{
	struct pt_state *s = &d->state;
	struct pt_cursor cursor = s->ip_cursor;
	struct pt_packet packet;

	if (d->request->branches)
		return s->last_ip;
	while (cursor.pos < pos && pt_is_packet(pt_peek(d, &cursor, &packet))) {
		if (has_ip(&packet))
			s->last_ip = hwclock_pt_expand_ip(&packet, s->last_ip);
		if (cursor.pos < pos)
			hwclock_pt_skip_to_ip(d, &cursor, pos);
	}
	s->ip_cursor = cursor;
	return s->last_ip;
}

static bool wants_ip(const struct pt_decoder *d, const struct pt_event *event)
{
	return d->request->ips && pt_wants(d, event->kind) &&
	       event->time >= d->request->start;
}

static void set_ip(struct pt_event *event, uint64_t ip)
{
	event->ip = ip;
	event->flags |= PT_HAS_IP;
}

static void emit_change(struct pt_decoder *d, bool on,
			enum hwclock_pt_cause cause, bool with_ip)
{
	struct pt_event *event =
		pt_emit(d, on ? PT_KIND_PGE : PT_KIND_PGD, pt_now(d));

	d->state.enabled = on;
	event->cause = cause;
	event->flags |= PT_ENDS_STRETCH;
	if (with_ip && !d->state.in_guest && wants_ip(d, event))
		set_ip(event, last_ip_at(d, d->state.cursor.pos));
}

static void set_enabled(struct pt_decoder *d, bool on,
			enum hwclock_pt_cause cause, bool with_ip)
{
	struct pt_state *s = &d->state;

	/* A PSB+ that was cut short still owes the event that its FUP meant. */
	if (s->psb_enables)
		s->enabled = false;
	s->psb_enables = false;
	s->after_ovf = false;
	if (s->enabled != on)
		emit_change(d, on, cause, with_ip);
}

static void on_fup(struct pt_decoder *d, const struct pt_packet *packet)
{
	struct pt_state *s = &d->state;
	enum evidence evidence;

	if (s->cursor.in_psb) {
		/* Erratum BDM70: PSB+ has a FUP although TIP.PGE follows. */
		s->psb_has_fup = find_evidence(d) != IS_OFF;
		/* The event waits for PSBEND, when the time is known. */
		if (s->psb_has_fup && !s->enabled)
			s->enabled = s->psb_enables = true;
	} else if (s->after_ovf) {
		/* Erratum APL12: OVF has a FUP although tracing is off. */
		evidence = find_evidence(d);
		set_enabled(d, evidence == IS_ON || evidence == NO_EVIDENCE,
			    HWCLOCK_PT_BY_OVF, has_ip(packet));
	}
}

static void on_psbend(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;

	if (s->psb_enables)
		set_enabled(d, true, HWCLOCK_PT_BY_PSB, true);
	else if (s->enabled && !s->psb_has_fup && find_evidence(d) == IS_OFF)
		set_enabled(d, false, HWCLOCK_PT_BY_PSB, false);
	if (d->request->branches)
		hwclock_pt_emit_sync(d);
	s->psb_has_fup = false;
	s->after_ovf = false;
	s->after_other = true;
	s->at_seam = true;
}

static void add_following_ip(struct pt_decoder *d, struct pt_event *event)
{
	struct pt_cursor cursor = d->state.cursor;
	struct pt_packet packet;
	enum pt_type type;

	do
		type = pt_peek(d, &cursor, &packet);
	while (type >= PT_PAD && type <= PT_CBR);
	if (type == PT_FUP && has_ip(&packet))
		set_ip(event,
		       hwclock_pt_expand_ip(
			       &packet, last_ip_at(d, d->state.cursor.pos)));
}

static void emit_payload(struct pt_decoder *d, enum pt_kind kind,
			 enum hwclock_pt_cause cause,
			 const struct pt_packet *packet)
{
	struct pt_event *event;

	if (!pt_wants(d, kind))
		return;
	event = pt_emit(d, kind, pt_now(d));
	event->cause = cause;
	event->value = packet->payload;
	if (packet->fup_follows && wants_ip(d, event))
		add_following_ip(d, event);
}

void hwclock_pt_on_state_packet(struct pt_decoder *d,
				const struct pt_packet *packet)
{
	struct pt_state *s = &d->state;
	bool after_ovf = s->after_ovf;

	if (d->request->branches && has_ip(packet))
		s->last_ip = hwclock_pt_expand_ip(packet, s->last_ip);
	/* That FUP says nothing about the overflow. */
	if (packet->fup_follows)
		s->after_ovf = false;
	switch (packet->type) {
	case PT_TNT:
	case PT_TIP:
		/* Erratum SKD010: the FUP after an OVF is dropped. */
		if (s->after_ovf)
			set_enabled(d, true, HWCLOCK_PT_BY_OVF, false);
		break;
	case PT_FUP:
		on_fup(d, packet);
		break;
	case PT_PGE:
		set_enabled(d, false, HWCLOCK_PT_BY_PACKET, false);
		set_enabled(d, true, HWCLOCK_PT_BY_PACKET, has_ip(packet));
		break;
	case PT_PGD: /* erratum APL11 sends one after an OVF, when it is off */
	case PT_STOP:
		set_enabled(d, false, HWCLOCK_PT_BY_PACKET, has_ip(packet));
		break;
	case PT_OVF:
		hwclock_pt_time_after_ovf(d);
		s->enabled = s->psb_enables = s->psb_has_fup = false;
		s->after_ovf = true;
		break;
	case PT_PSB:
		s->psb = d->packet_pos;
		s->ip_cursor = s->cursor;
		s->last_ip = 0;
		break;
	case PT_PSBEND:
		on_psbend(d);
		break;
	case PT_PTW:
		d->batch->counts.ptwrites++;
		emit_payload(d, PT_KIND_PTW, HWCLOCK_PT_BY_PACKET, packet);
		break;
	case PT_MWAIT:
		emit_payload(d, PT_KIND_POWER, HWCLOCK_PT_POWER_MWAIT, packet);
		break;
	case PT_PWRE:
		emit_payload(d, PT_KIND_POWER, HWCLOCK_PT_POWER_ENTRY, packet);
		break;
	case PT_EXSTOP:
		emit_payload(d, PT_KIND_POWER, HWCLOCK_PT_POWER_STOP, packet);
		break;
	case PT_PWRX:
		emit_payload(d, PT_KIND_POWER, HWCLOCK_PT_POWER_EXIT, packet);
		break;
	default:
		break;
	}
	if (d->request->branches)
		hwclock_pt_on_branch_packet(d, packet, after_ovf);
}
