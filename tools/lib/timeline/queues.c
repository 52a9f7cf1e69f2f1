// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Sorting a recording's AUX data into one queue for each of its buffers. */
#include <inttypes.h>
#include <stdlib.h>

#include "timeline/index.h"

/* Without ID_INDEX, an AUX sample's buffer is known by its CPU or thread. */
#define KEY_CPU (1ULL << 32)
#define KEY_TID (2ULL << 32)

/* The kernel found no room for the trace that follows @offset. */
struct aux_loss {
	uint64_t offset;
	int32_t cpu, tid;
};

static const struct perfdata_id_index_entry *
find_id(struct queue_index *index, const struct hwclock_sample *sample)
{
	if (!index->nr_ids ||
	    !(sample->fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return NULL;
	/* perf writes them before any sample; sorting again could take for ever. */
	if (!index->nr_sorted && sample->time) {
		qsort(index->ids, index->nr_ids, sizeof(*index->ids),
		      compare_leading_u64);
		index->nr_sorted = index->nr_ids;
	}
	return bsearch(&sample->id, index->ids, index->nr_sorted,
		       sizeof(*index->ids), compare_leading_u64);
}

int32_t hwclock_queues_cpu_of(struct queue_index *index,
			      const struct hwclock_sample *sample)
{
	const struct perfdata_id_index_entry *id;

	if (sample->cpu >= 0)
		return sample->cpu;
	id = sample->time ? find_id(index, sample) : NULL;
	return id && (int32_t)id->cpu >= 0 ? (int32_t)id->cpu : -1;
}

static int add_ids(struct queue_index *index,
		   const struct perfdata_id_index *record)
{
	size_t count = (record->header.size - sizeof(*record)) /
		       sizeof(*record->entries);
	int err;

	if (record->nr < count)
		count = record->nr;
	if (!count || index->nr_ids + count > PERFDATA_MAX_IDS)
		return 0;
	err = hwclock_grow(&index->ids, &index->ids_capacity,
			   index->nr_ids + count, sizeof(*index->ids));
	if (err)
		return err;
	memcpy(index->ids + index->nr_ids, record->entries,
	       count * sizeof(*index->ids));
	index->nr_ids += count;
	return 0;
}

static int read_file(const void *file, uint64_t pos, void *buf, size_t size)
{
	return hwclock_perfdata_read(file, pos, buf, size);
}

/* The queues are kept in order of their keys. */
static int get_queue(struct hwclock_recording *recording, uint64_t key,
		     int32_t cpu, int32_t tid, struct queue **queue)
{
	size_t at = 0;
	int err;

	*queue = recording->nr_queues ?
			 bsearch(&key, recording->queues, recording->nr_queues,
				 sizeof(**queue), compare_leading_u64) :
			 NULL;
	if (*queue)
		return 0;
	if (recording->nr_queues == TIMELINE_MAX_QUEUES)
		return hwclock_fail(
			HWCLOCK_ELIMIT,
			"%s has more than the limit of %d trace queues",
			recording->file->name, TIMELINE_MAX_QUEUES);
	err = hwclock_grow(&recording->queues, &recording->queues_capacity,
			   recording->nr_queues + 1, sizeof(**queue));
	if (err)
		return err;
	while (at < recording->nr_queues && recording->queues[at].key < key)
		at++;
	*queue = &recording->queues[at];
	memmove(*queue + 1, *queue,
		(recording->nr_queues++ - at) * sizeof(**queue));
	**queue = (struct queue){
		.key = key,
		.cpu = cpu < 0 ? -1 : cpu,
		.tid = cpu >= 0 || tid < 0 ? -1 : tid,
		.stream = { .read = read_file, .source = recording->file },
	};
	return 0;
}

static int count_piece(struct hwclock_recording *recording)
{
	if (++recording->nr_pieces <= TIMELINE_MAX_PIECES)
		return 0;
	return hwclock_fail(HWCLOCK_ELIMIT,
			    "%s has more than the limit of %d pieces of trace",
			    recording->file->name, TIMELINE_MAX_PIECES);
}

static int compare_pieces(const void *a, const void *b)
{
	const struct pt_piece *x = a, *y = b;

	return x->queue != y->queue ?
		       compare_leading_u64(&x->queue, &y->queue) :
		       compare_leading_u64(x, y);
}

static int add_piece(struct hwclock_recording *recording,
		     struct queue_index *index, struct queue *queue,
		     struct pt_piece *piece, bool snapshot)
{
	index->pieces.item_size = sizeof(*piece);
	index->pieces.compare = compare_pieces;
	piece->queue = queue->key;
	piece->nr_pauses = index->nr_pauses;
	queue->pieces.count++;
	queue->pieces.snapshots |= snapshot;
	return count_piece(recording) ?:
					hwclock_table_add(&index->pieces, piece);
}

static int add_auxtrace(struct hwclock_recording *recording,
			struct queue_index *index,
			const struct hwclock_record *record)
{
	const struct perfdata_auxtrace *aux = (const void *)record->header;
	struct pt_piece piece = { record->payload_pos,
				  record->payload_size,
				  aux->offset,
				  aux->reference,
				  0,
				  0 };
	struct queue *queue;

	if (!piece.size)
		return 0;
	return get_queue(recording, aux->idx, aux->cpu, aux->tid, &queue) ?:
		       add_piece(recording, index, queue, &piece,
				 recording->file->pt->snapshot);
}

static int add_aux_sample(struct hwclock_recording *recording,
			  struct queue_index *index,
			  const struct hwclock_sample *sample)
{
	const struct perfdata_id_index_entry *id = find_id(index, sample);
	int32_t cpu = hwclock_queues_cpu_of(index, sample);
	struct pt_piece piece = {
		.file_pos = sample->aux_pos,
		.size = sample->aux_size,
		.reference = hwclock_file_time_to_ticks(recording->time,
							sample->time),
	};
	uint64_t key = KEY_TID | (uint32_t)sample->tid;
	struct queue *queue;

	if (id)
		key = (uint32_t)id->idx;
	if (id && (int32_t)id->cpu < 0)
		cpu = -1;
	if (!id && cpu >= 0 && recording->file->pt->per_cpu)
		key = KEY_CPU | cpu;
	else if (!id)
		cpu = -1;
	return get_queue(recording, key, cpu, sample->tid, &queue) ?:
		       add_piece(recording, index, queue, &piece, true);
}

static int add_loss(struct hwclock_recording *recording,
		    struct queue_index *index, const struct perfdata_aux *aux,
		    const struct hwclock_sample *sample)
{
	int err;

	/* PARTIAL says that some of it is missing, without saying which. */
	if (!(aux->flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) ||
	    aux->flags & PERF_AUX_FLAG_OVERWRITE)
		return 0;
	err = count_piece(recording) ?:
		      hwclock_grow(&index->losses, &index->losses_capacity,
				   index->nr_losses + 1,
				   sizeof(*index->losses));
	if (!err)
		index->losses[index->nr_losses++] =
			(struct aux_loss){ aux->aux_offset + aux->aux_size,
					   hwclock_queues_cpu_of(index, sample),
					   sample->tid };
	return err;
}

int hwclock_queues_add_record(struct hwclock_recording *recording,
			      struct queue_index *index,
			      const struct hwclock_record *record,
			      const struct hwclock_sample *sample)
{
	const void *body = record->header;

	if (record->header->type == PERFDATA_RECORD_ID_INDEX)
		return add_ids(index, body);
	if (!recording->file->pt)
		return 0;
	switch (record->header->type) {
	case PERFDATA_RECORD_AUXTRACE:
		return add_auxtrace(recording, index, record);
	case PERF_RECORD_AUX:
		return add_loss(recording, index, body, sample);
	case PERF_RECORD_SAMPLE:
		return sample->aux_size ?
			       add_aux_sample(recording, index, sample) :
			       0;
	default:
		return 0;
	}
}

static struct queue *queue_of(struct hwclock_recording *recording,
			      const struct aux_loss *loss)
{
	for (size_t i = 0; i < recording->nr_queues; i++) {
		struct queue *queue = &recording->queues[i];

		if (queue->cpu >= 0 ? queue->cpu == loss->cpu :
				      queue->tid == loss->tid)
			return queue;
	}
	return recording->nr_queues == 1 && loss->cpu < 0 ? recording->queues :
							    NULL;
}

static int place_losses(struct hwclock_recording *recording,
			struct queue_index *index)
{
	uint64_t unplaced = 0;

	if (index->nr_losses)
		qsort(index->losses, index->nr_losses, sizeof(*index->losses),
		      compare_leading_u64);
	for (size_t i = 0; i < index->nr_losses; i++) {
		struct queue *queue = queue_of(recording, &index->losses[i]);
		struct pt_pieces *pieces;
		int err;

		if (!queue) {
			unplaced++;
			continue;
		}
		pieces = &queue->pieces;
		err = hwclock_grow(&pieces->losses, &pieces->losses_capacity,
				   pieces->nr_losses + 1,
				   sizeof(*pieces->losses));
		if (err)
			return err;
		pieces->losses[pieces->nr_losses++] = index->losses[i].offset;
	}
	if (unplaced)
		recording_warn(
			recording, LOST_TRACE,
			"%s: trace was lost %" PRIu64
			" time(s) from a buffer that has no data in the file",
			recording->file->name, unplaced);
	return 0;
}

static void free_pieces(struct queue *queue)
{
	free(queue->pieces.losses);
	queue->pieces = (struct pt_pieces){};
}

int hwclock_queues_assemble(struct hwclock_recording *recording,
			    struct queue_index *index)
{
	const struct hwclock_perfdata *file = recording->file;
	struct table_cursor pieces = table_cursor_all(&index->pieces);
	int err = place_losses(recording, index) ?:
			  hwclock_table_sort(&index->pieces);

	if (!file->pt && file->aux_bytes)
		recording_warn(recording, OTHER,
			       "%s: its AUX data is left out: %s", file->name,
			       file->auxtrace_type ?
				       "it is not Intel PT" :
				       "no AUXTRACE_INFO record describes it");
	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		struct queue *queue = &recording->queues[i];

		queue->pieces.items = &pieces;
		err = hwclock_pt_assemble(&queue->stream, &queue->pieces);
		free_pieces(queue);
		queue->shown = (struct hwclock_queue){ queue->cpu, queue->tid,
						       queue->stream.size };
		recording->info.pt_bytes += queue->stream.size;
		recording_progress(recording, i + 1, recording->nr_queues);
	}
	hwclock_table_cursor_free(&pieces);
	recording->info.nr_queues = recording->nr_queues;
	return err;
}

int hwclock_queues_add_raw(struct hwclock_recording *recording)
{
	struct pt_piece piece = { .size = recording->file->size };
	struct queue_index index = {};
	struct queue *queue;
	int err = get_queue(recording, 0, -1, -1, &queue);

	if (!err)
		err = add_piece(recording, &index, queue, &piece, false);
	err = err ?: hwclock_queues_assemble(recording, &index);
	hwclock_queue_index_free(&index);
	return err;
}

void hwclock_queue_index_free(struct queue_index *index)
{
	hwclock_table_free(&index->pieces);
	free(index->ids);
	free(index->losses);
}

void hwclock_queues_free(struct hwclock_recording *recording)
{
	for (size_t i = 0; i < recording->nr_queues; i++) {
		free_pieces(&recording->queues[i]);
		hwclock_pt_stream_free(&recording->queues[i].stream);
	}
	free(recording->queues);
}
