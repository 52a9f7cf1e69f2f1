// SPDX-License-Identifier: GPL-2.0
#include "pt-tracer.h"

#define OP_LONG_TNT 0xa302
#define SHORT_TNT_BITS 6
#define MODE_64_BIT 1
#define MODE_TSX 0x20
#define CR3 0x1000
#define CRYSTAL_TICKS 50
#define MTC_TICKS (CRYSTAL_TICKS << 3)
#define CYCLES_PER_TICK 2
#define CORE_RATIO 40

static void put_cyc(struct tracer *tracer, uint64_t tsc)
{
	if (!tracer->cyc || tsc <= tracer->cyc_tsc)
		return;
	if (tracer->cyc_tsc)
		encode_cyc(&tracer->out,
			   (tsc - tracer->cyc_tsc) * CYCLES_PER_TICK);
	tracer->cyc_tsc = tsc;
}

/* Hardware has some between any two packets. */
static void put_pads(struct tracer *tracer)
{
	if (tracer->pads && tracer->tsc % 3 == 0)
		hwclock_bytes_add(&tracer->out, NULL, tracer->tsc % 11);
}

void tracer_flush(struct tracer *tracer)
{
	uint64_t payload = 1ULL << tracer->nr_bits | tracer->bits;

	if (!tracer->nr_bits)
		return;
	put_cyc(tracer, tracer->tnt_tsc);
	if (tracer->nr_bits > SHORT_TNT_BITS)
		encode(&tracer->out, OP_LONG_TNT, payload, 6);
	else
		encode(&tracer->out, payload << 1, 0, 0);
	put_pads(tracer);
	for (unsigned int i = 0; i < tracer->nr_deferred; i++)
		encode_ip(&tracer->out, OP_TIP, tracer->deferred[i],
			  &tracer->last_ip);
	tracer->bits = tracer->nr_bits = tracer->nr_deferred = 0;
}

void tracer_pass(struct tracer *tracer, uint64_t ticks)
{
	uint64_t next = (tracer->tsc / MTC_TICKS + 1) * MTC_TICKS;

	tracer->tsc += ticks;
	for (; tracer->mtc && next <= tracer->tsc; next += MTC_TICKS) {
		tracer_flush(tracer);
		put_cyc(tracer, next);
		encode(&tracer->out, OP_MTC, next / MTC_TICKS, 1);
	}
}

static void put_pip(struct tracer *tracer)
{
	encode(&tracer->out, OP_PIP, CR3 >> 4 | tracer->in_guest, 6);
}

void tracer_psb(struct tracer *tracer, uint64_t ip)
{
	tracer_flush(tracer);
	encode_psb(&tracer->out);
	put_cyc(tracer, tracer->tsc);
	encode(&tracer->out, OP_TSC, tracer->tsc, 7);
	if (tracer->mtc)
		encode_tma(&tracer->out, tracer->tsc / CRYSTAL_TICKS,
			   tracer->tsc % CRYSTAL_TICKS);
	encode(&tracer->out, OP_CBR, CORE_RATIO, 2);
	put_pip(tracer);
	encode(&tracer->out, OP_MODE, MODE_TSX | tracer->in_transaction, 1);
	encode(&tracer->out, OP_MODE, MODE_64_BIT, 1);
	tracer->last_ip = tracer->depth = 0;
	tracer_ip(tracer, OP_FUP, ip);
	encode(&tracer->out, OP_PSBEND, 0, 0);
}

void tracer_bit(struct tracer *tracer, bool taken)
{
	if (tracer->overflowing)
		return;
	if (!tracer->nr_bits)
		tracer->tnt_tsc = tracer->tsc;
	tracer->bits = tracer->bits << 1 | taken;
	if (++tracer->nr_bits == tracer->tnt_size)
		tracer_flush(tracer);
}

void tracer_ip(struct tracer *tracer, unsigned int opcode, uint64_t ip)
{
	if (tracer->overflowing)
		return;
	tracer_flush(tracer);
	if (opcode != OP_FUP)
		put_cyc(tracer, tracer->tsc);
	put_pads(tracer);
	encode_ip(&tracer->out, opcode, ip, &tracer->last_ip);
}

void tracer_indirect(struct tracer *tracer, uint64_t ip)
{
	if (tracer->defers && tracer->nr_bits &&
	    tracer->nr_deferred < TRACER_DEFERRED)
		tracer->deferred[tracer->nr_deferred++] = ip;
	else
		tracer_ip(tracer, OP_TIP, ip);
}

void tracer_call(struct tracer *tracer, uint64_t return_address)
{
	tracer->returns[++tracer->top % TRACER_RETURNS] = return_address;
	tracer->depth += tracer->depth < TRACER_RETURNS;
}

void tracer_return(struct tracer *tracer, uint64_t ip)
{
	if (tracer->depth && tracer->compresses &&
	    tracer->returns[tracer->top % TRACER_RETURNS] == ip)
		tracer_bit(tracer, true);
	else
		tracer_ip(tracer, OP_TIP, ip);
	tracer->top -= tracer->depth > 0;
	tracer->depth -= tracer->depth > 0;
}

void tracer_tsx(struct tracer *tracer, enum tsx_state state, uint64_t ip)
{
	tracer->in_transaction = state == TSX_INSIDE;
	if (tracer->overflowing)
		return;
	tracer_flush(tracer);
	encode(&tracer->out, OP_MODE, MODE_TSX | state, 1);
	tracer_ip(tracer, OP_FUP, ip);
}

void tracer_switch_guest(struct tracer *tracer, uint64_t ip)
{
	tracer_flush(tracer);
	tracer->in_guest = !tracer->in_guest;
	put_pip(tracer);
	tracer_ip(tracer, OP_TIP, ip);
}

void tracer_end_overflow(struct tracer *tracer, uint64_t ip)
{
	tracer->overflowing = false;
	tracer->last_ip = tracer->depth = 0;
	encode(&tracer->out, OP_OVF, 0, 0);
	tracer_ip(tracer, OP_FUP, ip);
}
