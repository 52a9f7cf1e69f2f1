/* SPDX-License-Identifier: GPL-2.0 */
/* The performance counters (counters.c, pebs.c) and IBS (ibs.c). */
#ifndef TESTVM_COUNTERS_H
#define TESTVM_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#define GENERAL_COUNTERS 4
#define FIXED_COUNTERS 2
#define COUNTER_BITS 48
#define COUNTER_MASK ((1ULL << COUNTER_BITS) - 1)

/* The bits of IA32_PERF_GLOBAL_STATUS that are not a counter's. */
#define STATUS_PT_OUTPUT 55
#define STATUS_PEBS_BUFFER 62

struct branch;
struct core;

struct counter {
	uint64_t select; /* for a fixed one, what its control bits amount to */
	uint64_t value;
};

struct counters {
	struct counter list[GENERAL_COUNTERS + FIXED_COUNTERS];
	unsigned int running; /* a bit for each in @list that counts cycles */
	uint64_t fixed_control, global_control, global_status;
	uint64_t pebs_enable, ds_area;
	bool interrupt_due;
};

struct ibs {
	uint64_t control, ip;
};

/* @cycles have passed, and ended with @branch. */
void counters_advance(struct core *core, uint64_t cycles,
		      const struct branch *branch);
/* Set a bit of the global status, and interrupt. */
void counters_signal(struct core *core, unsigned int status_bit);
/* Raise the interrupt that had to wait for the end of an NMI. */
void counters_deliver(struct core *core);
bool counters_read_msr(struct core *core, uint32_t msr, uint64_t *value);
bool counters_write_msr(struct core *core, uint32_t msr, uint64_t value);

/* Write a record for the counter @index, and reload that. */
void pebs_assist(struct core *core, unsigned int index,
		 const struct branch *branch);

bool ibs_running(const struct ibs *ibs);
void ibs_advance(struct core *core, uint64_t cycles,
		 const struct branch *branch);
bool ibs_read_msr(struct core *core, uint32_t msr, uint64_t *value);
bool ibs_write_msr(struct core *core, uint32_t msr, uint64_t value);

#endif /* TESTVM_COUNTERS_H */
