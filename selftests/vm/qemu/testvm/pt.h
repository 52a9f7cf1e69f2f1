/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace unit, after the Intel SDM, volume 3, "Intel Processor Trace". pt.c
 * has its registers and decides what is traced, pt-packets.c encodes that and
 * keeps time, and pt-output.c puts the bytes in memory.
 */
#ifndef TESTVM_PT_H
#define TESTVM_PT_H

#include <stdbool.h>
#include <stdint.h>

/* IA32_RTIT_CTL */
#define PT_TRACE_EN (1U << 0)
#define PT_CYC_EN (1U << 1)
#define PT_OS (1U << 2)
#define PT_USER (1U << 3)
#define PT_FUP_ON_PTW (1U << 5)
#define PT_TOPA (1U << 8)
#define PT_MTC_EN (1U << 9)
#define PT_TSC_EN (1U << 10)
#define PT_DIS_RETC (1U << 11)
#define PT_PTW_EN (1U << 12)
#define PT_BRANCH_EN (1U << 13)
#define PT_MTC_FREQ(control) ((control) >> 14 & 15)
#define PT_CYC_THRESH(control) ((control) >> 19 & 15)
#define PT_PSB_FREQ(control) ((control) >> 24 & 15)
#define PT_RANGE_CFG(control, n) ((control) >> (32 + 4 * (n)) & 15)

#define PT_RANGES 2
#define PT_RETURN_STACK 64
#define PT_DEFERRED_TIPS 8
#define PT_BUFFER 256

/* The first byte of a packet that holds an IP. */
enum pt_ip_packet {
	PT_TIP_PGD = 0x01,
	PT_TIP = 0x0d,
	PT_TIP_PGE = 0x11,
	PT_FUP = 0x1d,
};

struct branch;
struct core;

struct pt {
	/* The registers */
	uint64_t control, output_base, output_mask;
	uint64_t ranges[PT_RANGES][2];
	uint32_t since_psb; /* PacketByteCnt */
	bool stopped;

	/* What is being traced */
	bool filter_en, packet_en;
	bool mode_sent; /* and still true */
	bool has_vmcs; /* a guest has been entered */
	bool after_outcome; /* the last branch was a conditional one */
	uint64_t returns[PT_RETURN_STACK];
	unsigned int calls,
		depth; /* the top of @returns, and how many it has */
	uint64_t instructions; /* since the driver began this trace */
	unsigned int overflowing; /* instructions until packets resume */

	/* What the packets so far have said */
	uint64_t tsc; /* of the last event */
	uint64_t next_mtc; /* a TSC value */
	uint64_t cycles; /* at the last CYC */
	uint64_t last_ip;
	bool has_last_ip;

	/* Not sent yet */
	uint64_t tnt, tnt_tsc;
	unsigned int tnt_bits;
	uint64_t deferred[PT_DEFERRED_TIPS];
	unsigned int nr_deferred;
	uint8_t buffer[PT_BUFFER + sizeof(uint64_t)];
	unsigned int buffered;
};

/* TriggerEn */
static inline bool pt_enabled(const struct pt *pt)
{
	return pt->control & PT_TRACE_EN && !pt->stopped;
}

/* pt.c. Each does nothing unless the unit is enabled. */
void pt_branch(struct core *core, const struct branch *branch);
/* A write to an MSR is done, and @core->ip comes next. */
void pt_after_wrmsr(struct core *core);
void pt_cr3_written(struct core *core);
void pt_ptwrite(struct core *core, uint64_t ip, uint64_t value,
		unsigned int size);
/* A transaction has begun or committed, by the instruction at @ip. */
void pt_transaction(struct core *core, uint64_t ip);
void pt_halt(struct core *core);
bool pt_read_msr(struct core *core, uint32_t msr, uint64_t *value);
bool pt_write_msr(struct core *core, uint32_t msr, uint64_t value);

/* pt-packets.c. All are for the time @core->tsc. */
void pt_start_clocks(struct core *core);
void pt_keep_time(struct core *core);
void pt_send_time(struct core *core);
void pt_send_psb(struct core *core, bool context_en);
void pt_send_outcome(struct core *core, bool taken);
void pt_send_deferrable_tip(struct core *core, uint64_t ip);
void pt_send_ip(struct core *core, enum pt_ip_packet packet, uint64_t ip);
void pt_send_pgd_without_ip(struct core *core);
void pt_send_mode(struct core *core);
void pt_send_tsx(struct core *core, bool aborts);
void pt_send_vmcs(struct core *core);
void pt_send_pip(struct core *core);
void pt_send_ptw(struct core *core, uint64_t value, unsigned int size);
void pt_send_ovf(struct core *core);
void pt_send_trace_stop(struct core *core);

/* pt-output.c: @size bytes of @bytes, the lowest first. */
void pt_output(struct core *core, uint64_t bytes, unsigned int size);
void pt_drain(struct core *core);

#endif /* TESTVM_PT_H */
