// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* From the rows of a table to marks. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "internal.h"
#include "table.h"

#define HEADER_MAX 8192
#define SPREADSHEET_LIMIT 1000000000000000ULL /* they keep 15 digits */

enum column {
	TSC,
	NAME,
	END,
	TID,
	ID,
	NR_COLUMNS
};

static const char *const column_names[] = { "tsc", "name", "end", "tid", "id" };

struct parser {
	struct hwclock_marks *marks;
	hwclock_warn_fn *warn;
	void *context;
	struct text_reader text;
	uint32_t line;
	struct table_row row;

	/* From the header. */
	char separator;
	int position[NR_COLUMNS]; /* -1 for a column that is absent */
	int width;

	/* Decimal digits past a spreadsheet's precision. */
	size_t zeros_past_limit;
	bool digits_past_limit;

	bool wrong_encoding;
};

static int column_called(const char *title)
{
	/* Some writers make the header a comment. */
	title += strspn(title, "# ");
	for (int column = 0; column < NR_COLUMNS; column++) {
		if (!strcasecmp(title, column_names[column]))
			return column;
	}
	return -1;
}

static bool row_has_title(const struct table_row *row, enum column column)
{
	for (int i = 0; i < row->count; i++) {
		if (column_called(row->fields[i]) == (int)column)
			return true;
	}
	return false;
}

static bool is_header(const struct table_row *row)
{
	return row_has_title(row, TSC) && row_has_title(row, NAME);
}

static int take_header(struct parser *p)
{
	const char *unknown = NULL;

	memset(p->position, -1, sizeof(p->position));
	p->width = p->row.count;
	for (int i = 0; i < p->row.count; i++) {
		int column = column_called(p->row.fields[i]);

		if (column < 0 && !unknown && *p->row.fields[i])
			unknown = p->row.fields[i];
		if (column < 0)
			continue;
		if (p->position[column] >= 0)
			return hwclock_fail(HWCLOCK_EDATA,
					    "two columns are called '%s'",
					    column_names[column]);
		p->position[column] = i;
	}
	/* It may be an optional column under another name. */
	if (unknown && (p->position[END] < 0 || p->position[TID] < 0))
		hwclock_warn(
			p->warn, p->context,
			"%s:%u: column '%.40s' is ignored; the known ones are tsc, name, end and tid",
			p->marks->path, p->line, unknown);
	return 0;
}

/*
 * The header is the first line that has both titles under some separator. A
 * title above it is free text, so each line is tried alone, on a copy.
 */
static int find_header(struct parser *p)
{
	char **text = &p->text.at;
	const char *missing = NULL;
	uint32_t missing_line = 1;
	char copy[HEADER_MAX];
	int err;

	for (p->line = 1; !(err = hwclock_text_fill(&p->text)) && **text;
	     p->line++) {
		const char *line = *text;
		size_t len = strcspn(line, "\n");

		*text += len + !!line[len];
		for (const char *s = ",;\t|"; *s && len < sizeof(copy); s++) {
			char *at = memcpy(copy, line, len);

			copy[len] = '\0';
			if (hwclock_table_split(&at, *s, &p->row))
				continue;
			p->separator = *s;
			if (is_header(&p->row))
				return take_header(p);
			if (missing)
				continue;
			if (row_has_title(&p->row, TSC))
				missing = "name";
			else if (row_has_title(&p->row, NAME))
				missing = "tsc";
			missing_line = missing ? p->line : 1;
		}
	}
	if (err)
		return err;
	p->line = missing_line;
	if (missing)
		return hwclock_fail(HWCLOCK_EDATA,
				    "the header has no column '%s'", missing);
	return hwclock_fail(
		HWCLOCK_EDATA,
		"no header; the table must start with a line like 'tsc,name' or 'tsc,end,tid,name'");
}

static const char *field(const struct parser *p, enum column column)
{
	int at = p->position[column];

	return at >= 0 && at < p->row.count ? p->row.fields[at] : "";
}

/* How databases, R and pandas write a missing value. */
static bool is_absent(const char *text)
{
	static const char *const words[] = { "",     "-",    "NA",
					     "N/A",  "#N/A", "NULL",
					     "None", "NaN",  "\\N" };

	if (*text >= '0' && *text <= '9')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i]))
			return true;
	}
	return false;
}

/* A stamp may be in seconds, but an ID has no fraction except zeros. */
static int refuse_ambiguous(const struct parser *p, enum column column)
{
	const char *text = field(p, column);

	if (!hwclock_table_is_ambiguous(text) ||
	    ((column == TID || column == ID) && !strstr(text, "000")))
		return 0;
	return hwclock_fail(
		HWCLOCK_EDATA,
		"%s '%.40s' is ambiguous, since the separator may be a decimal point; write the number with digits alone",
		column_names[column], text);
}

static int take_number(struct parser *p, enum column column, uint64_t *value)
{
	const char *text = field(p, column), *fault;
	int err = refuse_ambiguous(p, column);

	if (err)
		return err;
	if (!*text)
		return hwclock_fail(HWCLOCK_EDATA, "%s is empty",
				    column_names[column]);
	fault = hwclock_table_number(text, value);
	if (fault)
		return hwclock_fail(HWCLOCK_EDATA, "%s '%.40s' %s",
				    column_names[column], text, fault);

	if (*value < SPREADSHEET_LIMIT || strpbrk(text, "xX"))
		return 0;
	for (uint64_t rest = *value; rest >= SPREADSHEET_LIMIT; rest /= 10) {
		p->digits_past_limit |= rest % 10;
		p->zeros_past_limit++;
	}
	return 0;
}

static int take_end(struct parser *p, struct hwclock_mark *mark)
{
	int err;

	mark->end = mark->tsc;
	mark->is_span = !is_absent(field(p, END));
	if (!mark->is_span)
		return 0;
	err = take_number(p, END, &mark->end);
	if (!err && mark->end < mark->tsc)
		return hwclock_fail(HWCLOCK_EDATA,
				    "end %" PRIu64 " is before tsc %" PRIu64
				    "; it must be a TSC value, not a duration",
				    mark->end, mark->tsc);
	return err;
}

static int take_tid(struct parser *p, struct hwclock_mark *mark)
{
	uint64_t tid;
	int err;

	mark->tid = -1;
	if (is_absent(field(p, TID)) || !strcmp(field(p, TID), "-1"))
		return 0;
	err = take_number(p, TID, &tid);
	if (err)
		return err;
	if (tid > INT32_MAX)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"tid '%.40s' is too large; it must come from gettid(), not pthread_self()",
			field(p, TID));
	mark->tid = tid;
	return 0;
}

/* perf-hwclock-marks.h writes rows in this form, and copies any bytes into a name. */
static bool is_programs_row(const struct parser *p)
{
	static const int position[NR_COLUMNS] = {
		[TSC] = 0, [END] = 1, [TID] = 2, [NAME] = 3, [ID] = -1,
	};

	return p->separator == ',' && p->row.ends_quoted &&
	       !memcmp(p->position, position, sizeof(position));
}

static int take_name(struct parser *p, struct hwclock_mark *mark)
{
	mark->name = field(p, NAME);
	if (!*mark->name)
		return hwclock_fail(HWCLOCK_EDATA, "name is empty");
	if (!is_programs_row(p) && !hwclock_text_is_utf8(mark->name)) {
		p->wrong_encoding = true;
		return hwclock_fail(
			HWCLOCK_EDATA,
			"a name is not UTF-8; save the file as CSV UTF-8, or convert it as in 'iconv -f WINDOWS-1252 -t UTF-8'");
	}
	return hwclock_marks_add(p->marks, mark);
}

static int take_row(struct parser *p)
{
	struct hwclock_mark mark = { .line = p->line };
	int err;

	if (!p->row.count)
		return 0;
	err = take_number(p, TSC, &mark.tsc);
	/* Files that were joined each bring their header. */
	if (err && is_header(&p->row))
		return take_header(p);
	if (p->row.count > p->width)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%d values under a header of %d; a value that contains the separator needs quotes",
			p->row.count, p->width);
	if (!err)
		err = take_end(p, &mark);
	if (!err)
		err = take_tid(p, &mark);
	if (!err)
		err = refuse_ambiguous(p, ID);
	/* Tables may have a column of this name for other ends, which is no fault. */
	if (hwclock_table_number(field(p, ID), &mark.id))
		mark.id = 0;
	return err ? err : take_name(p, &mark);
}

/* A row may start with '#' too: in a name, or in a spreadsheet's #REF!. */
static bool is_comment(const struct parser *p, const char *line)
{
	if (*line != '#')
		return false;
	return (p->position[TSC] == 0 && line[1] == ' ') ||
	       !memchr(line, p->separator, strcspn(line, "\n"));
}

static int take_rows(struct parser *p)
{
	struct text_reader *text = &p->text;
	int err;

	for (p->line++; !(err = hwclock_text_fill(text)) && *text->at;
	     p->line += p->row.lines) {
		bool unfinished = text->ended && !strchr(text->at, '\n');

		if (is_comment(p, text->at)) {
			text->at += strcspn(text->at, "\n");
			p->row.lines = 0;
			continue;
		}
		err = hwclock_table_split(&text->at, p->separator, &p->row);
		if (!err && text->at == text->end && !text->ended &&
		    text->at[-1] && text->at[-1] != '\n')
			err = hwclock_fail(
				HWCLOCK_ELIMIT,
				"a row is longer than the limit of %lu MiB",
				TEXT_MAX_ROW >> 20);
		err = err ?: take_row(p);
		if (err == HWCLOCK_EDATA && unfinished && !p->wrong_encoding &&
		    p->marks->table.count) {
			hwclock_warn(
				p->warn, p->context,
				"%s:%u: the last row is cut short, and left out: %s",
				p->marks->path, p->line, hwclock_error());
			return 0;
		}
		if (err)
			break;
	}
	return err;
}

static int parse(struct hwclock_marks *marks, FILE *file, hwclock_warn_fn *warn,
		 void *context)
{
	struct parser p = { .marks = marks, .warn = warn, .context = context };
	int err = hwclock_text_open(&p.text, file) ?:
			  find_header(&p)	   ?:
						     take_rows(&p);

	hwclock_text_close(&p.text);
	if (err && !p.line)
		return hwclock_fail(err, "%s: %s", marks->path,
				    hwclock_error());
	if (err)
		return hwclock_fail(err, "%s:%u: %s", marks->path, p.line,
				    hwclock_error());

	if (!marks->table.count)
		hwclock_warn(warn, context, "%s has a header but no marks",
			     marks->path);
	/* Not an error: some CPUs' counters do advance in round steps. */
	if (p.zeros_past_limit >= 3 && !p.digits_past_limit)
		hwclock_warn(
			warn, context,
			"%s: every value has only zeros after its 15th digit, as if a spreadsheet had rounded it",
			marks->path);
	return 0;
}

int hwclock_marks_load(struct hwclock_marks **marks, const char *path,
		       hwclock_warn_fn *warn, void *context)
{
	FILE *file;
	int err;

	if (!marks || !path)
		return hwclock_fail(HWCLOCK_EARG, "no marks file was named");
	*marks = NULL;
	file = fopen(path, "re");
	if (!file)
		return hwclock_fail_errno("cannot open %s", path);
	err = hwclock_marks_create(marks, path)		 ?:
		      parse(*marks, file, warn, context) ?:
		      hwclock_marks_finish(*marks);
	fclose(file);
	if (err) {
		hwclock_marks_free(*marks);
		*marks = NULL;
	}
	return err;
}
