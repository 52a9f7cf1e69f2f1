// SPDX-License-Identifier: GPL-2.0
/* Packets as in the Intel SDM, volume 3, "Intel Processor Trace". */
#include <linux/math64.h>

#include <asm/tsc.h>

#include "pt.h"

/* First bytes, little-endian. */
#define PKT_TIP_PGD 0x01
#define PKT_TIP 0x0d
#define PKT_TIP_PGE 0x11
#define PKT_TSC 0x19
#define PKT_FUP 0x1d
#define PKT_MTC 0x59
#define PKT_MODE_64BIT 0x0199
#define PKT_CBR 0x0302
#define PKT_PSBEND 0x2302
#define PKT_TMA 0x7302
#define PKT_OVF 0xf302
#define PKT_HALF_PSB 0x8202820282028202ULL

#define MTC_RUN_MAX 32

#define TNT_EMPTY 1
#define TNT_FULL BIT(6)

/* Faster than the TSC, so that mixing the two up shows. */
static unsigned int core_ratio(void)
{
	return pt_nonturbo_ratio() + 4;
}

static u64 cycles_at(u64 tsc)
{
	return mul_u64_u32_div(tsc, core_ratio(), pt_nonturbo_ratio());
}

static u64 crystal_at(u64 tsc)
{
	return tsc * PT_TSC_ART_D / PT_TSC_ART_N;
}

static u64 tsc_at_crystal(u64 ctc)
{
	return DIV_ROUND_UP(ctc * PT_TSC_ART_N, PT_TSC_ART_D);
}

static unsigned int mtc_shift(struct pt_unit *pt)
{
	return FIELD_GET(PT_CFG_MTC_PERIOD, pt->config);
}

static void put(struct pt_unit *pt, u64 bytes, unsigned int count)
{
	if (!pt->dropping)
		pt_write(pt, bytes, count);
}

static void put_cyc(struct pt_unit *pt, u64 tsc)
{
	unsigned int threshold = FIELD_GET(PT_CFG_CYC_THRESH, pt->config);
	u64 count;

	if (!(pt->config & PT_CFG_CYC))
		return;
	count = cycles_at(tsc) - pt->cycles;
	if (!count || count < BIT(threshold) / 2)
		return;
	pt->cycles += count;

	put(pt, (count & 0x1f) << 3 | (count > 0x1f) << 2 | 3, 1);
	for (count >>= 5; count; count >>= 7)
		put(pt, (count & 0x7f) << 1 | (count > 0x7f), 1);
}

static void put_tnt(struct pt_unit *pt)
{
	if (pt->tnt == TNT_EMPTY)
		return;
	put_cyc(pt, pt->now);
	put(pt, pt->tnt << 1, 1);
	pt->tnt = TNT_EMPTY;
}

static void put_ip(struct pt_unit *pt, u8 opcode, u64 ip)
{
	u64 change = ip ^ pt->last_ip;
	unsigned int words = 3;

	if (pt->last_ip && change <= U32_MAX)
		words = change <= U16_MAX ? 1 : 2;
	put(pt, ip << 8 | words << 5 | opcode, 1 + 2 * words);
	pt->last_ip = ip;
}

static void put_status(struct pt_unit *pt)
{
	u64 ctc = crystal_at(pt->now);
	u64 fast_counter = pt->now - tsc_at_crystal(ctc);

	put_cyc(pt, pt->now);
	if (pt->config & PT_CFG_TSC) {
		put(pt, pt->now << 8 | PKT_TSC, 8);
		if (pt->config & PT_CFG_MTC)
			put(pt,
			    fast_counter << 40 | (ctc & 0xffff) << 16 | PKT_TMA,
			    7);
	}
	put(pt, core_ratio() << 16 | PKT_CBR, 4);
}

/* The clocks start over, as after TraceEn is set or the core has slept. */
static void restart_clocks(struct pt_unit *pt, u64 tsc)
{
	pt->now = tsc;
	pt->mtc = crystal_at(tsc) >> mtc_shift(pt);
	/* Hardware has a CYC before every TSC, and perf's timing needs it. */
	pt->cycles = cycles_at(tsc) - 1;
}

static bool psb_is_due(struct pt_unit *pt)
{
	return pt->buf && !pt->buf->psb_due && !pt->dropping;
}

void pt_emit_psb_if_due(struct pt_unit *pt)
{
	if (!psb_is_due(pt))
		return;
	put_tnt(pt);
	if (pt->buf)
		pt->buf->psb_due = SZ_2K
				   << FIELD_GET(PT_CFG_PSB_PERIOD, pt->config);

	put(pt, PKT_HALF_PSB, 8);
	put(pt, PKT_HALF_PSB, 8);
	pt->last_ip = 0;
	put_status(pt);
	if (pt->enabled) {
		put(pt, PKT_MODE_64BIT, 2);
		put_ip(pt, PKT_FUP, pt->ip);
	}
	put(pt, PKT_PSBEND, 2);
}

void pt_emit_start(struct pt_unit *pt)
{
	pt->tnt = TNT_EMPTY;
	pt->last_ip = 0;
	pt->enabled = false;
	pt->dropping = 0;
	restart_clocks(pt, rdtsc_ordered());
	if (psb_is_due(pt))
		pt_emit_psb_if_due(pt);
	else
		put_status(pt);
}

/*
 * Write the MTCs that hardware would have written since the last call. A long
 * gap is shown as a sleep instead: an emulated CPU can take as long to write an
 * MTC as the MTC stands for, and would never catch up.
 */
void pt_emit_time(struct pt_unit *pt)
{
	u64 tsc = rdtsc_ordered();
	u64 mtc = crystal_at(tsc) >> mtc_shift(pt);

	if (pt->dropping)
		return;
	if ((pt->config & PT_CFG_MTC) && mtc - pt->mtc > MTC_RUN_MAX) {
		put_tnt(pt);
		restart_clocks(pt, tsc);
		put_status(pt);
		return;
	}
	while ((pt->config & PT_CFG_MTC) && pt->mtc < mtc) {
		put_cyc(pt, tsc_at_crystal(++pt->mtc << mtc_shift(pt)));
		put(pt, pt->mtc << 8 | PKT_MTC, 2);
	}
	pt->now = tsc;
}

void pt_emit_outcome(struct pt_unit *pt, bool taken)
{
	pt->tnt = pt->tnt << 1 | taken;
	if (pt->tnt >= TNT_FULL || (pt->config & PT_CFG_CYC))
		put_tnt(pt);
}

/* Returns come here too: hardware may always leave one uncompressed. */
void pt_emit_target(struct pt_unit *pt, u64 ip)
{
	put_tnt(pt);
	put_cyc(pt, pt->now);
	put_ip(pt, PKT_TIP, ip);
}

void pt_emit_enable(struct pt_unit *pt)
{
	put_cyc(pt, pt->now);
	put(pt, PKT_MODE_64BIT, 2);
	put_ip(pt, PKT_TIP_PGE, pt->ip);
	pt->enabled = true;
}

void pt_emit_disable(struct pt_unit *pt, bool interrupted)
{
	put_tnt(pt);
	put_cyc(pt, pt->now);
	if (interrupted)
		put_ip(pt, PKT_FUP, pt->ip);
	put(pt, PKT_TIP_PGD, 1);
	pt->enabled = false;
}

void pt_begin_overflow(struct pt_unit *pt, unsigned int steps)
{
	put_tnt(pt);
	pt->dropping = steps;
}

void pt_end_overflow(struct pt_unit *pt)
{
	pt->dropping = 0;
	pt->tnt = TNT_EMPTY;
	pt->last_ip = 0;
	put(pt, PKT_OVF, 2);
	/* At single-stepping speed even a short loss outlasts MTC's range. */
	restart_clocks(pt, rdtsc_ordered());
	put_status(pt);
	if (pt->enabled)
		put_ip(pt, PKT_FUP, pt->ip);
}
