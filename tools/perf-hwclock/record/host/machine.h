/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID and the kernel say of this machine. */
#ifndef HWCLOCK_RECORD_MACHINE_H
#define HWCLOCK_RECORD_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define SKZ84_REMEDY "record with -e intel_pt/cyc,mtc=0/"

/* All zero on other architectures. */
struct machine {
	char vendor[13];
	char brand[49];
	unsigned int family, model, stepping;
	bool guest;
	char hypervisor[13]; /* a common name, or else the signature */
	bool invariant_tsc;
	uint32_t tsc_ctc_n, tsc_ctc_d;
	uint32_t base_mhz;
};

const struct machine *this_machine(void);

/* Execute CPUID only so that the hypervisor sees it. */
void cpuid_for_effect(uint32_t eax, uint32_t ecx);

/* A guest on a Xeon whose TMA packets go wrong under a TSC offset. */
bool machine_has_skz84(const struct machine *machine);

/* Whether the running kernel is older than Linux @major.@minor. */
bool kernel_before(int major, int minor);

/* Whether the kernel has given up on the TSC as a clocksource. */
bool kernel_distrusts_tsc(void);

#endif /* HWCLOCK_RECORD_MACHINE_H */
