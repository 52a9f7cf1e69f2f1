// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "analysis/call-stack.h"
#include "pt/clock.h"

/* A distinct stack of an era. The root has no function until a caller is adopted. */
/* A deeper stack keeps these frames and its last, or writing them all would take its depth squared. */
#define MAX_TREE_DEPTH 512

struct stack_node {
	struct stack_node *parent;
	const struct function *function;
	/* The last that were looked up, which nearly always serve again. */
	struct stack_node *last_child;
	struct node_costs *last_costs;
};

struct node_costs {
	struct stack_node *node;
	void *tag;
	struct hwclock_costs self;
};

struct stack_tree {
	struct map nodes, costs;
	struct stack_node *root;
};

static void *checked(struct call_stack *stack, void *allocated)
{
	if (!allocated && !stack->sink->status)
		stack->sink->status =
			hwclock_fail(HWCLOCK_ESYS, "no memory for the stacks");
	return allocated;
}

static __attribute__((noinline)) struct function_use *
add_page(struct call_stack *stack, size_t page)
{
	if (hwclock_grow_zeroed(&stack->uses, &stack->nr_pages, page + 1,
				sizeof(void *)))
		return checked(stack, NULL);
	stack->uses[page] =
		checked(stack, calloc(USES_PER_PAGE, sizeof(**stack->uses)));
	return stack->uses[page];
}

static inline struct function_use *use_of(struct call_stack *stack,
					  const struct function *function)
{
	struct function_use *use = find_use(stack, function);

	if (use || !add_page(stack, use_index(function) / USES_PER_PAGE))
		return use;
	return find_use(stack, function);
}

static __attribute__((noinline)) bool make_room(struct call_stack *stack,
						uint64_t time)
{
	/* Only frames that were never really left can pile up like this. */
	if (stack->depth == CALL_STACK_MAX_DEPTH)
		hwclock_stack_end_era(stack, time);
	if (!stack->capacity)
		stack->era_start = time;
	if (hwclock_grow(&stack->frames, &stack->capacity, stack->depth + 1,
			 sizeof(*stack->frames)))
		return checked(stack, NULL);
	stack->top = stack->depth ? &stack->frames[stack->depth - 1] : NULL;
	return true;
}

static inline void note_setjmp(struct call_stack *stack)
{
	struct call_frame *frame = stack->top;

	if (unlikely(frame->function &&
		     frame->function->traits & FUNCTION_SETJMP) &&
	    stack->depth > 1) {
		frame[-1].landing = frame->resume;
		frame[-1].use->has_landing = true;
	}
}

void hwclock_stack_enter(struct call_stack *stack,
			 const struct function *function, uint64_t resume,
			 uint32_t flags, uint64_t time)
{
	struct function_use *use;

	if (unlikely(stack->depth == stack->capacity) &&
	    !make_room(stack, time))
		return;
	use = use_of(stack, function);
	if (unlikely(!use))
		return;
	use->open++;
	stack->top = &stack->frames[stack->depth++];
	*stack->top = (struct call_frame){
		.function = function,
		.use = use,
		.resume = resume,
		.flags = flags,
		.start = time,
		.start_cycles = stack->cycles,
		.start_instructions = stack->instructions,
	};
	note_setjmp(stack);
}

static struct hwclock_costs excess(struct hwclock_costs a,
				   struct hwclock_costs b)
{
	return (struct hwclock_costs){
		a.ticks - min_u64(a.ticks, b.ticks),
		a.cycles - min_u64(a.cycles, b.cycles),
		a.instructions - min_u64(a.instructions, b.instructions)
	};
}

/* @entered says that the call's entry was seen, and inside a window. */
static int count_call(struct call_sink *sink, const struct ended_call *call,
		      bool entered)
{
	const struct call_frame *frame = call->frame;
	struct function_use *use = frame->use;

	use->totals = use->totals ?:
				    sink->totals(sink->context, frame->function);
	if (unlikely(!use->totals))
		return HWCLOCK_ESYS;
	/* An adopted frame reaches back over its function's earlier calls. */
	use_add(use, frame->self,
		unlikely(frame->flags & FRAME_ADOPTED) ?
			excess(call->total, use->total) :
			call->total);
	use->totals->shown.calls += entered;
	if (!entered || frame->flags & HWCLOCK_CALL_NO_END)
		return 0;
	return hwclock_histogram_add(&use->totals->durations,
				     call->end - frame->start);
}

void hwclock_stack_leave(struct call_stack *stack, uint32_t flags,
			 uint64_t time)
{
	struct call_frame *frame = stack->top;
	struct call_sink *sink = stack->sink;
	struct ended_call call = {
		.frame = frame,
		.stack = stack,
		.end = max_u64(time, frame->start),
		.total = { 0, stack->cycles - frame->start_cycles,
			   stack->instructions - frame->start_instructions },
	};
	bool entered = !(frame->flags & HWCLOCK_CALL_NO_START);
	bool counts = !stack->ignored;

	frame->use->open--;
	frame->flags |= flags;
	call.total.ticks = call.end - frame->start;
	if (unlikely(stack->windows)) {
		call.total.ticks =
			hwclock_windows_until(stack->windows, call.end) -
			hwclock_windows_until(stack->windows, frame->start);
		entered &= hwclock_windows_have(stack->windows, frame->start);
		counts &= entered || call.total.ticks ||
			  call.total.instructions;
	}
	stack->top = --stack->depth ? frame - 1 : NULL;
	if (counts && sink->totals && likely(!sink->status))
		sink->status = count_call(sink, &call, entered);
	if (counts && sink->call && likely(!sink->status))
		sink->status = sink->call(sink->context, &call);
}

static struct stack_node *child_of(struct call_stack *stack,
				   struct stack_node *parent,
				   const struct function *function)
{
	const void *key[] = { parent, function };
	struct stack_node *node = parent->last_child;

	if (node && node->function == function)
		return node;
	node = checked(stack,
		       map_get(&stack->tree->nodes, key, struct stack_node));
	if (!node)
		return NULL;
	node->parent = parent;
	node->function = function;
	parent->last_child = node;
	return node;
}

static struct stack_node *new_root(struct call_stack *stack)
{
	size_t key = stack->tree->nodes.count;

	return checked(stack,
		       map_get(&stack->tree->nodes, key, struct stack_node));
}

static struct stack_node *top_node(struct call_stack *stack)
{
	struct call_frame *frame = stack->top;
	struct stack_node *node;

	if (!stack->tree) {
		stack->tree = checked(stack, calloc(1, sizeof(*stack->tree)));
		if (!stack->tree)
			return NULL;
		stack->tree->root = new_root(stack);
	}
	while (frame > stack->frames && !frame->node)
		frame--;
	node = frame->node ?: stack->tree->root;
	for (frame += !!frame->node; node && frame <= stack->top; frame++) {
		if (frame - stack->frames >= MAX_TREE_DEPTH)
			node = stack->frames[MAX_TREE_DEPTH - 1].node;
		node = frame->node = child_of(stack, node, frame->function);
	}
	return node;
}

static void spend_in_tree(struct call_stack *stack, void *tag,
			  struct hwclock_costs costs)
{
	/* What a stub costs goes to its caller here, since its target is not known yet. */
	struct stack_node *node = stack->top->node ?: top_node(stack);
	const struct function *function = stack->top->function;

	if (node && function && function->shown.flags & HWCLOCK_FUNCTION_STUB &&
	    stack->depth > 1)
		node = node->parent;
	if (node && (!node->last_costs || node->last_costs->tag != tag)) {
		const void *key[] = { node, tag };

		node->last_costs =
			checked(stack, map_get(&stack->tree->costs, key,
					       struct node_costs));
	}
	if (!node || !node->last_costs)
		return;
	node->last_costs->node = node;
	node->last_costs->tag = tag;
	costs_add(&node->last_costs->self, costs);
}

static struct hwclock_costs part_inside(const struct window *window,
					uint64_t start,
					struct hwclock_costs costs)
{
	uint64_t ticks = overlap_u64(window->start, window->end, start,
				     start + costs.ticks);

	if (ticks == costs.ticks)
		return start <= window->end ? costs : (struct hwclock_costs){};
	return (struct hwclock_costs){
		ticks, pt_scale(costs.cycles, ticks, costs.ticks),
		pt_scale(costs.instructions, ticks, costs.ticks)
	};
}

struct hwclock_costs hwclock_stack_spend(struct call_stack *stack,
					 uint64_t start,
					 struct hwclock_costs costs)
{
	struct hwclock_costs inside = {};
	const struct window *window;

	if (!stack->top || stack->ignored)
		return inside;
	if (!stack->windows) {
		inside = costs;
		if (stack->sink->stack)
			spend_in_tree(stack, NULL, costs);
	} else {
		windows_for_each(window, stack->windows, &stack->first_window,
				 start, start + costs.ticks) {
			struct hwclock_costs part =
				part_inside(window, start, costs);

			costs_add(&inside, part);
			if (stack->sink->stack &&
			    (part.ticks || part.instructions))
				spend_in_tree(stack, window->tag, part);
		}
	}
	stack_credit(stack, inside);
	return inside;
}

void hwclock_stack_adopt(struct call_stack *stack,
			 const struct function *function, uint32_t flags)
{
	struct stack_node *old = stack->tree ? stack->tree->root : NULL;

	hwclock_stack_enter(stack, function, 0,
			    flags | HWCLOCK_CALL_NO_START | FRAME_ADOPTED,
			    stack->era_start);
	if (!stack->top)
		return;
	stack->top->start_cycles = stack->top->start_instructions = 0;
	if (!old)
		return;
	stack->top->node = old;
	old->function = function;
	old->parent = stack->tree->root = new_root(stack);
}

void hwclock_stack_rename(struct call_stack *stack,
			  const struct function *function)
{
	struct function_use *use = use_of(stack, function);
	struct call_frame *frame = stack->top;

	if (!use)
		return;
	frame->use->open--;
	use->open++;
	frame->use = use;
	frame->function = function;
	frame->node = NULL;
	note_setjmp(stack);
}

static void flush_tree(struct call_stack *stack)
{
	const struct hwclock_function **functions = NULL;
	struct call_sink *sink = stack->sink;
	struct node_costs *costs;
	size_t capacity = 0;

	map_for_each(&stack->tree->costs, costs) {
		size_t depth = 0, at;

		for (const struct stack_node *node = costs->node; node->parent;
		     node = node->parent)
			depth++;
		sink->status = sink->status ?:
					      hwclock_grow(&functions, &capacity,
							   depth + 1, sizeof(void *));
		if (sink->status)
			break;
		at = depth;
		for (const struct stack_node *node = costs->node; at;
		     node = node->parent)
			functions[--at] =
				node->function ? &node->function->shown : NULL;
		sink->status = sink->stack(sink->context, costs->tag, functions,
					   depth, &costs->self);
	}
	free(functions);
	hwclock_map_free(&stack->tree->costs);
	hwclock_map_free(&stack->tree->nodes);
	free(stack->tree);
}

static void flush_uses(struct function_use *page)
{
	for (const struct function_use *use = page;
	     page && use < page + USES_PER_PAGE; use++) {
		if (!use->totals)
			continue;
		costs_add(&use->totals->shown.self, use->self);
		costs_add(&use->totals->shown.total, use->total);
	}
	free(page);
}

void hwclock_stack_end_era(struct call_stack *stack, uint64_t time)
{
	while (stack->top)
		hwclock_stack_leave(stack, HWCLOCK_CALL_NO_END, time);
	if (stack->tree)
		flush_tree(stack);
	for (size_t i = 0; i < stack->nr_pages; i++)
		flush_uses(stack->uses[i]);
	free(stack->uses);
	free(stack->frames);
	free(stack->transaction);
	*stack = (struct call_stack){
		.thread = stack->thread,
		.sink = stack->sink,
		.windows = stack->windows,
		.ignored = stack->ignored,
		.cpu = stack->cpu,
		.first_window = stack->first_window,
		.last_time = stack->last_time,
	};
}
