// SPDX-License-Identifier: GPL-2.0
/*
 * testvm.clock=paravirt|native|unstable chooses what sched_clock is. Software
 * emulation has no kvmclock, so the guest would not show the fault otherwise.
 */
#include <linux/cpufeature.h>
#include <linux/init.h>
#include <linux/string.h>
#include <linux/time64.h>

#include <asm/paravirt.h>
#include <asm/timer.h>
#include <asm/tsc.h>

/* Offset and 122 ppm fast, so that it cannot pass for the TSC. */
static noinstr u64 paravirt_clock(void)
{
	u64 ns = native_sched_clock();

	return ns + (ns >> 13) + 5 * NSEC_PER_SEC;
}

static int __init testvm_clock_setup(char *kind)
{
	/*
	 * As kvmclock does. A calibration against emulated timers would
	 * change the TSC's rate a second after boot, in the middle of a test.
	 */
	setup_force_cpu_cap(X86_FEATURE_TSC_KNOWN_FREQ);

	if (!kind)
		return -EINVAL;
	if (!strcmp(kind, "paravirt"))
		paravirt_set_sched_clock(paravirt_clock);
	else if (!strcmp(kind, "unstable"))
		mark_tsc_unstable("testvm.clock");
	else if (strcmp(kind, "native"))
		return -EINVAL;
	return 0;
}
early_param("testvm.clock", testvm_clock_setup);
