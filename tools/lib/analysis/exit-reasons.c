// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/exit-reasons.h"
#include "base/util.h"

#define ISA_VMX 1
#define ISA_SVM 2
#define SVM_FIRST_EXCEPTION 0x40
#define SVM_NR_EXCEPTIONS 32
/* KVM sets a reserved bit in the page table entries of emulated devices. */
#define SVM_FAULT_ON_RESERVED_BIT 0x8

enum kind {
	OTHER,
	BY_HOST,
	HALT,
	DEVICE,
	PAGE_FAULT
};

struct exit_reason {
	enum kind kind;
	const char *name; /* as in the kernel's traces */
};

static const struct exit_reason vmx_reasons[] = {
	[0] = { BY_HOST, "EXCEPTION_NMI" },
	[1] = { BY_HOST, "EXTERNAL_INTERRUPT" },
	[2] = { OTHER, "TRIPLE_FAULT" },
	[3] = { OTHER, "INIT_SIGNAL" },
	[4] = { OTHER, "SIPI_SIGNAL" },
	[6] = { OTHER, "OTHER_SMI" },
	[7] = { BY_HOST, "INTERRUPT_WINDOW" },
	[8] = { BY_HOST, "NMI_WINDOW" },
	[9] = { OTHER, "TASK_SWITCH" },
	[10] = { OTHER, "CPUID" },
	[12] = { HALT, "HLT" },
	[13] = { OTHER, "INVD" },
	[14] = { OTHER, "INVLPG" },
	[15] = { OTHER, "RDPMC" },
	[16] = { OTHER, "RDTSC" },
	[18] = { OTHER, "VMCALL" },
	[19] = { OTHER, "VMCLEAR" },
	[20] = { OTHER, "VMLAUNCH" },
	[21] = { OTHER, "VMPTRLD" },
	[22] = { OTHER, "VMPTRST" },
	[23] = { OTHER, "VMREAD" },
	[24] = { OTHER, "VMRESUME" },
	[25] = { OTHER, "VMWRITE" },
	[26] = { OTHER, "VMOFF" },
	[27] = { OTHER, "VMON" },
	[28] = { OTHER, "CR_ACCESS" },
	[29] = { OTHER, "DR_ACCESS" },
	[30] = { DEVICE, "IO_INSTRUCTION" },
	[31] = { OTHER, "MSR_READ" },
	[32] = { OTHER, "MSR_WRITE" },
	[33] = { OTHER, "INVALID_STATE" },
	[34] = { OTHER, "MSR_LOAD_FAIL" },
	[36] = { OTHER, "MWAIT_INSTRUCTION" },
	[37] = { OTHER, "MONITOR_TRAP_FLAG" },
	[39] = { OTHER, "MONITOR_INSTRUCTION" },
	[40] = { OTHER, "PAUSE_INSTRUCTION" },
	[41] = { OTHER, "MCE_DURING_VMENTRY" },
	[43] = { OTHER, "TPR_BELOW_THRESHOLD" },
	[44] = { OTHER, "APIC_ACCESS" },
	[45] = { OTHER, "EOI_INDUCED" },
	[46] = { OTHER, "GDTR_IDTR" },
	[47] = { OTHER, "LDTR_TR" },
	[48] = { PAGE_FAULT, "EPT_VIOLATION" },
	[49] = { DEVICE, "EPT_MISCONFIG" },
	[50] = { OTHER, "INVEPT" },
	[51] = { OTHER, "RDTSCP" },
	[52] = { BY_HOST, "PREEMPTION_TIMER" },
	[53] = { OTHER, "INVVPID" },
	[54] = { OTHER, "WBINVD" },
	[55] = { OTHER, "XSETBV" },
	[56] = { OTHER, "APIC_WRITE" },
	[57] = { OTHER, "RDRAND" },
	[58] = { OTHER, "INVPCID" },
	[59] = { OTHER, "VMFUNC" },
	[60] = { OTHER, "ENCLS" },
	[61] = { OTHER, "RDSEED" },
	[62] = { OTHER, "PML_FULL" },
	[63] = { OTHER, "XSAVES" },
	[64] = { OTHER, "XRSTORS" },
	[67] = { OTHER, "UMWAIT" },
	[68] = { OTHER, "TPAUSE" },
	[74] = { OTHER, "BUS_LOCK" },
	[75] = { OTHER, "NOTIFY" },
	[76] = { OTHER, "SEAMCALL" },
	[77] = { OTHER, "TDCALL" },
	[84] = { OTHER, "MSR_READ_IMM" },
	[85] = { OTHER, "MSR_WRITE_IMM" },
};

static const struct exit_reason svm_reasons[] = {
	[0x00] = { OTHER, "read_cr0" },
	[0x03] = { OTHER, "read_cr3" },
	[0x10] = { OTHER, "write_cr0" },
	[0x13] = { OTHER, "write_cr3" },
	[0x60] = { BY_HOST, "interrupt" },
	[0x61] = { BY_HOST, "nmi" },
	[0x62] = { BY_HOST, "smi" },
	[0x63] = { OTHER, "init" },
	[0x64] = { BY_HOST, "vintr" },
	[0x65] = { OTHER, "cr0_sel_write" },
	[0x6e] = { OTHER, "rdtsc" },
	[0x6f] = { OTHER, "rdpmc" },
	[0x70] = { OTHER, "pushf" },
	[0x71] = { OTHER, "popf" },
	[0x72] = { OTHER, "cpuid" },
	[0x73] = { OTHER, "rsm" },
	[0x74] = { OTHER, "iret" },
	[0x75] = { OTHER, "swint" },
	[0x76] = { OTHER, "invd" },
	[0x77] = { OTHER, "pause" },
	[0x78] = { HALT, "hlt" },
	[0x79] = { OTHER, "invlpg" },
	[0x7a] = { OTHER, "invlpga" },
	[0x7b] = { DEVICE, "io" },
	[0x7c] = { OTHER, "msr" },
	[0x7d] = { OTHER, "task_switch" },
	[0x7e] = { OTHER, "ferr_freeze" },
	[0x7f] = { OTHER, "shutdown" },
	[0x80] = { OTHER, "vmrun" },
	[0x81] = { OTHER, "hypercall" },
	[0x82] = { OTHER, "vmload" },
	[0x83] = { OTHER, "vmsave" },
	[0x84] = { OTHER, "stgi" },
	[0x85] = { OTHER, "clgi" },
	[0x86] = { OTHER, "skinit" },
	[0x87] = { OTHER, "rdtscp" },
	[0x88] = { OTHER, "icebp" },
	[0x89] = { OTHER, "wbinvd" },
	[0x8a] = { OTHER, "monitor" },
	[0x8b] = { OTHER, "mwait" },
	[0x8d] = { OTHER, "xsetbv" },
	[0x8f] = { OTHER, "write_efer_trap" },
	[0xa2] = { OTHER, "invpcid" },
	[0xa5] = { OTHER, "buslock" },
	[0xa6] = { HALT, "idle-halt" },
	[0x400] = { PAGE_FAULT, "npf" },
	[0x401] = { OTHER, "avic_incomplete_ipi" },
	[0x402] = { OTHER, "avic_unaccelerated_access" },
	[0x403] = { OTHER, "vmgexit" },
};

static struct exit_reason look_up(const struct exit_reason *list, size_t count,
				  uint32_t number)
{
	if (number < count && list[number].name)
		return list[number];
	return (struct exit_reason){ OTHER, "other" };
}

static struct exit_reason svm_reason(uint32_t number, uint64_t info)
{
	struct exit_reason reason =
		look_up(svm_reasons, ARRAY_SIZE(svm_reasons), number);

	if (number - SVM_FIRST_EXCEPTION < SVM_NR_EXCEPTIONS)
		reason.name = "exception";
	if (reason.kind == PAGE_FAULT && info & SVM_FAULT_ON_RESERVED_BIT)
		reason.kind = DEVICE;
	return reason;
}

void hwclock_read_exit_reason(struct hwclock_vm_exit *exit,
			      const struct entry *entry)
{
	struct exit_reason reason = { OTHER, "other" };

	/* The higher bits of Intel's number are flags. */
	if (entry->vm_exit.isa == ISA_VMX)
		reason = look_up(vmx_reasons, ARRAY_SIZE(vmx_reasons),
				 entry->vm_exit.reason);
	else if (entry->vm_exit.isa == ISA_SVM &&
		 !entry->vm_exit.reason_is_wider)
		reason = svm_reason(entry->vm_exit.reason, entry->vm_exit.info);
	exit->reason = reason.name;
	exit->by_host = reason.kind == BY_HOST;
	exit->halted = reason.kind == HALT;
	exit->device = reason.kind == DEVICE;
	exit->page_fault = reason.kind == PAGE_FAULT;
}
