// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/interrupts.h"

static const struct handler *innermost(const struct interrupts *interrupts)
{
	return interrupts->depth ?
		       &interrupts->handlers[interrupts->depth - 1] :
		       NULL;
}

enum wake_source hwclock_wake_source(const struct interrupts *interrupts,
				     const struct entry *wakeup)
{
	const struct handler *handler = innermost(interrupts);

	if (!(wakeup->sched_flags & SCHED_IN_INTERRUPT))
		return WAKE_THREAD;
	if (wakeup->sched_flags & SCHED_IN_HARDIRQ)
		return WAKE_INTERRUPT;
	return handler && handler->soft ? handler->source : WAKE_SOFTIRQ;
}

static void raise_softirq(struct interrupts *interrupts,
			  const struct entry *entry)
{
	enum wake_source source = hwclock_wake_source(interrupts, entry);
	uint16_t bit = 1 << entry->irq.vector;

	if (source == WAKE_THREAD)
		interrupts->raised_by_thread |= bit;
	else
		interrupts->raised_by_other |= bit;
	/* A softirq that is running may take this work along with its own. */
	if (source != WAKE_THREAD && interrupts->depth &&
	    interrupts->handlers[0].source == WAKE_THREAD &&
	    interrupts->handlers[0].name == entry->irq.name)
		interrupts->handlers[0].source = WAKE_INTERRUPT;
}

static enum wake_source take_softirq(struct interrupts *interrupts,
				     uint8_t vector, bool has_raises)
{
	uint16_t bit = 1 << vector;
	bool by_thread = interrupts->raised_by_thread & bit &&
			 !(interrupts->raised_by_other & bit);

	interrupts->raised_by_thread &= ~bit;
	interrupts->raised_by_other &= ~bit;
	if (vector == TIMER_SOFTIRQ || vector == HRTIMER_SOFTIRQ)
		return WAKE_TIMER;
	if (!has_raises)
		return WAKE_SOFTIRQ;
	return by_thread ? WAKE_THREAD : WAKE_INTERRUPT;
}

static void enter_handler(struct interrupts *interrupts,
			  const struct entry *entry, bool has_raises)
{
	struct handler handler = { entry->irq.name, entry->irq.soft,
				   WAKE_INTERRUPT };

	/* Softirqs do not nest, so an exit is missing if there is a handler. */
	if (handler.soft) {
		interrupts->depth = 0;
		handler.source =
			take_softirq(interrupts, entry->irq.vector, has_raises);
	}
	if (interrupts->depth < MAX_NESTED_IRQS)
		interrupts->handlers[interrupts->depth++] = handler;
	interrupts->since = entry->time;
}

void hwclock_interrupts_step(struct interrupts *interrupts,
			     const struct entry *entry, bool has_raises)
{
	switch (entry->type) {
	case ENTRY_SOFTIRQ_RAISE:
		raise_softirq(interrupts, entry);
		break;
	case ENTRY_IRQ_ENTRY:
		enter_handler(interrupts, entry, has_raises);
		break;
	case ENTRY_IRQ_EXIT:
		interrupts->depth -= interrupts->depth > 0;
		interrupts->since = entry->time;
		break;
	case ENTRY_SWITCH_OUT:
	case ENTRY_SWITCH_IN:
		/* What is still pending is not the next thread's. */
		interrupts->raised_by_other |= interrupts->raised_by_thread;
		interrupts->depth = 0;
		break;
	case ENTRY_LOST_RECORDS:
	case ENTRY_LOST_SAMPLES:
		*interrupts =
			(struct interrupts){ .raised_by_other = UINT16_MAX };
		break;
	default:
		break;
	}
}
