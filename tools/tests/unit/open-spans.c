// SPDX-License-Identifier: GPL-2.0
/*
 * Random programs start and end spans in several rings, which are read in any order and
 * may lose entries. A span that is shown as open must never have ended; and without
 * losses, each that never ended must be shown.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "../../perf-hwclock/record/spans/open-spans.h"

#define SEEDS 300
#define RINGS 3
#define STEPS 2000
#define PID 10

struct program {
	unsigned int seed;
	bool hands_over, loses;
	struct open_spans spans;
	uint64_t now;
	struct {
		struct mark_sample entries[STEPS + 2];
		size_t head, tail;
	} rings[RINGS];
	/* By the stamp of their start. */
	struct {
		bool started, ended, shown;
		int ring;
	} truth[STEPS + 3];
};

static void note_shown(void *context, const struct mark_origin *origin,
		       const struct mark_sample *mark)
{
	struct program *program = context;

	if (mark->kind != MARK_SAMPLE_OPEN)
		return;
	assert_false(program->truth[mark->tsc].shown);
	assert_int_equal(origin->stream, program->truth[mark->tsc].ring);
	program->truth[mark->tsc].shown = true;
}

static int pick(struct program *program, int count)
{
	return rand_r(&program->seed) % count;
}

static void put(struct program *program, int ring, uint8_t kind, uint64_t tsc)
{
	program->rings[ring].entries[program->rings[ring].head++] =
		(struct mark_sample){ .kind = kind,
				      .tsc = tsc,
				      .end = program->now };
}

static void start_span(struct program *program, int ring)
{
	program->truth[++program->now].started = true;
	program->truth[program->now].ring = ring;
	put(program, ring, MARK_START, program->now);
}

static void end_span(struct program *program, uint64_t tsc, int ring)
{
	program->now++;
	program->truth[tsc].ended = true;
	put(program, ring, MARK_SAMPLE_SPAN, tsc);
}

/* Mostly the latest span ends, and sometimes an older one. */
static void step(struct program *program)
{
	uint64_t tsc = program->now;
	int ring = pick(program, RINGS);

	if (!pick(program, 4))
		tsc = pick(program, program->now);
	while (tsc &&
	       (!program->truth[tsc].started || program->truth[tsc].ended))
		tsc--;
	if (!tsc || pick(program, 100) < 52)
		start_span(program, ring);
	else
		end_span(program, tsc,
			 program->hands_over ? ring : program->truth[tsc].ring);
}

static void read_ring(struct program *program, int ring, bool may_lose)
{
	struct mark_origin origin = { .pid = PID, .stream = ring };
	struct mark_sample lost = { .kind = MARK_SAMPLE_LOST };
	size_t *tail = &program->rings[ring].tail;
	size_t head = program->rings[ring].head;

	if (may_lose && head - *tail > 1 && !pick(program, 20)) {
		*tail += 1 + pick(program, head - *tail - 1);
		open_spans_take(&program->spans, &origin, &lost);
	}
	while (*tail < head)
		open_spans_take(&program->spans, &origin,
				&program->rings[ring].entries[(*tail)++]);
}

/* The program goes on while the rings are read, up to @steps times after each. */
static void pass(struct program *program, int steps, bool may_lose)
{
	int first = pick(program, RINGS);

	for (int i = 0; i < RINGS; i++) {
		read_ring(program, (first + i) % RINGS, may_lose);
		for (int j = pick(program, steps + 1); j > 0; j--)
			step(program);
	}
	open_spans_end_pass(&program->spans);
}

static void run(unsigned int seed)
{
	const int steps = 40;
	struct program *program = calloc(1, sizeof(*program));
	size_t shown = 0;

	program->seed = seed;
	program->hands_over = seed & 1;
	program->loses = seed & 2;
	program->spans.deliver = note_shown;
	program->spans.context = program;
	/* The recorder has seen how this program ends its spans. */
	start_span(program, 0);
	end_span(program, 1, program->hands_over);
	pass(program, 0, false);

	while (program->now + (uint64_t)RINGS * steps < STEPS)
		pass(program, steps, program->loses);
	pass(program, 0, false);
	open_spans_end_process(&program->spans, PID, program->now);
	for (uint64_t tsc = 1; tsc <= program->now; tsc++) {
		bool open = program->truth[tsc].started &&
			    !program->truth[tsc].ended;

		if (program->truth[tsc].shown ? !open : open && !program->loses)
			fail_msg("seed %u: span %lu is wrong", seed, tsc);
		shown += program->truth[tsc].shown;
	}
	assert_true(shown || program->loses);
	assert_int_equal(program->spans.spans.count, 0);
	open_spans_free(&program->spans);
	free(program);
}

static void only_unfinished_spans_are_open(void **state __maybe_unused)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		run(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_unfinished_spans_are_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
