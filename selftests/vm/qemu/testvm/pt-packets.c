// SPDX-License-Identifier: GPL-2.0
/* The encoding of packets, their order, and the timing packets among them. */
#include "core.h"

/* First bytes, little-endian. */
#define TSC 0x19
#define MTC 0x59
#define MODE 0x99
#define CBR 0x0302
#define PTW 0x1202
#define PSBEND 0x2302
#define PIP 0x4302
#define TMA 0x7302
#define TRACE_STOP 0x8302
#define LONG_TNT 0xa302
#define VMCS 0xc802
#define OVF 0xf302
#define HALF_PSB 0x8202820282028202ULL

#define MODE_TSX 0x20
#define MODE_TSX_INSIDE 1
#define MODE_TSX_ABORTS 2
#define VMCS_ADDRESS 0x1000
#define PTW_8_BYTES 0x2000
#define PTW_FUP_FOLLOWS 0x8000
#define SHORT_TNT_BITS 6
#define LONG_TNT_BITS 47

#define TICKS_PER_CTC (TSC_ART_N / TSC_ART_D)

static void put_cyc(struct core *core, uint64_t tsc)
{
	struct pt *pt = &core->pt;
	int64_t count;

	if (!(pt->control & PT_CYC_EN) || pt->overflowing)
		return;
	count = cycles_at(tsc) - pt->cycles;
	if (count <= 0 || count < (1 << PT_CYC_THRESH(pt->control)) / 2)
		return;
	pt->cycles += count;

	pt_output(core, (count & 0x1f) << 3 | (count > 0x1f) << 2 | 3, 1);
	for (count >>= 5; count; count >>= 7)
		pt_output(core, (count & 0x7f) << 1 | (count > 0x7f), 1);
}

/* With the low 16, 32 or 48 bits, as the IP before it allows. */
static void put_ip(struct core *core, enum pt_ip_packet packet, uint64_t ip)
{
	struct pt *pt = &core->pt;
	uint64_t change = ip ^ pt->last_ip;
	unsigned int words = 3;

	if (pt->has_last_ip && change <= UINT32_MAX)
		words = change <= UINT16_MAX ? 1 : 2;
	pt_output(core, ip << 8 | words << 5 | packet, 1 + 2 * words);
	pt->last_ip = ip;
	pt->has_last_ip = true;
}

/* Every other packet forces out the TNT, and the TIPs deferred behind it. */
static void flush_tnt(struct core *core)
{
	struct pt *pt = &core->pt;
	uint64_t payload = FLAG(pt->tnt_bits) | pt->tnt;

	if (!pt->tnt_bits)
		return;
	put_cyc(core, pt->tnt_tsc);
	if (pt->tnt_bits <= SHORT_TNT_BITS)
		pt_output(core, payload << 1, 1);
	else
		pt_output(core, payload << 16 | LONG_TNT, 8);
	for (unsigned int i = 0; i < pt->nr_deferred; i++)
		put_ip(core, PT_TIP, pt->deferred[i]);
	pt->tnt = pt->tnt_bits = pt->nr_deferred = 0;
}

/* Before a packet that a CYC gives the time of. */
static void begin_timed(struct core *core)
{
	flush_tnt(core);
	put_cyc(core, core->tsc);
}

static uint64_t mtc_ticks(const struct pt *pt)
{
	return (uint64_t)TICKS_PER_CTC << PT_MTC_FREQ(pt->control);
}

void pt_start_clocks(struct core *core)
{
	struct pt *pt = &core->pt;

	pt->tsc = core->tsc;
	pt->next_mtc = (core->tsc / mtc_ticks(pt) + 1) * mtc_ticks(pt);
	/* Hardware now and then leaves out the first MTC that is due. */
	if (testvm.errata)
		pt->next_mtc += mtc_ticks(pt);
	/* So that there is a CYC before the TSC, as on hardware. */
	pt->cycles = cycles_at(core->tsc) - 1;
}

static void put_tsc(struct core *core)
{
	uint64_t ctc = core->tsc / TICKS_PER_CTC & 0xffff;
	uint64_t fast_counter = core->tsc % TICKS_PER_CTC;

	if (!(core->pt.control & PT_TSC_EN))
		return;
	put_cyc(core, core->tsc);
	pt_output(core, (core->tsc + testvm.pt_tsc_offset) << 8 | TSC, 8);
	if (core->pt.control & PT_MTC_EN)
		pt_output(core, fast_counter << 40 | ctc << 16 | TMA, 7);
}

void pt_send_time(struct core *core)
{
	flush_tnt(core);
	put_tsc(core);
	pt_output(core, core_ratio() << 16 | CBR, 4);
}

/*
 * Send the MTCs that have come due since the last event. A millisecond without
 * any event means that the host ran something else; the trace shows that as a
 * sleep, like a halt.
 */
void pt_keep_time(struct core *core)
{
	struct pt *pt = &core->pt;

	if (core->tsc < pt->tsc)
		core->tsc = pt->tsc;
	if (core->halted ||
	    core->tsc - pt->tsc > testvm.tsc_khz / testvm.speedup) {
		flush_tnt(core);
		pt_start_clocks(core);
		pt_send_time(core);
	}
	pt->tsc = core->tsc;
	while (pt->control & PT_MTC_EN && pt->next_mtc <= core->tsc) {
		flush_tnt(core);
		put_cyc(core, pt->next_mtc);
		pt_output(core, pt->next_mtc / mtc_ticks(pt) << 8 | MTC, 2);
		pt->next_mtc += mtc_ticks(pt);
	}
}

static void put_pip(struct core *core)
{
	pt_output(core, core->cr3 >> 5 << 17 | core->in_guest << 16 | PIP, 8);
}

static void put_vmcs(struct core *core)
{
	pt_output(core, VMCS_ADDRESS >> 12 << 16 | VMCS, 7);
}

static void put_tsx(struct core *core, bool aborts)
{
	unsigned int state = core->in_transaction ? MODE_TSX_INSIDE : 0;

	if (aborts)
		state = MODE_TSX_ABORTS;
	pt_output(core, (MODE_TSX | state) << 8 | MODE, 2);
}

void pt_send_psb(struct core *core, bool context_en)
{
	struct pt *pt = &core->pt;

	flush_tnt(core);
	pt->since_psb = 0;
	pt->has_last_ip = false;
	pt_output(core, HALF_PSB, 8);
	pt_output(core, HALF_PSB, 8);
	if (pt->packet_en) {
		put_tsx(core, false);
		pt_output(core, core->mode << 8 | MODE, 2);
		put_ip(core, PT_FUP, core->ip);
	}
	pt->mode_sent = pt->packet_en;
	if (context_en && pt->control & PT_OS)
		put_pip(core);
	if (context_en && pt->has_vmcs)
		put_vmcs(core);
	pt_send_time(core);
	pt_output(core, PSBEND, 2);
}

void pt_send_outcome(struct core *core, bool taken)
{
	struct pt *pt = &core->pt;

	/* The CYC before a TNT is for its first branch. */
	if (!pt->tnt_bits)
		pt->tnt_tsc = core->tsc;
	pt->tnt = pt->tnt << 1 | taken;
	if (++pt->tnt_bits ==
	    (testvm.long_tnt ? LONG_TNT_BITS : SHORT_TNT_BITS))
		flush_tnt(core);
}

/* It waits for a TNT that is not full yet, unless a CYC has to time it. */
void pt_send_deferrable_tip(struct core *core, uint64_t ip)
{
	struct pt *pt = &core->pt;

	if (testvm.deferred_tips && !(pt->control & PT_CYC_EN) &&
	    pt->tnt_bits && pt->nr_deferred < PT_DEFERRED_TIPS)
		pt->deferred[pt->nr_deferred++] = ip;
	else
		pt_send_ip(core, PT_TIP, ip);
}

void pt_send_ip(struct core *core, enum pt_ip_packet packet, uint64_t ip)
{
	flush_tnt(core);
	if (packet != PT_FUP)
		put_cyc(core, core->tsc);
	put_ip(core, packet, ip);
}

void pt_send_pgd_without_ip(struct core *core)
{
	begin_timed(core);
	pt_output(core, PT_TIP_PGD, 1);
}

void pt_send_mode(struct core *core)
{
	begin_timed(core);
	pt_output(core, core->mode << 8 | MODE, 2);
	core->pt.mode_sent = true;
}

void pt_send_tsx(struct core *core, bool aborts)
{
	begin_timed(core);
	put_tsx(core, aborts);
}

void pt_send_vmcs(struct core *core)
{
	begin_timed(core);
	put_vmcs(core);
	core->pt.has_vmcs = true;
}

void pt_send_pip(struct core *core)
{
	begin_timed(core);
	put_pip(core);
}

void pt_send_ptw(struct core *core, uint64_t value, unsigned int size)
{
	begin_timed(core);
	pt_output(core,
		  PTW | (size == 8 ? PTW_8_BYTES : 0) |
			  (core->pt.control & PT_FUP_ON_PTW ? PTW_FUP_FOLLOWS :
							      0),
		  2);
	pt_output(core, value, size);
}

/* What was still waiting to be sent is among what is lost. */
void pt_send_ovf(struct core *core)
{
	struct pt *pt = &core->pt;

	pt->tnt = pt->tnt_bits = pt->nr_deferred = 0;
	pt->has_last_ip = pt->mode_sent = false;
	put_cyc(core, core->tsc);
	pt_output(core, OVF, 2);
}

void pt_send_trace_stop(struct core *core)
{
	flush_tnt(core);
	pt_output(core, TRACE_STOP, 2);
}
