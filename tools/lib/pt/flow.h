/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Control flow: follows the code through a decoder's branch events, and gives a step
 * wherever a thread's stack can change. Nothing is carried past a PSB, so the pieces
 * between them can be followed in any order and on any thread.
 */
#ifndef HWCLOCK_PT_FLOW_H
#define HWCLOCK_PT_FLOW_H

#include "pt/blocks.h"
#include "pt/state.h"

enum flow_kind {
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_JUMP, /* into another function */
	FLOW_RETURN_JUMP, /* a return instruction that stands for an indirect jump */
	FLOW_PUSH, /* a call instruction that enters nothing that is traced */
	FLOW_TRANSACTION, /* one begins */
	FLOW_ABORT, /* of the transaction, to its fallback */
	FLOW_INTERRUPT, /* or a system call. @from is where it should go on afterwards. */
	FLOW_RESUME, /* the return from one. @to is 0 if tracing stops there. */
	FLOW_START, /* of tracing, or of code that can be followed again */
	FLOW_SYNC, /* a PSB says where it is; a start, if that was not known */
	FLOW_STOP, /* @to is where it should go on, or 0 */
	FLOW_SLEEP,
	FLOW_WAKE,
	FLOW_GAP, /* the flow is not known from here to the next start */
};

enum flow_gap {
	FLOW_NO_DATA, /* an overflow, lost or damaged data, or the trace's end */
	FLOW_UNKNOWN_RETURN, /* its call was in an earlier gap */
	/* These are errors of the code at @to. */
	FLOW_NO_CODE,
	FLOW_BAD_INSTRUCTION,
	FLOW_REPLACED_CODE,
	FLOW_MISMATCH,
};

struct flow_step {
	uint64_t time; /* ticks, shared out by instructions between the packets that give them */
	uint64_t from, to;
	const void *function; /* at @to */
	/* Since the step before, and with this one's own branch. */
	union {
		uint64_t work; /* as in struct pt_event */
		const struct pt_event *next_event; /* until it has its time */
	};
	uint32_t instructions;
	uint8_t kind;
	uint8_t size; /* of the instruction at @from; for a gap, its enum flow_gap */
	bool is_entry; /* of the function */
	union {
		bool is_indirect; /* of a jump */
		bool is_readable; /* of a start */
	};
};

/* The ticks from one known time to the next, where there are instructions between them. */
struct flow_waits {
	uint64_t count, sum, longest;
};

static inline void flow_waits_add(struct flow_waits *all,
				  struct flow_waits more)
{
	all->count += more.count;
	all->sum += more.sum;
	all->longest = max_u64(all->longest, more.longest);
}

struct flow_steps {
	struct flow_step *list;
	size_t count, capacity;
	struct flow_waits waits;
};

#define FLOW_RETURN_STACK 64

/* A point of the flow whose time is known. */
struct flow_anchor {
	uint64_t instructions, time, work;
};

/* All that one batch of events passes on to the next. All zeros is the start. */
struct flow_state {
	uint64_t ip; /* of the next block */
	uint64_t bits; /* TNT bits that are left, from the top down, and then a 1 */
	uint8_t mode;
	bool running;
	bool in_gap;
	bool at_psb; /* so the time at @ip is exact */

	/* The CPU's own stack, by which it compresses returns. */
	uint64_t returns[FLOW_RETURN_STACK];
	bool retpolines[FLOW_RETURN_STACK];
	uint32_t top, depth;
	bool returns_lost;
	/* What that stack was when user code was last left. */
	uint64_t user_ip;
	uint32_t user_top, user_depth;

	/* Running totals, which start anywhere. */
	uint64_t instructions, batch_work;
	uint64_t step_instructions, step_work; /* as of the last step */
	uint64_t packet_instructions; /* as of the last branch that a packet told of */
	struct flow_anchor anchor;
};

/* One thread's means to follow code. Start with zeros. */
struct flow_decoder {
	struct block_cache cache;
	struct block_view views[2]; /* of user code and of the kernel */
	size_t max_blocks;
	uint64_t mtc_ticks; /* 0 unless MTC packets are what gives the time */
	bool has_cyc; /* so that each TNT and TIP is an anchor */
	bool places_cyc; /* and CYC packets give the time */
};

/* Add the steps of @batch, whose events it overwrites. */
int hwclock_flow_follow(struct flow_decoder *decoder,
			const struct code_source *code,
			struct flow_state *state, struct pt_batch *batch,
			struct flow_steps *steps);

#endif /* HWCLOCK_PT_FLOW_H */
