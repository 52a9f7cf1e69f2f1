// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A recording's events, and finding them by sample ID. */
#include <stdlib.h>
#include <event-parse.h>

#include "perfdata/private.h"

static void *copy_of(const void *data, size_t size)
{
	void *copy = malloc(size ? size : 1);

	return copy ? memcpy(copy, data, size) : NULL;
}

static void load_attr(struct perf_event_attr *attr, const void *stored,
		      size_t size)
{
	char *word = (char *)attr + ATTR_FLAGS_OFFSET;
	uint64_t flags;

	memcpy(attr, stored, size < sizeof(*attr) ? size : sizeof(*attr));
	memcpy(&flags, word, sizeof(flags));
	flags &= ~ATTR_NS_CLOCKID;
	memcpy(word, &flags, sizeof(flags));
}

int hwclock_perfdata_add_evsel(struct hwclock_perfdata *file, const void *attr,
			       size_t attr_size, const void *ids, size_t nr_ids)
{
	struct perfdata_private *priv = file->priv;
	struct hwclock_evsel *evsel;
	int err;

	if (file->nr_evsels == PERFDATA_MAX_EVENTS)
		return hwclock_fail(HWCLOCK_ELIMIT,
				    "%s has more than the limit of %d events",
				    file->name, PERFDATA_MAX_EVENTS);
	if (nr_ids > PERFDATA_MAX_IDS - priv->nr_ids)
		return hwclock_fail(
			HWCLOCK_ELIMIT,
			"%s has more than the limit of %d sample IDs",
			file->name, PERFDATA_MAX_IDS);
	err = hwclock_grow(&file->evsels, &priv->evsels_capacity,
			   file->nr_evsels + 1, sizeof(void *));
	if (err)
		return err;
	evsel = calloc(1, sizeof(*evsel));
	if (!evsel)
		return hwclock_fail_errno("%s", file->name);
	evsel->index = file->nr_evsels;
	file->evsels[file->nr_evsels++] = evsel;

	if (attr_size > MAX_ATTR_SIZE)
		attr_size = MAX_ATTR_SIZE;
	load_attr(&evsel->attr, attr, attr_size);
	if (evsel->attr.type == PERF_TYPE_TRACEPOINT &&
	    evsel->attr.config <= UINT16_MAX)
		priv->wanted_formats[evsel->attr.config / 8] |=
			1 << evsel->attr.config % 8;
	evsel->stored_attr = copy_of(attr, attr_size);
	evsel->stored_size = attr_size;
	evsel->ids = copy_of(ids, nr_ids * sizeof(uint64_t));
	if (!evsel->stored_attr || !evsel->ids)
		return hwclock_fail_errno("%s", file->name);
	evsel->nr_ids = nr_ids;
	priv->nr_ids += nr_ids;
	return 0;
}

/* Names wait until every ID is known: in a pipe, either may come first. */
int hwclock_perfdata_add_name(struct hwclock_perfdata *file, uint64_t id,
			      size_t index, const char *text, size_t size)
{
	struct perfdata_private *priv = file->priv;
	struct perfdata_name name = { .id = id, .index = index };
	int err;

	priv->names_size += sizeof(name) + strnlen(text, size);
	if (priv->names_size > PERFDATA_MAX_NAMES)
		return hwclock_fail(
			HWCLOCK_ELIMIT,
			"%s has more than the limit of %d MiB of event names",
			file->name, PERFDATA_MAX_NAMES >> 20);
	err = hwclock_grow(&priv->names, &priv->names_capacity,
			   priv->nr_names + 1, sizeof(name));
	if (err)
		return err;
	name.text = strndup(text, size);
	if (!name.text)
		return hwclock_fail_errno("%s", file->name);
	priv->names[priv->nr_names++] = name;
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	const struct perfdata_id *x = a, *y = b;

	if (x->id != y->id)
		return x->id < y->id ? -1 : 1;
	return (int)x->evsel->index - (int)y->evsel->index;
}

static int index_ids(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;
	size_t n = 0;

	priv->ids = calloc(priv->nr_ids + 1, sizeof(*priv->ids));
	if (!priv->ids)
		return hwclock_fail_errno("%s", file->name);
	for (size_t i = 0; i < file->nr_evsels; i++) {
		const struct hwclock_evsel *evsel = file->evsels[i];

		for (size_t j = 0; j < evsel->nr_ids; j++)
			priv->ids[n++] =
				(struct perfdata_id){ evsel->ids[j], evsel };
	}
	qsort(priv->ids, n, sizeof(*priv->ids), compare_ids);
	return 0;
}

const struct hwclock_evsel *
hwclock_perfdata_evsel(const struct hwclock_perfdata *file, uint64_t id)
{
	const struct perfdata_id *at = file->priv->ids;
	size_t count = file->priv->nr_ids;

	if (!count)
		return NULL;
	/* The kernel numbers events in turn, so a recording's have no gaps as a rule. */
	if (id - at->id < count && at[id - at->id].id == id &&
	    (id - at->id + 1 == count || at[id - at->id + 1].id != id))
		return at[id - at->id].evsel;
	at += last_at_most(at, count, sizeof(*at), id);
	return at->id == id ? at->evsel : NULL;
}

/* perf lays out all events' records so that the ID is in the same place. */
static void locate_id(struct perfdata_private *priv, uint64_t type)
{
	const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (type & PERF_SAMPLE_IDENTIFIER) {
		priv->id_word = 1;
		priv->id_word_from_end = 1;
	} else if (type & PERF_SAMPLE_ID) {
		priv->id_word = 1 + __builtin_popcountll(type & before);
		priv->id_word_from_end = 1 + __builtin_popcountll(type & after);
	}
}

static void apply_names(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;

	for (size_t i = 0; i < priv->nr_names; i++) {
		struct perfdata_name *name = &priv->names[i];
		const struct hwclock_evsel *found =
			name->id ? hwclock_perfdata_evsel(file, name->id) :
				   NULL;
		size_t index = found ? found->index : name->index;

		if (index >= file->nr_evsels || !name->text[0])
			continue;
		free(file->evsels[index]->name);
		file->evsels[index]->name = name->text;
		name->text = NULL;
	}
}

int hwclock_perfdata_index_ids(struct hwclock_perfdata *file)
{
	const struct perfdata_private *priv = file->priv;
	int err = index_ids(file);

	for (size_t i = 0; !err && i < priv->nr_guest_ids; i++) {
		const struct hwclock_evsel *evsel =
			hwclock_perfdata_evsel(file, priv->guest_ids[i]);

		if (evsel)
			file->evsels[evsel->index]->from_guest = true;
	}
	return err;
}

int hwclock_perfdata_finish_evsels(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;

	locate_id(priv, file->evsels[0]->attr.sample_type);
	if (file->nr_evsels > 1 && !priv->id_word)
		perfdata_damage(
			file,
			"%s has several events but no sample IDs to tell them apart; taking every sample as the first's",
			file->name);
	apply_names(file);
	for (size_t i = 0; i < file->nr_evsels; i++) {
		struct hwclock_evsel *evsel = file->evsels[i];
		const struct perf_event_attr *attr = &evsel->attr;

		if (attr->branch_sample_type & PERFDATA_BRANCH_COUNTERS)
			priv->branch_counters = true;
		if (priv->tep && attr->type == PERF_TYPE_TRACEPOINT &&
		    attr->config <= INT32_MAX)
			evsel->tracepoint =
				tep_find_event(priv->tep, attr->config);
		if (!evsel->name)
			evsel->name = hwclock_evsel_default_name(file, evsel);
		if (!evsel->name)
			return hwclock_fail_errno("%s", file->name);
		evsel->off_cpu = attr->type == PERF_TYPE_SOFTWARE &&
				 attr->config == PERF_COUNT_SW_BPF_OUTPUT &&
				 attr->sample_type & PERF_SAMPLE_RAW &&
				 !strcmp(evsel->name, "offcpu-time");
	}
	return 0;
}

void hwclock_perfdata_free_evsels(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;

	for (size_t i = 0; i < file->nr_evsels; i++) {
		free(file->evsels[i]->name);
		free(file->evsels[i]->stored_attr);
		free(file->evsels[i]->ids);
		free(file->evsels[i]);
	}
	for (size_t i = 0; i < priv->nr_names; i++)
		free(priv->names[i].text);
	free(priv->names);
	free(priv->ids);
	free(priv->guest_ids);
	free(file->evsels);
	if (priv->tep)
		tep_free(priv->tep);
}
