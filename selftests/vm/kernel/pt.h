/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An intel_pt PMU in software: it single-steps user code (pt_step.c), encodes
 * what it sees as packets stamped from the TSC (pt_packets.c) and hands them
 * to perf (pt_pmu.c). Everything runs on the traced CPU, interrupts off.
 */
#ifndef TESTVM_PT_H
#define TESTVM_PT_H

#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <linux/user-return-notifier.h>

/* perf_event_attr::config, which is IA32_RTIT_CTL's layout */
#define PT_CFG_PASSTHROUGH BIT_ULL(0)
#define PT_CFG_CYC BIT_ULL(1)
#define PT_CFG_MTC BIT_ULL(9)
#define PT_CFG_TSC BIT_ULL(10)
#define PT_CFG_NORETCOMP BIT_ULL(11)
#define PT_CFG_BRANCH BIT_ULL(13)
#define PT_CFG_MTC_PERIOD GENMASK_ULL(17, 14)
#define PT_CFG_CYC_THRESH GENMASK_ULL(22, 19)
#define PT_CFG_PSB_PERIOD GENMASK_ULL(27, 24)

/* The values that a Skylake allows in the last three, as bitmaps. */
#define PT_MTC_PERIODS 0x249
#define PT_CYC_THRESHOLDS 0x3fff
#define PT_PSB_PERIODS 0x3f

/* The TSC:CTC ratio. */
#define PT_TSC_ART_N 200
#define PT_TSC_ART_D 2

enum pt_insn_kind {
	PT_INSN_UNREAD,
	PT_INSN_SILENT,
	PT_INSN_CONDITIONAL,
	PT_INSN_INDIRECT,
	PT_INSN_SYSCALL,
};

/* One AUX buffer. */
struct pt_buffer {
	void **pages;
	unsigned long size;
	unsigned long psb_due; /* bytes until the next PSB */
	unsigned long steps;
	bool snapshot;
};

/* One CPU's trace unit. */
struct pt_unit {
	struct perf_event *event;
	struct perf_output_handle handle;
	struct pt_buffer *buf; /* NULL while output is stopped */
	unsigned long written; /* since the handle was begun */
	u64 config;

	u64 now; /* the TSC that packets have reached */
	u64 mtc; /* MTC periods at @now */
	u64 cycles; /* core cycles at the last CYC */
	u64 last_ip; /* for IP compression; 0 makes the next one whole */
	u8 tnt; /* outcomes behind a leading 1 */
	bool enabled; /* between TIP.PGE and TIP.PGD */
	unsigned int dropping; /* steps until an overflow ends */

	struct user_return_notifier notifier;
	struct task_struct *task; /* only ever compared */
	unsigned long switches; /* of @task, when it was last seen */
	unsigned long ip; /* the next instruction */
	enum pt_insn_kind kind;
	unsigned int length;
	bool released; /* @ip was sent on its way and has not trapped */
};

DECLARE_PER_CPU(struct pt_unit, pt_units);

extern const struct attribute_group *pt_sysfs_groups[];
unsigned int pt_nonturbo_ratio(void);

void pt_write(struct pt_unit *pt, u64 bytes, unsigned int count);
void pt_publish(struct pt_unit *pt);

void pt_emit_start(struct pt_unit *pt);
void pt_emit_time(struct pt_unit *pt);
void pt_emit_psb_if_due(struct pt_unit *pt);
void pt_emit_outcome(struct pt_unit *pt, bool taken);
void pt_emit_target(struct pt_unit *pt, u64 ip);
void pt_emit_enable(struct pt_unit *pt);
void pt_emit_disable(struct pt_unit *pt, bool interrupted);
void pt_begin_overflow(struct pt_unit *pt, unsigned int steps);
void pt_end_overflow(struct pt_unit *pt);

void pt_step_start(struct pt_unit *pt);
void pt_step_stop(struct pt_unit *pt);
int pt_step_init(void);

#endif /* TESTVM_PT_H */
