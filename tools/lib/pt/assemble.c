// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pt/assemble.h"
#include "pt/clock.h"

#define MAX_PADDING 7
#define VIEW_SIZE (64 << 10)
/* A PSB and what follows identify a place only if they include the TSC. */
#define MIN_KEY 64

/* One piece, as a stream of its own. */
struct view {
	struct pt_stream stream;
	struct pt_extent extent;
	struct pt_window window;
};

struct assembly {
	struct pt_stream *stream;
	struct pt_piece last; /* the piece that the stream ends with */
	struct view old, new;
	bool seen; /* @old looks at @last, and what follows is of it */
	uint64_t key, key_tsc, old_end;
};

static void look_at(struct view *view, const struct pt_stream *stream,
		    const struct pt_piece *piece)
{
	view->extent.file_pos = piece->file_pos;
	view->stream = (struct pt_stream){
		.read = stream->read,
		.source = stream->source,
		.size = piece->size,
		.extents = &view->extent,
		.nr_extents = 1,
	};
	view->window.stream = NULL;
	hwclock_pt_window_attach(&view->window, &view->stream, VIEW_SIZE);
}

/* The last PSB with enough after it, or failing that, any. */
static uint64_t find_key(struct view *view)
{
	uint64_t size = view->stream.size, key = PT_NONE;

	for (uint64_t back = VIEW_SIZE / 8;; back *= 4) {
		uint64_t pos = back < size ? size - back : 0;

		while ((pos = hwclock_pt_find_psb(&view->window, pos, size)) !=
		       PT_NONE) {
			if (size - pos >= MIN_KEY ||
			    (key == PT_NONE && back >= size))
				key = pos;
			pos += PT_PSB_SIZE;
		}
		if (key != PT_NONE || back >= size)
			return key;
	}
}

static uint64_t size_without_padding(struct view *view)
{
	uint64_t size = view->stream.size, end = size;
	size_t avail;

	while (end && size - end < MAX_PADDING &&
	       !*pt_window_at(&view->window, end - 1, size, &avail))
		end--;
	return end;
}

/* How many bytes are the same, from the old piece's key and from @new_pos. */
static uint64_t common_size(struct assembly *as, uint64_t new_pos)
{
	uint64_t same = 0;

	for (;;) {
		size_t old_size, new_size, size;
		const uint8_t *old = pt_window_at(&as->old.window,
						  as->key + same, as->old_end,
						  &old_size);
		const uint8_t *new =
			pt_window_at(&as->new.window, new_pos + same,
				     as->new.stream.size, &new_size);

		size = old_size < new_size ? old_size : new_size;
		for (size_t i = 0; i < size; i++)
			if (old[i] != new[i])
				return same + i;
		if (!size)
			return same;
		same += size;
	}
}

static bool is_later(uint64_t tsc, uint64_t than)
{
	return than == PT_NONE ||
	       (int64_t)((tsc - than) << (64 - PT_TSC_BITS)) > 0;
}

static int append_from(struct assembly *as, const struct pt_piece *piece,
		       uint64_t skip)
{
	as->last = *piece;
	as->seen = false;
	return hwclock_pt_stream_append(as->stream, piece->file_pos + skip,
					piece->size - skip);
}

static int start_snapshot(struct assembly *as, const struct pt_piece *piece,
			  uint64_t skip)
{
	int err = hwclock_pt_stream_break(as->stream, PT_BREAK_SNAPSHOT,
					  as->stream->size, piece->reference);

	return err ?: append_from(as, piece, skip);
}

/* Once for each piece, however many that add nothing are compared with it. */
static void look_at_last(struct assembly *as)
{
	if (as->seen)
		return;
	as->seen = true;
	look_at(&as->old, as->stream, &as->last);
	as->key = find_key(&as->old);
	if (as->key == PT_NONE)
		return;
	as->old_end = size_without_padding(&as->old);
	as->key_tsc =
		hwclock_pt_psb_tsc(&as->old.window, as->key, as->last.size);
}

/*
 * A piece overlaps the one before if it has that one's last PSB and all that
 * follows it. Otherwise it is good from its first PSB that is later in time.
 */
static int add_snapshot(struct assembly *as, const struct pt_piece *piece)
{
	struct pt_window *new = &as->new.window;
	uint64_t first, psb;

	look_at_last(as);
	if (as->key == PT_NONE)
		return start_snapshot(as, piece, 0);
	look_at(&as->new, as->stream, piece);
	first = hwclock_pt_find_psb(new, 0, piece->size);

	for (psb = first; psb != PT_NONE;
	     psb = hwclock_pt_find_psb(new, psb + PT_PSB_SIZE, piece->size)) {
		uint64_t tsc = hwclock_pt_psb_tsc(new, psb, piece->size);
		uint64_t same = tsc == as->key_tsc ? common_size(as, psb) : 0;

		if (as->key + same == as->old_end) {
			hwclock_pt_stream_trim(as->stream,
					       as->last.size - as->old_end);
			return append_from(as, piece, psb + same);
		}
		if (tsc != PT_NONE && is_later(tsc, as->key_tsc))
			return start_snapshot(as, piece,
					      psb == first ? 0 : psb);
	}
	/* With time to go by, there was nothing new in it. */
	return as->key_tsc == PT_NONE ? start_snapshot(as, piece, 0) : 0;
}

static int read_error(const struct assembly *as)
{
	return as->old.window.error ?: as->new.window.error;
}

static int take_piece(struct assembly *as, const struct pt_pieces *pieces,
		      struct pt_piece *piece)
{
	const void *item;
	int err = hwclock_table_peek(pieces->items, &item);

	if (err)
		return err;
	pieces->items->next++;
	*piece = *(const struct pt_piece *)item;
	as->stream->latest = max_u64(as->stream->latest, piece->reference);
	return 0;
}

static int add_snapshots(struct assembly *as, const struct pt_pieces *pieces)
{
	struct pt_piece piece;
	int err = take_piece(as, pieces, &piece) ?:
						   start_snapshot(as, &piece, 0);

	for (size_t i = 1; !err && i < pieces->count; i++)
		err = take_piece(as, pieces, &piece)   ?:
			      add_snapshot(as, &piece) ?:
							 read_error(as);
	return err;
}

/* The next piece's offset tells how much of this one is padding. */
static uint64_t true_size(const struct pt_piece *piece,
			  const struct pt_piece *next)
{
	uint64_t step = next->offset - piece->offset;

	return piece->size - step <= MAX_PADDING && step <= piece->size ?
		       step :
		       piece->size;
}

/* Add a piece of a continuous trace, broken at each loss within it. */
static int add_piece(struct assembly *as, const struct pt_piece *piece,
		     uint64_t size, const struct pt_pieces *pieces,
		     size_t *loss)
{
	struct pt_stream *stream = as->stream;
	uint64_t done = 0;

	for (; *loss < pieces->nr_losses; ++*loss) {
		uint64_t at = pieces->losses[*loss];
		uint64_t upto = at > piece->offset ? at - piece->offset : 0;
		int err;

		if (upto > size)
			break;
		err = hwclock_pt_stream_append(stream, piece->file_pos + done,
					       upto - done);
		if (!err)
			err = hwclock_pt_stream_break(stream, PT_BREAK_LOST,
						      piece->offset + upto,
						      piece->reference);
		if (err)
			return err;
		done = upto;
	}
	as->last = *piece;
	as->seen = false;
	return hwclock_pt_stream_append(stream, piece->file_pos + done,
					size - done);
}

static int add_continuous(struct assembly *as, const struct pt_pieces *pieces)
{
	struct pt_piece own, next, *piece = &own;
	uint64_t expected;
	size_t loss = 0;
	int err = take_piece(as, pieces, &next);

	if (err)
		return err;
	own = next;
	expected = next.offset;
	err = hwclock_pt_stream_break(as->stream, PT_BREAK_NONE, next.offset,
				      next.reference);
	for (size_t i = 0; !err && i < pieces->count; i++) {
		/* What a flight recorder has not saved is no loss. */
		enum pt_break jump = next.nr_pauses == own.nr_pauses ?
					     PT_BREAK_LOST :
					     PT_BREAK_SNAPSHOT;
		uint64_t size = next.size;

		own = next;
		if (i + 1 < pieces->count) {
			err = take_piece(as, pieces, &next);
			if (err)
				break;
			size = true_size(piece, &next);
		}
		if (piece->offset > expected)
			err = hwclock_pt_stream_break(as->stream, jump,
						      piece->offset,
						      piece->reference);
		if (piece->offset < expected)
			err = add_snapshot(as, piece) ?: read_error(as);
		else if (!err)
			err = add_piece(as, piece, size, pieces, &loss);
		expected = piece->offset + size;
	}
	if (!err && loss < pieces->nr_losses)
		err = hwclock_pt_stream_break(as->stream, PT_BREAK_LOST,
					      expected, piece->reference);
	return err;
}

int hwclock_pt_assemble(struct pt_stream *stream,
			const struct pt_pieces *pieces)
{
	struct assembly as = { .stream = stream };
	int err;

	if (!pieces->count)
		return 0;
	err = hwclock_pt_window_init(&as.old.window, VIEW_SIZE) ?:
		      hwclock_pt_window_init(&as.new.window, VIEW_SIZE);
	if (!err)
		err = pieces->snapshots ? add_snapshots(&as, pieces) :
					  add_continuous(&as, pieces);
	hwclock_pt_window_free(&as.old.window);
	hwclock_pt_window_free(&as.new.window);
	return err;
}
