// SPDX-License-Identifier: GPL-2.0
/* The totals as folded stacks. A last frame in brackets says how the time was spent. */
#include <inttypes.h>
#include <stdlib.h>

#include "../message.h"
#include "../text.h"
#include "base/map.h"
#include "explain.h"

#define COMM_MAX TEXT_ESCAPED_SIZE(64)

static void put_frames(FILE *out, struct frame_names *names,
		       const struct hwclock_cause *cause)
{
	const char *reason = hwclock_reason_name(cause->reason);
	char comm[COMM_MAX];

	if (cause->stack) {
		for (size_t i = 0; i < cause->stack->own_depth; i++)
			fprintf(out, "%s;",
				frame_name(names, cause->stack->functions[i])
					->text);
	} else if (cause->not_followed && cause->name) {
		text_escape(comm, sizeof(comm), cause->name);
		for (char *at = comm; (at = strchr(at, ';'));)
			*at = ':';
		fprintf(out, "%s;", comm);
	}
	if (cause->reason > HWCLOCK_REASON_COMPUTING)
		fprintf(out, "[%s: %s]", state_name(cause->state), reason);
	else
		fprintf(out, "[%s]", state_name(cause->state));
}

/* Totals that differ only in what ended their waits make one line. */
static int add_line(struct map *lines, struct frame_names *names,
		    const struct hwclock_cause *cause)
{
	uint64_t *ns = NULL;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out) {
		put_frames(out, names, cause);
		if (!fclose(out))
			ns = hwclock_map_get(lines, text, size, sizeof(*ns));
	}
	free(text);
	if (!ns)
		return failure("no memory for the stacks");
	*ns += cause->ns;
	return 0;
}

int explain_print_folded(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;
	struct frame_names names = {};
	struct map lines = {};
	const uint64_t *ns;
	int status = 0;

	for (size_t i = 0; !status && i < found->nr_totals; i++)
		status = add_line(&lines, &names, found->totals[i]);
	map_for_each(&lines, ns)
		printf("%s %" PRIu64 "\n", (const char *)hwclock_map_key(ns),
		       *ns);
	hwclock_map_free(&lines);
	if (frame_names_free(&names))
		return EXIT_FAILURE;
	return status;
}
