// SPDX-License-Identifier: GPL-2.0
/*
 * "-device testvm", and everything that joins its hardware to QEMU. Software
 * emulation needs the device; under KVM none of this runs.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "sysemu/reset.h"
#include "sysemu/runstate.h"

#include "hooks.h"

#define MAX_CORES 8
#define MAX_SPEEDUP 1000
#define SUSPEND_MS 2000
#define INT3 0xcc
#define MSR_PMC0 0xc1
#define MSR_FIXED_CTR0 0x309
#define MSR_K7_PERFCTR0 0xc0010004
#define RDPMC_FIXED (1U << 30)
#define MISC_ENABLE_NO_BTS (1U << 11)

struct testvm_device {
	DeviceState parent;
	struct testvm_options options;
};

struct testvm_options testvm;

static struct core cores[MAX_CORES];
static QEMUTimer *deadline_timers[MAX_CORES];
/* The guest's TSC is the host's less this. Unlike QEMU's it takes no lock. */
static uint64_t tsc_origin;

static uint64_t guest_tsc(void)
{
	return (cpu_get_host_ticks() - tsc_origin) / testvm.speedup;
}

static X86CPU *cpu_of(const struct core *core)
{
	return X86_CPU(qemu_get_cpu(core->index));
}

/* The core, for an event that happens now. */
static struct core *enter(CPUX86State *env)
{
	struct core *core = &cores[env_cpu(env)->cpu_index];

	core->tsc = guest_tsc();
	core->cr3 = env->cr[3];
	return core;
}

void read_physical(uint64_t address, void *data, size_t size)
{
	cpu_physical_memory_read(address, data, size);
}

void write_physical(uint64_t address, const void *data, size_t size)
{
	cpu_physical_memory_write(address, data, size);
}

bool read_linear(struct core *core, uint64_t address, void *data, size_t size)
{
	return !cpu_memory_rw_debug(CPU(cpu_of(core)), address, data, size,
				    false);
}

bool write_linear(struct core *core, uint64_t address, void *data, size_t size)
{
	return !cpu_memory_rw_debug(CPU(cpu_of(core)), address, data, size,
				    true);
}

uint64_t read_registers(struct core *core, uint64_t regs[16])
{
	CPUX86State *env = &cpu_of(core)->env;

	memcpy(regs, env->regs, sizeof(env->regs));
	return env->eflags;
}

void write_registers(struct core *core, const uint64_t regs[16])
{
	CPUX86State *env = &cpu_of(core)->env;

	memcpy(env->regs, regs, sizeof(env->regs));
}

bool core_in_nmi(struct core *core)
{
	return cpu_of(core)->env.hflags2 & HF2_NMI_MASK;
}

/* Linux asks for nothing but an NMI in either entry. */
static void raise_through(struct core *core, uint32_t entry)
{
	bool locked = qemu_mutex_iothread_locked();

	if (entry & APIC_LVT_MASKED || (entry >> 8 & 7) != APIC_DM_NMI)
		return;
	if (!locked)
		qemu_mutex_lock_iothread();
	cpu_interrupt(CPU(cpu_of(core)), CPU_INTERRUPT_NMI);
	if (!locked)
		qemu_mutex_unlock_iothread();
}

static APICCommonState *apic_of(const struct core *core)
{
	return APIC_COMMON(cpu_of(core)->apic_state);
}

void raise_counter_interrupt(struct core *core)
{
	raise_through(core, apic_of(core)->lvt[APIC_LVT_PERFORM]);
}

void raise_ibs_interrupt(struct core *core)
{
	raise_through(core, apic_of(core)->extended_lvt[0]);
}

static void on_deadline(void *core)
{
	apic_deliver_timer(cpu_of(core)->apic_state);
}

void set_tsc_deadline(struct core *core, uint64_t tsc)
{
	uint64_t ticks = tsc > core->tsc ? tsc - core->tsc : 0;

	if (!tsc)
		timer_del(deadline_timers[core->index]);
	else
		timer_mod(deadline_timers[core->index],
			  qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) +
				  muldiv64(ticks, 1000000 * testvm.speedup,
					   testvm.tsc_khz));
}

uint64_t testvm_rdtsc(CPUX86State *env)
{
	/* QEMU makes nothing of the guest's own fences. */
	__builtin_ia32_lfence();
	return guest_tsc() + env->tsc_offset;
}

uint64_t testvm_rdpmc(CPUX86State *env, uint32_t index)
{
	uint32_t first = testvm.amd ? MSR_K7_PERFCTR0 : MSR_PMC0;
	uint64_t value = 0;

	if (index & RDPMC_FIXED)
		first = MSR_FIXED_CTR0;
	core_read_msr(enter(env), first + (index & ~RDPMC_FIXED), &value);
	return value;
}

bool testvm_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	if (msr != MSR_IA32_MISC_ENABLE)
		return core_read_msr(enter(env), msr, value);
	*value = env->msr_ia32_misc_enable | MISC_ENABLE_NO_BTS;
	return true;
}

bool testvm_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	struct core *core = enter(env);

	core->ip = env->eip;
	return core_write_msr(core, msr, value);
}

/* A block ends at a wrmsr, so the next one is looked up with the new flags. */
void helper_testvm_after_wrmsr(CPUX86State *env, target_ulong next)
{
	struct core *core = enter(env);

	core->ip = next;
	pt_after_wrmsr(core);
	env->hflags &= ~HF_TESTVM_MASK;
	env->hflags |= core_watches_branches(core) ? HF_TESTVM_MASK : 0;
}

/* @facts are the block's instructions, the branch's length and its kind. */
void helper_testvm_branch(CPUX86State *env, uint32_t facts, target_ulong next,
			  target_ulong to)
{
	struct branch branch = {
		.kind = facts & 0xff,
		.from = next - (facts >> 8 & 0xff),
		.next = next,
		.to = to,
		.instructions = facts >> 16,
	};

	core_branch(enter(env), &branch);
}

static void report_far(CPUX86State *env, struct core *core,
		       enum branch_kind kind, uint64_t from)
{
	struct branch branch = { .kind = kind, .from = from, .to = env->eip };
	enum exec_mode mode = MODE_16_BIT;

	if (env->hflags & HF_CS64_MASK)
		mode = MODE_64_BIT;
	else if (env->hflags & HF_CS32_MASK)
		mode = MODE_32_BIT;
	core_far_branch(core, &branch, env->hflags & HF_CPL_MASK, mode);
}

void helper_testvm_far(CPUX86State *env)
{
	struct core *core = enter(env);

	report_far(env, core, BRANCH_FAR, core->ip);
}

/* An interrupt first aborts a transaction, or leaves a guest. */
uint64_t testvm_before_interrupt(CPUX86State *env)
{
	struct core *core = enter(env);

	if (core->in_transaction || core->in_guest)
		env->eip = tsx_vmx_leave(core, env->eip, false);
	return env->eip;
}

void testvm_interrupted(CPUX86State *env, uint64_t from)
{
	report_far(env, enter(env), BRANCH_INTERRUPT, from);
}

void helper_testvm_ptwrite(CPUX86State *env, target_ulong ip,
			   target_ulong value, uint32_t size)
{
	pt_ptwrite(enter(env), ip, value, size);
}

void helper_testvm_tsx_vmx(CPUX86State *env, uint32_t which, target_ulong next,
			   target_ulong operand)
{
	struct core *core = enter(env);
	uint64_t ip = env->eip;

	env->eip = next;
	if (which == TESTVM_XBEGIN)
		tsx_begin(core, ip, next + operand);
	else if (which == TESTVM_XEND)
		tsx_commit(core, ip);
	else if (which == TESTVM_VM_ENTRY)
		env->eip = vmx_enter(core, ip, next);
	else if (core->in_transaction || core->in_guest)
		env->eip = tsx_vmx_leave(core, ip, true);
}

void testvm_cr3_written(CPUX86State *env)
{
	pt_cr3_written(enter(env));
}

void testvm_halt(CPUX86State *env)
{
	core_halt(enter(env));
}

/*
 * QEMU drops the translation of code before it is written to, and another CPU
 * can translate the old bytes again in between. Linux rewrites its code behind
 * an int3, and panics if it meets that one later.
 */
void testvm_recheck_int3(CPUX86State *env)
{
	target_ulong ip, base;
	uint32_t flags;

	cpu_get_tb_cpu_state(env, &ip, &base, &flags);
	if (cpu_ldub_code(env, ip) == INT3)
		return;
	tb_flush(env_cpu(env));
	cpu_loop_exit(env_cpu(env));
}

/* At power-on, and on waking from S3, where the TSC restarts. */
static void reset(void *unused G_GNUC_UNUSED)
{
	if (tsc_origin)
		kvmclock_tsc_restarts(guest_tsc());
	tsc_origin = cpu_get_host_ticks();
	for (unsigned int i = 0; i < MAX_CORES; i++) {
		cores[i] = (struct core){ .index = i };
		timer_del(deadline_timers[i]);
	}
}

static QEMUTimer *wake_timer;

static void wake(void *unused G_GNUC_UNUSED)
{
	qemu_system_wakeup_request(QEMU_WAKEUP_REASON_OTHER, NULL);
}

/*
 * A suspend to RAM ends by itself. On a busy host, an alarm that the guest set
 * could ring before the guest is asleep.
 */
static void on_suspend(Notifier *notifier G_GNUC_UNUSED,
		       void *unused G_GNUC_UNUSED)
{
	timer_mod(wake_timer,
		  qemu_clock_get_ms(QEMU_CLOCK_REALTIME) + SUSPEND_MS);
}

static Notifier suspend_notifier = { .notify = on_suspend };

static void realize(DeviceState *device, Error **error)
{
	testvm = ((struct testvm_device *)device)->options;
	if (testvm.tsc_khz < 600000 || qemu_get_cpu(MAX_CORES)) {
		error_setg(
			error,
			"tsc_khz must be 600000 or more, and CPUs at most %d",
			MAX_CORES);
		return;
	}
	if (!testvm.speedup || testvm.speedup > MAX_SPEEDUP) {
		error_setg(error, "speedup must be from 1 to %d", MAX_SPEEDUP);
		return;
	}
	testvm.amd = IS_AMD_CPU(&X86_CPU(first_cpu)->env);
	for (unsigned int i = 0; i < MAX_CORES; i++)
		deadline_timers[i] = timer_new_ns(QEMU_CLOCK_VIRTUAL,
						  on_deadline, &cores[i]);
	qemu_register_reset(reset, NULL);
	wake_timer = timer_new_ms(QEMU_CLOCK_REALTIME, wake, NULL);
	qemu_register_suspend_notifier(&suspend_notifier);
}

#define OPTION(type, name, initial) \
	DEFINE_PROP_##type(#name, struct testvm_device, options.name, initial)

/* clang-format off */
static Property properties[] = {
	OPTION(UINT32, tsc_khz, 0),
	OPTION(BOOL, invariant_tsc, false),
	OPTION(BOOL, stable_kvmclock, true),
	OPTION(BOOL, zero_ratios, false),
	OPTION(BOOL, no_tsc_leaf, false),
	OPTION(BOOL, deferred_tips, true),
	OPTION(BOOL, long_tnt, false),
	OPTION(BOOL, errata, false),
	OPTION(UINT32, speedup, 1),
	OPTION(UINT64, overflow_after, 0),
	OPTION(UINT64, pt_tsc_offset, 0),
	DEFINE_PROP_END_OF_LIST(),
};
/* clang-format on */

static void class_init(ObjectClass *class, void *unused G_GNUC_UNUSED)
{
	DEVICE_CLASS(class)->realize = realize;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = { {
	.name = "testvm",
	.parent = TYPE_DEVICE,
	.instance_size = sizeof(struct testvm_device),
	.class_init = class_init,
} };

DEFINE_TYPES(types)
