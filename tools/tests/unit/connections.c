// SPDX-License-Identifier: GPL-2.0
/* Orders of events on a connection that a real client cannot be made to give at will. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "../../perf-hwclock/record/spans/connections.h"

#define ANSWER_BYTES 5
#define DESCRIPTOR 7

static char result[256];

static void note_mark(void *context __maybe_unused,
		      const struct mark_origin *origin __maybe_unused,
		      const struct mark_sample *mark)
{
	size_t length = strlen(result);
	char *at = result + length;
	size_t room = sizeof(result) - length;

	if (mark->kind == MARK_SAMPLE_SPAN)
		snprintf(at, room, " %" PRIu64 "-%" PRIu64, mark->tsc,
			 mark->end);
	else if (mark->kind == MARK_SAMPLE_OPEN)
		snprintf(at, room, " %" PRIu64 "-", mark->tsc);
	else if (mark->kind == MARK_SAMPLE_LOST)
		snprintf(at, room, " lost %" PRIu64, mark->id);
}

/* In place of the recorder's, which would write samples. */
void marks_add(struct marks *marks, struct pass *pass __maybe_unused,
	       const struct mark_origin *origin, const struct mark_sample *mark)
{
	open_spans_take(&marks->open, origin, mark);
}

struct world {
	struct connections all;
	struct socket_id id;
	uint32_t transmitted;
};

static void happen(struct world *world, char event, uint64_t ticks)
{
	struct hit hit = { .ticks = ticks, .pid = 1, .tid = 1 };
	struct connections *all = &world->all;
	const struct socket_id *id = &world->id;

	hit.is_followed = event != 'f';
	if (event == 'e')
		connections_establish(all, &hit, id);
	if (event == 'a')
		connections_arrive(all, &hit, id, world->transmitted);
	if (event == 'x')
		connections_drop(all, id->cookie, ticks - 1);
	if (event == 'r' || event == 'f')
		connections_read(all, &hit, id, DESCRIPTOR_NOT_NEEDED);
	if (event == 'R' || event == 'U')
		connections_read(all, &hit, id,
				 event == 'R' ? DESCRIPTOR :
						DESCRIPTOR_UNKNOWN);
	if (event == 't' || event == 's' || event == 'W')
		world->transmitted += ANSWER_BYTES;
	if (event == 's' || event == 'n')
		connections_send(all, &hit, id, ANSWER_BYTES);
	if (event == 'W' || event == 'O')
		connections_write(all, &hit, DESCRIPTOR + (event == 'O'));
	if (event == 'c')
		connections_shut(all, &hit, id);
	if (event == 'd')
		connections_destroy(all, &hit, id);
	if (event == 'p')
		connections_end_pass(all);
	if (event == 'g')
		connections_overflow(all);
}

/*
 * Each letter of @events happens at the time of its position, in steps of 5 ms:
 *
 *   e established    a bytes arrive   x as a duplicate     r read   f read by a stranger
 *   s send           t only its transmission               n only its report
 *   R read of a descriptor   U of an unknown one   W write to it   O write to another
 *   c the server closes      d the socket is gone  p a pass ends   g a gap
 */
static void expect(const char *events, const char *spans)
{
	struct span_option option = { .name = "port:1", .port = 1 };
	struct record_options options = { .spans = { &option, 1, 1 } };
	struct hwclock_clock clock = { .ns.mult = 5000000 };
	struct marks marks = { &clock, .open.deliver = note_mark };
	struct pass pass = { 0 };
	struct pairing pairing = { &marks, &pass, .options = &options };
	struct port port = { .listener = 1 };
	struct world world = { .all.pairing = &pairing,
			       .id = { &port, 11, 22 },
			       .transmitted = UINT32_MAX - ANSWER_BYTES };

	assert_int_equal(pairing_open(&pairing), 0);
	port.stream = pairing.streams;
	memset(result, 0, sizeof(result));
	for (size_t i = 0; events[i]; i++)
		happen(&world, events[i], i + 1);
	connections_end_pass(&world.all);
	open_spans_end_pass(&marks.open);
	open_spans_show(&marks.open, UINT64_MAX);
	pairing_tell_losses(&pairing);
	if (strcmp(result + 1, spans) != 0)
		fail_msg("'%s' gives '%s', not '%s'", events, result + 1,
			 spans);
	if (events[strlen(events) - 1] == 'd' && !strstr(spans, "lost"))
		assert_int_equal(world.all.by_cookie.count +
					 world.all.by_address.count +
					 world.all.by_descriptor.count +
					 marks.open.processes.count,
				 0);
	connections_free(&world.all);
	pairing_close(&pairing);
	open_spans_free(&marks.open);
}

static void requests_in_pieces(void **state __maybe_unused)
{
	expect("arsars", "1-3 4-6");
	expect("aararssars", "1-6 8-10");
	expect("ersars", "1-3 4-6");
	expect("esars", "3-5");
}

static void pipelining(void **state __maybe_unused)
{
	expect("arasrs", "1-4 3-6");
	expect("arsrs", "1-3 lost 1");
	/* This one arrived before the recording. */
	expect("rsars", "3-5");
}

static void next_request_overtakes_the_report(void **state __maybe_unused)
{
	expect("artanrs", "1-4 4-7");
	/* Another thread reads it even before that. */
	expect("artarnsars", "8-10 lost 2");
	/* The answers are written where we do not see. */
	expect("artartarcd", "lost 2");
}

static void duplicates(void **state __maybe_unused)
{
	expect("arsaxpars", "1-3 7-9");
	expect("arsaxp", "1-3");
	expect("aaxrs", "1-5");
}

static void no_answer(void **state __maybe_unused)
{
	expect("ap", "1-");
	expect("aprpa", "1- 5-");
	expect("aprpspd", "1-5");
	expect("arsaprpcd", "1-3");
	expect("eapd", "");
	/* The client has given up. */
	expect("ar.........cd", "1-");
	expect("a..........d", "1-");
	expect("apfsap", "");
}

static void by_descriptor(void **state __maybe_unused)
{
	expect("aROWaRWd", "1-4 5-7");
	expect("aUWaRW", "4-6 lost 1");
	/* The descriptor is another file's by then. */
	expect("aRcW", "");
}

static void gaps(void **state __maybe_unused)
{
	expect("arpgrsars", "7-9 lost 1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_in_pieces),
		cmocka_unit_test(pipelining),
		cmocka_unit_test(next_request_overtakes_the_report),
		cmocka_unit_test(duplicates),
		cmocka_unit_test(no_answer),
		cmocka_unit_test(by_descriptor),
		cmocka_unit_test(gaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
