// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "machine.h"
#include "base/sysfs.h"

#define HYPERVISOR_LEAF 0x40000000

struct leaf {
	uint32_t eax, ebx, ecx, edx;
};

/* Zeros for a leaf that the CPU does not have. */
static struct leaf cpuid(uint32_t number __maybe_unused)
{
	struct leaf leaf = { 0 };

#ifdef __x86_64__
	if (number == HYPERVISOR_LEAF)
		__cpuid(number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	else
		__get_cpuid(number, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
#endif
	return leaf;
}

void cpuid_for_effect(uint32_t eax __maybe_unused, uint32_t ecx __maybe_unused)
{
#ifdef __x86_64__
	__asm__ volatile("cpuid"
			 : "+a"(eax), "+c"(ecx)
			 :
			 : "rbx", "rdx", "memory");
#endif
}

static void name_hypervisor(struct machine *machine)
{
	static const char *const names[][2] = {
		{ "KVMKVMKVM", "KVM" },
		{ "Linux KVM Hv", "KVM" },
		{ "Microsoft Hv", "Hyper-V" },
		{ "VMwareVMware", "VMware" },
		{ "XenVMMXenVMM", "Xen" },
		{ "TCGTCGTCGTCG", "QEMU TCG" },
		{ "VBoxVBoxVBox", "VirtualBox" },
		{ "bhyve bhyve ", "bhyve" },
		{ "", "unknown" },
	};
	struct leaf leaf = cpuid(HYPERVISOR_LEAF);
	uint32_t words[] = { leaf.ebx, leaf.ecx, leaf.edx };

	memcpy(machine->hypervisor, words, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(machine->hypervisor, names[i][0]))
			snprintf(machine->hypervisor,
				 sizeof(machine->hypervisor), "%s",
				 names[i][1]);
	}
}

static void identify(struct machine *machine)
{
	struct leaf leaf = cpuid(0);
	uint32_t vendor[] = { leaf.ebx, leaf.edx, leaf.ecx };

	memcpy(machine->vendor, vendor, sizeof(vendor));
	for (uint32_t i = 0; i < 3; i++) {
		leaf = cpuid(0x80000002 + i);
		memcpy(machine->brand + i * sizeof(leaf), &leaf, sizeof(leaf));
	}
	leaf = cpuid(1);
	machine->stepping = leaf.eax & 15;
	machine->model = leaf.eax >> 4 & 15;
	machine->family = leaf.eax >> 8 & 15;
	if (machine->family >= 6)
		machine->model |= leaf.eax >> 12 & 0xf0;
	if (machine->family == 15)
		machine->family += leaf.eax >> 20 & 0xff;
	machine->guest = leaf.ecx >> 31;
	if (machine->guest)
		name_hypervisor(machine);

	machine->invariant_tsc = cpuid(0x80000007).edx >> 8 & 1;
	leaf = cpuid(0x15);
	machine->tsc_ctc_n = leaf.ebx;
	machine->tsc_ctc_d = leaf.eax;
	machine->base_mhz = cpuid(0x16).eax & 0xffff;
}

const struct machine *this_machine(void)
{
	static struct machine machine;
	static bool known;

	if (!known)
		identify(&machine);
	known = true;
	return &machine;
}

bool machine_has_skz84(const struct machine *machine)
{
	/* Skylake to Cooper Lake, then Ice Lake and the Rapids. */
	static const unsigned char xeons[] = { 0x55, 0x6a, 0x6c, 0x8f,
					       0xcf, 0xad, 0xae };

	return machine->guest && !strcmp(machine->vendor, "GenuineIntel") &&
	       machine->family == 6 &&
	       memchr(xeons, machine->model, sizeof(xeons));
}

bool kernel_before(int major, int minor)
{
	struct utsname names;
	long running;
	char *end;

	if (uname(&names))
		return false;
	running = strtol(names.release, &end, 10);
	if (running != major)
		return running < major;
	return *end == '.' && strtol(end + 1, NULL, 10) < minor;
}

bool kernel_distrusts_tsc(void)
{
	char list[256], *rest = list;
	const char *name;

	if (!hwclock_sysfs_read(list, sizeof(list),
				HWCLOCK_CLOCKSOURCES "available_clocksource"))
		return false;
	while ((name = strsep(&rest, " "))) {
		if (!strcmp(name, "tsc") || !strcmp(name, "tsc-early"))
			return false;
	}
	return true;
}
