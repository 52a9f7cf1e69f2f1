// SPDX-License-Identifier: GPL-2.0
/* The trace unit's registers, and which packets each event gives. */
#include "core.h"

#define MSR_OUTPUT_BASE 0x560
#define MSR_OUTPUT_MASK_PTRS 0x561
#define MSR_CTL 0x570
#define MSR_STATUS 0x571
#define MSR_ADDR0_A 0x580

#define STATUS_FILTER_EN FLAG(0)
#define STATUS_CONTEXT_EN FLAG(1)
#define STATUS_TRIGGER_EN FLAG(2)
#define STATUS_STOPPED FLAG(5)
#define STATUS_COUNT_SHIFT 32
#define STATUS_COUNT_MASK (FLAG(17) - 1)

#define RANGE_FILTERS 1
#define RANGE_STOPS 2

#define OVERFLOW_INSTRUCTIONS 100
/* Hardware fills up its last write to memory with PAD packets. */
#define PADDING 16

static bool context_en(const struct core *core)
{
	/* SKD022 shows where a hypervisor has each VM entry clear TraceEn. */
	if (core->in_guest && testvm.errata)
		return false;
	return core->pt.control & (core->user ? PT_USER : PT_OS);
}

/* Whether a range that is set to @use holds @ip; @otherwise if none is. */
static bool in_range(const struct pt *pt, unsigned int use, uint64_t ip,
		     bool otherwise)
{
	for (int i = 0; i < PT_RANGES; i++) {
		if (PT_RANGE_CFG(pt->control, i) != use)
			continue;
		if (pt->ranges[i][0] <= ip && ip <= pt->ranges[i][1])
			return true;
		otherwise = false;
	}
	return otherwise;
}

static bool traces_branches(const struct core *core)
{
	return core->pt.control & PT_BRANCH_EN && core->pt.filter_en &&
	       context_en(core);
}

static void push_return(struct pt *pt, const struct branch *call)
{
	/* A call to the next instruction only fetches the IP. */
	if (call->kind == BRANCH_CALL && call->to == call->next)
		return;
	pt->returns[pt->calls++ % PT_RETURN_STACK] = call->next;
	pt->depth += pt->depth < PT_RETURN_STACK;
}

/* Whether the return goes to where the last traced call would have it. */
static bool pop_return(struct pt *pt, uint64_t to)
{
	if (!pt->depth)
		return false;
	pt->depth--;
	return pt->returns[--pt->calls % PT_RETURN_STACK] == to;
}

static void trace_branch(struct core *core, const struct branch *branch)
{
	struct pt *pt = &core->pt;

	switch (branch->kind) {
	case BRANCH_NOT_TAKEN:
	case BRANCH_TAKEN:
		pt_send_outcome(core, branch->kind == BRANCH_TAKEN);
		break;
	case BRANCH_JUMP:
		break;
	case BRANCH_CALL:
		push_return(pt, branch);
		break;
	case BRANCH_INDIRECT_CALL:
		push_return(pt, branch);
		pt_send_deferrable_tip(core, branch->to);
		break;
	case BRANCH_INDIRECT_JUMP:
		pt_send_deferrable_tip(core, branch->to);
		break;
	case BRANCH_RETURN:
		if (pop_return(pt, branch->to) && !(pt->control & PT_DIS_RETC))
			pt_send_outcome(core, true);
		else
			pt_send_ip(core, PT_TIP, branch->to);
		break;
	case BRANCH_FAR:
	case BRANCH_INTERRUPT:
	case BRANCH_ABORT:
	case BRANCH_VM_ENTRY:
	case BRANCH_VM_EXIT:
		if (!pt->mode_sent)
			pt_send_mode(core);
		pt_send_ip(core, PT_TIP, branch->to);
		break;
	}
}

static void enable_packets(struct core *core, uint64_t ip)
{
	if (!core->pt.mode_sent)
		pt_send_mode(core);
	pt_send_ip(core, PT_TIP_PGE, ip);
	core->pt.packet_en = true;
}

static void end_overflow(struct core *core)
{
	struct pt *pt = &core->pt;

	if (!pt->overflowing)
		return;
	pt->overflowing = 0;
	pt->depth = 0;
	pt_send_ovf(core);
	if (pt->packet_en)
		pt_send_ip(core, PT_FUP, core->ip);
}

/* Only traced instructions count towards the overflow that was asked for. */
static void plan_overflow(struct core *core, unsigned int instructions)
{
	struct pt *pt = &core->pt;

	if (pt->overflowing > instructions) {
		pt->overflowing -= instructions;
	} else if (pt->overflowing) {
		end_overflow(core);
	} else if (pt->packet_en && pt->instructions < testvm.overflow_after) {
		pt->instructions += instructions;
		if (pt->instructions >= testvm.overflow_after)
			pt->overflowing = OVERFLOW_INSTRUCTIONS;
	}
}

static bool psb_is_due(const struct pt *pt)
{
	return pt->since_psb >= 2048U << PT_PSB_FREQ(pt->control) &&
	       !pt->overflowing;
}

/* No return is compressed across a PSB. */
static void synchronise(struct core *core)
{
	core->pt.depth = 0;
	pt_send_psb(core, context_en(core));
}

/* Address ranges are looked at only where a branch or an interrupt leads. */
static void apply_filters(struct pt *pt, uint64_t ip)
{
	bool filter_en = in_range(pt, RANGE_FILTERS, ip, true);

	/* Decoders differ on whether a call that leaves the range is kept. */
	if (filter_en != pt->filter_en)
		pt->depth = 0;
	pt->filter_en = filter_en;
}

/* The packets that come before a branch's TIP or TIP.PGD. */
static void announce_branch(struct core *core, const struct branch *branch)
{
	const struct pt *pt = &core->pt;
	enum branch_kind kind = branch->kind;
	bool skd022 = testvm.errata && kind == BRANCH_VM_ENTRY;

	if (pt->packet_en && kind == BRANCH_ABORT)
		pt_send_tsx(core, true);
	if (pt->packet_en &&
	    (kind == BRANCH_INTERRUPT || kind == BRANCH_ABORT ||
	     kind == BRANCH_VM_EXIT || skd022))
		pt_send_ip(core, PT_FUP, branch->from);
	if (testvm.errata ||
	    (kind != BRANCH_VM_ENTRY && kind != BRANCH_VM_EXIT))
		return;
	if (!pt->has_vmcs)
		pt_send_vmcs(core);
	if (pt->control & PT_OS)
		pt_send_pip(core);
}

static void disable_packets(struct core *core, const struct branch *branch)
{
	bool skl014 =
		testvm.errata && !core->pt.filter_en &&
		(branch->kind == BRANCH_JUMP || branch->kind == BRANCH_CALL);

	if (context_en(core) && !skl014)
		pt_send_ip(core, PT_TIP_PGD, branch->to);
	else
		pt_send_pgd_without_ip(core);
	core->pt.packet_en = false;
}

/* Erratum BDM64: a branch right before an abort is traced with the wrong outcome. */
static void apply_bdm64(struct core *core, const struct branch *branch)
{
	struct pt *pt = &core->pt;

	if (testvm.errata && branch->kind == BRANCH_ABORT &&
	    branch->from == core->ip && pt->after_outcome && pt->tnt_bits)
		pt->tnt ^= 1;
	pt->after_outcome = branch->kind == BRANCH_TAKEN ||
			    branch->kind == BRANCH_NOT_TAKEN;
}

void pt_branch(struct core *core, const struct branch *branch)
{
	struct pt *pt = &core->pt;
	bool stop = false;

	if (!pt_enabled(pt))
		return;
	apply_bdm64(core, branch);
	pt_keep_time(core);
	if (branch->kind != BRANCH_NOT_TAKEN) {
		apply_filters(pt, branch->to);
		stop = context_en(core) &&
		       in_range(pt, RANGE_STOPS, branch->to, false);
	}

	announce_branch(core, branch);
	if (stop || !traces_branches(core)) {
		if (pt->packet_en)
			disable_packets(core, branch);
	} else if (pt->packet_en) {
		trace_branch(core, branch);
	} else {
		enable_packets(core, branch->to);
	}

	core->ip = branch->to;
	plan_overflow(core, branch->instructions);
	if (stop) {
		end_overflow(core);
		pt_send_trace_stop(core);
		pt_drain(core);
		pt->stopped = true;
	} else if (psb_is_due(pt)) {
		synchronise(core);
	}
}

void pt_after_wrmsr(struct core *core)
{
	struct pt *pt = &core->pt;

	if (!pt_enabled(pt) || pt->packet_en || !traces_branches(core))
		return;
	pt_keep_time(core);
	enable_packets(core, core->ip);
}

void pt_cr3_written(struct core *core)
{
	if (!pt_enabled(&core->pt) || !(core->pt.control & PT_OS))
		return;
	pt_keep_time(core);
	pt_send_pip(core);
}

void pt_ptwrite(struct core *core, uint64_t ip, uint64_t value,
		unsigned int size)
{
	struct pt *pt = &core->pt;

	if (!pt_enabled(pt) || !(pt->control & PT_PTW_EN) || !pt->filter_en ||
	    !context_en(core))
		return;
	pt_keep_time(core);
	pt_send_ptw(core, value, size);
	if (pt->control & PT_FUP_ON_PTW)
		pt_send_ip(core, PT_FUP, ip);
}

void pt_transaction(struct core *core, uint64_t ip)
{
	if (!pt_enabled(&core->pt) || !core->pt.packet_en)
		return;
	pt_keep_time(core);
	pt_send_tsx(core, false);
	pt_send_ip(core, PT_FUP, ip);
	core->pt.after_outcome = false;
}

void pt_halt(struct core *core)
{
	if (!pt_enabled(&core->pt))
		return;
	pt_keep_time(core);
	end_overflow(core);
}

static void start(struct core *core)
{
	struct pt *pt = &core->pt;

	pt->packet_en = pt->mode_sent = pt->has_last_ip = false;
	pt->has_vmcs = false;
	pt->tnt = pt->tnt_bits = pt->nr_deferred = 0;
	pt->depth = pt->overflowing = pt->buffered = 0;
	apply_filters(pt, core->ip);
	pt_start_clocks(core);
	if (!pt->since_psb || psb_is_due(pt))
		synchronise(core);
	else
		pt_send_time(core);
}

static void finish(struct core *core)
{
	struct pt *pt = &core->pt;

	pt_keep_time(core);
	end_overflow(core);
	if (pt->packet_en) {
		pt_send_ip(core, PT_FUP, core->ip);
		pt_send_pgd_without_ip(core);
	}
	while (((pt->output_mask >> 32) + pt->buffered) % PADDING &&
	       !pt->stopped)
		pt_output(core, 0, 1);
	pt_drain(core);
}

static void write_control(struct core *core, uint64_t value)
{
	struct pt *pt = &core->pt;
	bool was_enabled = pt_enabled(pt);

	if (was_enabled && !(value & PT_TRACE_EN))
		finish(core);
	pt->control = value;
	if (!was_enabled && pt_enabled(pt))
		start(core);
}

static uint64_t read_status(const struct core *core)
{
	const struct pt *pt = &core->pt;

	return (pt->filter_en ? STATUS_FILTER_EN : 0) |
	       (context_en(core) ? STATUS_CONTEXT_EN : 0) |
	       (pt_enabled(pt) ? STATUS_TRIGGER_EN : 0) |
	       (pt->stopped ? STATUS_STOPPED : 0) |
	       (pt->since_psb & STATUS_COUNT_MASK) << STATUS_COUNT_SHIFT;
}

/* The driver clears the byte count to begin a new trace with a PSB. */
static void write_status(struct pt *pt, uint64_t value)
{
	pt->stopped = value & STATUS_STOPPED;
	pt->since_psb = value >> STATUS_COUNT_SHIFT & STATUS_COUNT_MASK;
	if (!pt->since_psb)
		pt->instructions = 0;
}

/* Where an MSR that holds what is written to it is kept, or NULL. */
static uint64_t *find_msr(struct pt *pt, uint32_t msr)
{
	uint32_t bound = msr - MSR_ADDR0_A;

	if (bound < 2 * PT_RANGES)
		return &pt->ranges[bound / 2][bound % 2];
	if (msr == MSR_OUTPUT_BASE)
		return &pt->output_base;
	if (msr == MSR_OUTPUT_MASK_PTRS)
		return &pt->output_mask;
	return msr == MSR_CTL ? &pt->control : NULL;
}

bool pt_read_msr(struct core *core, uint32_t msr, uint64_t *value)
{
	const uint64_t *kept = find_msr(&core->pt, msr);

	if (kept)
		*value = *kept;
	else if (msr == MSR_STATUS)
		*value = read_status(core);
	else
		return false;
	return true;
}

bool pt_write_msr(struct core *core, uint32_t msr, uint64_t value)
{
	uint64_t *kept = find_msr(&core->pt, msr);

	if (msr == MSR_CTL)
		write_control(core, value);
	else if (msr == MSR_STATUS)
		write_status(&core->pt, value);
	else if (kept)
		*kept = value;
	else
		return false;
	return true;
}
