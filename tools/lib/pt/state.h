/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The decoder's state, its requests and its events. decoder.h says how to use them. */
#ifndef HWCLOCK_PT_STATE_H
#define HWCLOCK_PT_STATE_H

#include "perf-hwclock/pt.h"
#include "pt/clock.h"
#include "pt/skim.h"
#include "pt/stream.h"

enum pt_kind {
	PT_KIND_LOST,
	PT_KIND_ERROR,
	PT_KIND_TSC,
	PT_KIND_MTC,
	PT_KIND_CYC,
	PT_KIND_CBR,
	PT_KIND_PGE,
	PT_KIND_PGD,
	PT_KIND_OVF,
	PT_KIND_PTW,
	PT_KIND_POWER,
	PT_KIND_READING, /* only the time and the work */
	PT_KIND_SLEEP, /* the core stops here, until the next event */
	PT_KIND_TAKEN, /* a TIP that has been used ahead of its turn */
	PT_KIND_PLACE, /* a FUP that belongs to another packet, and only gives the address */
	/* These come only if branches are asked for. The first two have no offset or run. */
	PT_KIND_TNT, /* value: its bits from the top down, and then a 1 */
	PT_KIND_TIP,
	PT_KIND_FUP, /* of an interrupt or a transaction */
	PT_KIND_SYNC, /* the end of a PSB+, with the address if tracing is on */
};

#define PT_KIND_BIT(kind) (1u << (kind))
#define PT_KINDS_TIMING                                        \
	(PT_KIND_BIT(PT_KIND_TSC) | PT_KIND_BIT(PT_KIND_MTC) | \
	 PT_KIND_BIT(PT_KIND_CYC))

static inline bool pt_kind_loses_data(int kind)
{
	return kind == PT_KIND_OVF || kind == PT_KIND_LOST ||
	       kind == PT_KIND_ERROR || kind == PT_KIND_READING;
}

static inline bool pt_kind_stops_tracing(int kind)
{
	return kind == PT_KIND_PGD || kind == PT_KIND_OVF ||
	       kind == PT_KIND_LOST || kind == PT_KIND_ERROR;
}

/* These have a time, no address and no value, and change no state. */
static inline bool pt_kind_is_plain(int kind)
{
	return kind == PT_KIND_MTC || kind == PT_KIND_CYC;
}

enum pt_event_flag {
	PT_TIMED = 1 << 0,
	PT_HAS_IP = 1 << 1,
	PT_ENDS_STRETCH = 1 << 2, /* a fraction of a cycle is dropped here */
	PT_HIDDEN = 1 << 3, /* thinned out */
	PT_ANCHOR = 1 << 4, /* the time is a packet's own, not an estimate */
	PT_ABORTS = 1 << 5, /* the FUP of a transaction that does */
	PT_BEGINS = 1 << 6, /* the FUP of a transaction that does */
	/* Of a TNT or a TIP: a packet other than those, CYC or PAD came just before. */
	PT_AFTER_OTHER = 1 << 7,
};

struct pt_event {
	uint64_t time;
	union {
		uint64_t offset;
		/* Of a TNT or a TIP: the flow's running total at its first branch. */
		uint64_t instructions;
	};
	/* Since the batch began: cycles, or without CYC, ticks times CBR. */
	uint64_t work;
	uint64_t ip;
	uint64_t value; /* as in struct hwclock_event's pt */
	uint32_t run;
	uint8_t kind, flags;
	union {
		uint8_t cause;
		/* Of a TNT or a TIP, and only a hint: the next event's kind, if that is one of them, with no MTC in between. */
		uint8_t next_kind;
	};
	union {
		uint8_t mode; /* enum exec_mode */
		uint8_t last_bits; /* of a TNT: how many came in its last packet */
	};
};

/* A PSB+ has its own event there, so what it implies is left out. */
static inline bool pt_event_is_flow(const struct pt_event *event)
{
	return event->kind >= PT_KIND_TNT || pt_kind_loses_data(event->kind) ||
	       ((event->kind == PT_KIND_PGE || event->kind == PT_KIND_PGD) &&
		event->cause != HWCLOCK_PT_BY_PSB);
}

static inline bool pt_event_is_branch(const struct pt_event *event)
{
	return event->kind == PT_KIND_TNT ||
	       (event->kind == PT_KIND_TIP && event->flags & PT_HAS_IP);
}

struct pt_counts {
	uint64_t work;
	uint64_t mtcs, lost_mtcs;
	uint64_t unplaced; /* timing packets */
	uint64_t held, longest_hold; /* anchors that lay in the past; ticks */
	uint64_t corrupt_tmas;
	uint64_t ptwrites;
};

/* Events and counts from one piece of a stream. */
struct pt_batch {
	struct pt_event *events;
	size_t nr_events, capacity;
	struct pt_counts counts;
};

/* The most events that one packet gives. */
#define PT_STEP_EVENTS 4

enum pt_mode {
	PT_RUN_START,
	PT_SEEKING, /* a PSB, after an error */
	PT_DECODING,
	PT_DONE,
};

/* The next TSC or MTC, and what lies on the way. See estimate.c. */
struct pt_ahead {
	bool valid;
	bool found;
	bool exact; /* a CYC comes right before it */
	bool wakes; /* it is a TSC outside PSB+, or far off */
	uint64_t time;
	uint64_t last_break; /* the end of the last OVF or change of CBR */
	uint64_t cycles; /* from there, or else from the state's time */
};

struct pt_state {
	struct pt_cursor cursor;
	size_t run;
	uint64_t psb; /* the position of the last one */
	enum pt_mode mode;
	bool at_seam; /* the last packet was a PSBEND */

	bool enabled;
	bool psb_has_fup, psb_enables;
	bool after_ovf; /* and no packet has said whether tracing is on */

	struct pt_clock clock;
	uint64_t time; /* no later event is earlier than this */
	uint64_t next_reading; /* the first anchor from this time on is shown */
	uint64_t cycles; /* the CYC counts since @time */
	bool adrift; /* they did not start exactly then */
	bool timed;
	bool after_cyc;
	uint8_t cbr;
	/* Only if branches are asked for. */
	uint8_t exec_mode;
	/* What the packet before says of a FUP. */
	bool fup_is_bound;
	uint8_t fup_flags;
	bool after_other; /* as in PT_AFTER_OTHER */
	bool in_guest; /* or it may be, after an overflow */
	bool has_vmcs; /* since the last PSB, there has been a sign of a guest */

	/* These only save work, and do not count in comparisons. */
	bool near_start;
	struct pt_ahead ahead;
	struct pt_cursor ip_cursor;
	uint64_t last_ip; /* as of ip_cursor, or with branches, of the cursor */
	uint64_t later_psb, later_tsc; /* the next PSB+, if beyond the cursor */
	uint64_t no_host_before; /* where a search for a host's PSB+ gave up */
};

#define PT_CUTS 32

/* Which events are wanted. Those that change the state always come. */
struct pt_request {
	uint32_t kinds;
	bool ips;
	bool branches;
	uint64_t interval; /* as in struct hwclock_selection */
	uint64_t start; /* earlier events may be left out */
	/*
	 * Optional: the first anchor from each of these times on is an event.
	 * Any thread asks for the next few; UINT64_MAX follows the last.
	 */
	void (*get_cuts)(const void *cuts, uint64_t after,
			 uint64_t times[PT_CUTS]);
	const void *cuts;
};

/* One thread's means to decode. */
struct pt_decoder {
	struct pt_state state;
	const struct pt_config *config;
	const struct pt_request *request;
	struct pt_batch *batch;
	uint64_t limit; /* the end of the run */
	uint64_t packet_pos;
	struct pt_window window;
	struct pt_window side; /* for looking ahead and back */
	pt_skim_fn *skim;
	uint64_t cuts_after, cuts[PT_CUTS];
};

#endif /* HWCLOCK_PT_STATE_H */
