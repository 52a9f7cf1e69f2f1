// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * One sweep back through time. At each moment the threads form a forest, in which
 * a waiting thread's parent is the thread that it waits for. A node's weight is the
 * number of paths that reach it, and the roots are where those paths are.
 */
#include <stdlib.h>

#include "analysis/path-sum.h"

#define RUN_ITEMS (256 << 10)
#define READ_ITEMS 1024

struct edge {
	uint64_t time;
	uint32_t thread;
	int32_t change; /* of the number of paths, going back */
};

struct node {
	struct stored_interval interval; /* while it is queued */
	const struct hwclock_thread *thread;
	struct node *parent;
	uint64_t weight;
	uint64_t visited; /* its pieces after this time are done */
	bool queued;
};

/* A node's interval, and its link to its parent, last back to this time. */
struct expiry {
	uint64_t time;
	struct node *node;
};

struct sweep {
	struct waits *waits;
	const struct path_visitor *visitor;
	struct node *nodes; /* by the thread's index */
	struct expiry *queue; /* a heap, the latest first */
	size_t nr_queued;
	struct node **expired;
	uint64_t now;
};

static int add_edge(struct path_sum *sum, struct edge edge)
{
	sum->edges.item_size = sizeof(edge);
	sum->edges.compare = compare_leading_u64;
	sum->edges.run_items = RUN_ITEMS;
	return hwclock_table_add(&sum->edges, &edge);
}

int hwclock_path_sum_add(struct path_sum *sum,
			 const struct hwclock_thread *thread, uint64_t start,
			 uint64_t end)
{
	int err;

	if (end <= start)
		return 0;
	err = add_edge(sum, (struct edge){ start, thread->index, -1 });
	if (err)
		return err;
	return add_edge(sum, (struct edge){ end, thread->index, 1 });
}

void hwclock_path_sum_free(struct path_sum *sum)
{
	hwclock_table_free(&sum->edges);
}

static void enqueue(struct sweep *sweep, struct expiry expiry)
{
	size_t at = sweep->nr_queued++;

	for (; at && sweep->queue[(at - 1) / 2].time < expiry.time;
	     at = (at - 1) / 2)
		sweep->queue[at] = sweep->queue[(at - 1) / 2];
	sweep->queue[at] = expiry;
}

static struct node *dequeue(struct sweep *sweep)
{
	struct expiry *queue = sweep->queue, last = queue[--sweep->nr_queued];
	struct node *first = queue->node;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < sweep->nr_queued;
	     at = child) {
		if (child + 1 < sweep->nr_queued &&
		    queue[child + 1].time > queue[child].time)
			child++;
		if (queue[child].time <= last.time)
			break;
		queue[at] = queue[child];
	}
	queue[at] = last;
	return first;
}

/* Find what @node's thread did just before now. */
static void load(struct sweep *sweep, struct node *node)
{
	const struct hwclock_thread *awaited;

	node->interval = hwclock_schedule_interval(sweep->waits->schedule,
						   node->thread, sweep->now);
	awaited = hwclock_awaited_thread(sweep->waits, node->thread,
					 &node->interval);
	node->parent = awaited ? &sweep->nodes[awaited->index] : NULL;
	node->visited = sweep->now;
	node->queued = true;
	enqueue(sweep, (struct expiry){ node->interval.start, node });
}

static int visit_root(struct sweep *sweep, struct node *root)
{
	const struct piece piece = { root->thread,    sweep->now, root->visited,
				     &root->interval, NULL,	  root->weight };

	root->visited = sweep->now;
	if (!piece.weight || piece.end == piece.start)
		return 0;
	return sweep->visitor->piece(sweep->visitor->context, &piece);
}

/*
 * A node whose link expires no later than its parent's can link to its grandparent
 * instead. That keeps the forest flat when threads queue for a lock.
 */
static void shorten_link(struct node *node)
{
	struct node *parent = node->parent;

	if (parent->parent && node->interval.start >= parent->interval.start) {
		parent->weight -= node->weight;
		node->parent = parent->parent;
	}
}

/*
 * Add @change to the weights of @node and its ancestors. With @loads, the nodes on
 * the way are loaded where they have to be.
 */
static int add_weight(struct sweep *sweep, struct node *node, uint64_t change,
		      bool loads)
{
	int err;

	for (;; node = node->parent) {
		/* One that has weight already is about to be loaded by expire(). */
		if (loads && !node->queued && !node->weight)
			load(sweep, node);
		if (!node->parent)
			break;
		shorten_link(node);
		node->weight += change;
	}
	err = visit_root(sweep, node);
	node->weight += change;
	return err;
}

/* Give each node whose interval starts now the one before. */
static int expire(struct sweep *sweep)
{
	size_t count = 0;
	int err = 0;

	/* All old links go first: one of them and a new one could form a circle. */
	while (!err && sweep->nr_queued && sweep->queue->time == sweep->now) {
		struct node *node = dequeue(sweep);

		if (!node->parent)
			err = visit_root(sweep, node);
		else if (node->weight)
			err = add_weight(sweep, node->parent, -node->weight,
					 false);
		node->parent = NULL;
		node->visited = sweep->now;
		node->queued = false;
		sweep->expired[count++] = node;
	}
	for (size_t i = 0; !err && sweep->now && i < count; i++) {
		struct node *node = sweep->expired[i];

		if (!node->weight || node->queued)
			continue;
		load(sweep, node);
		if (node->parent)
			err = add_weight(sweep, node->parent, node->weight,
					 true);
	}
	return err;
}

static int take_edge(struct sweep *sweep, const struct edge *edge)
{
	while (sweep->nr_queued && sweep->queue->time >= edge->time) {
		int err;

		sweep->now = sweep->queue->time;
		err = expire(sweep);
		if (err)
			return err;
	}
	sweep->now = edge->time;
	if (!sweep->now)
		return 0;
	return add_weight(sweep, &sweep->nodes[edge->thread], edge->change,
			  true);
}

static int take_edges(struct sweep *sweep, const struct table *table)
{
	struct edge edges[READ_ITEMS];
	int err = 0;

	for (uint64_t left = table->count; !err && left;) {
		size_t count = min_u64(left, READ_ITEMS);

		left -= count;
		err = hwclock_table_read(table, left, count, edges);
		while (!err && count)
			err = take_edge(sweep, &edges[--count]);
	}
	return err;
}

int hwclock_path_sum_walk(struct path_sum *sum, struct waits *waits,
			  const struct path_visitor *visitor)
{
	const struct hwclock_recording *recording = waits->schedule->recording;
	struct sweep sweep = { .waits = waits, .visitor = visitor };
	size_t count = recording->machine.nr_threads;
	int err = hwclock_table_sort(&sum->edges);

	if (!err)
		err = hwclock_calloc(&sweep.nodes, count, sizeof(*sweep.nodes));
	if (!err)
		err = hwclock_calloc(&sweep.queue, count, sizeof(*sweep.queue));
	if (!err)
		err = hwclock_calloc(&sweep.expired, count, sizeof(void *));
	for (size_t i = 0; !err && i < count; i++)
		sweep.nodes[i].thread = hwclock_recording_thread(recording, i);
	if (!err)
		err = take_edges(&sweep, &sum->edges);
	free(sweep.nodes);
	free(sweep.queue);
	free(sweep.expired);
	return err;
}
