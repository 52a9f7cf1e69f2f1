// SPDX-License-Identifier: GPL-2.0
/*
 * Follow user code one instruction at a time. Every way back to user mode
 * passes the user-return notifier, which sets TF; the debug trap then says
 * where the instruction went. Any other way into the kernel shows as a missing
 * trap, and is written down afterwards with the time of the last step.
 */
#include <linux/kdebug.h>
#include <linux/moduleparam.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/debugreg.h>
#include <asm/insn.h>

#include "pt.h"

#define OVERFLOW_STEPS 100

/* Lose some packets after this many instructions in each buffer. */
static unsigned long overflow_after;
module_param(overflow_after, ulong, 0644);

/* TF outlives tracing in signal frames and in tasks that change CPU. */
static bool ever_stepped;

static enum pt_insn_kind classify(const struct insn *insn)
{
	const insn_byte_t *op = insn->opcode.bytes;

	if (insn->vex_prefix.nbytes)
		return PT_INSN_SILENT;

	switch (op[0]) {
	case 0x70 ... 0x7f: /* jcc */
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		return PT_INSN_CONDITIONAL;
	case 0xc2 ... 0xc3: /* ret */
	case 0xca ... 0xcb: /* lret */
	case 0xcf: /* iret */
		return PT_INSN_INDIRECT;
	case 0xcc ... 0xcd: /* int */
		return PT_INSN_SYSCALL;
	case 0xff:
		switch (X86_MODRM_REG(insn->modrm.value)) {
		case 2 ... 5: /* call, jmp */
			return PT_INSN_INDIRECT;
		}
		break;
	case 0x0f:
		if ((op[1] & 0xf0) == 0x80)
			return PT_INSN_CONDITIONAL;
		if (op[1] == 0x05)
			return PT_INSN_SYSCALL;
		break;
	}
	return PT_INSN_SILENT;
}

static void read_insn(struct pt_unit *pt)
{
	const void __user *from = (const void __user *)pt->ip;
	unsigned int size = MAX_INSN_SIZE;
	u8 code[MAX_INSN_SIZE];
	struct insn insn;

	pt->kind = PT_INSN_UNREAD;
	if (copy_from_user_nofault(code, from, size)) {
		/* The next page may be absent, and not needed. */
		size = PAGE_SIZE - offset_in_page(pt->ip);
		if (size > sizeof(code) ||
		    copy_from_user_nofault(code, from, size))
			return;
	}
	if (insn_decode(&insn, code, size, INSN_MODE_64))
		return;
	pt->kind = classify(&insn);
	pt->length = insn.length;
}

static unsigned long switch_count(void)
{
	return current->nvcsw + current->nivcsw;
}

/* Write down the entry to the kernel that ended the traced stretch. */
static void leave_user(struct pt_unit *pt)
{
	struct pt_regs *regs = task_pt_regs(current);
	bool syscall = pt->released && pt->kind == PT_INSN_SYSCALL;

	/* An interrupt may have come first. */
	if (pt->task == current && regs->ip == pt->ip &&
	    (long)regs->orig_ax < 0)
		syscall = false;
	pt_emit_disable(pt, !syscall);
}

static void on_user_return(struct user_return_notifier *notifier)
{
	struct pt_unit *pt = container_of(notifier, struct pt_unit, notifier);
	struct pt_regs *regs = task_pt_regs(current);
	bool follow = !pt->event->attr.exclude_user &&
		      (pt->config & PT_CFG_BRANCH);

	regs->flags &= ~X86_EFLAGS_TF;
	if (!pt->buf)
		return;

	if (pt->enabled &&
	    (pt->released || pt->task != current ||
	     pt->switches != switch_count() || pt->ip != regs->ip))
		leave_user(pt);
	if (!pt->enabled)
		pt_emit_time(pt);
	pt_emit_psb_if_due(pt);

	if (follow) {
		pt->task = current;
		pt->switches = switch_count();
		pt->ip = regs->ip;
		pt->released = true;
		read_insn(pt);
		if (!pt->enabled)
			pt_emit_enable(pt);
		/* A system call would hand TF on to a new child. */
		if (pt->kind != PT_INSN_SYSCALL)
			regs->flags |= X86_EFLAGS_TF;
	}
	pt_publish(pt);
}

static void retire(struct pt_unit *pt, unsigned long next_ip)
{
	/* Another thread faulted the page in after we had looked. */
	if (pt->kind == PT_INSN_UNREAD)
		read_insn(pt);

	pt_emit_time(pt);
	if (pt->kind == PT_INSN_CONDITIONAL)
		pt_emit_outcome(pt, next_ip != pt->ip + pt->length);
	else if (pt->kind == PT_INSN_INDIRECT)
		pt_emit_target(pt, next_ip);
	pt->ip = next_ip;
	pt->released = false;

	if (pt->dropping == 1)
		pt_end_overflow(pt);
	else if (pt->dropping)
		pt->dropping--;
	else if (pt->buf && ++pt->buf->steps == overflow_after)
		pt_begin_overflow(pt, OVERFLOW_STEPS);
}

static int on_die(struct notifier_block *block, unsigned long why, void *data)
{
	struct die_args *args = data;
	struct pt_unit *pt;

	if (why != DIE_DEBUG || !ever_stepped || !user_mode(args->regs) ||
	    !(*(unsigned long *)args->err & DR_STEP) ||
	    test_thread_flag(TIF_SINGLESTEP))
		return NOTIFY_DONE;

	args->regs->flags &= ~X86_EFLAGS_TF;
	pt = this_cpu_ptr(&pt_units);
	if (pt->buf && pt->enabled && pt->released && pt->task == current)
		retire(pt, args->regs->ip);
	return NOTIFY_STOP;
}

void pt_step_start(struct pt_unit *pt)
{
	ever_stepped = true;
	pt_emit_start(pt);
	pt->notifier.on_user_return = on_user_return;
	user_return_notifier_register(&pt->notifier);
}

void pt_step_stop(struct pt_unit *pt)
{
	user_return_notifier_unregister(&pt->notifier);
	if (pt->enabled)
		leave_user(pt);
	if (pt->dropping)
		pt_end_overflow(pt);
	pt_emit_time(pt);
}

int __init pt_step_init(void)
{
	static struct notifier_block block = { .notifier_call = on_die };

	return register_die_notifier(&block);
}
