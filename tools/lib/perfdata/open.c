// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening a recording, and its range of positions. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/private.h"

/* The records in @range of @source become the next positions. */
static int add_part(struct hwclock_perfdata *file,
		    const struct hwclock_source *source,
		    const struct perfdata_section *range)
{
	struct perfdata_private *priv = file->priv;
	struct perfdata_part *part;
	int err;

	err = hwclock_grow(&priv->parts, &priv->parts_capacity,
			   priv->nr_parts + 1, sizeof(*part));
	if (err)
		return err;
	part = &priv->parts[priv->nr_parts++];
	*part = (struct perfdata_part){
		.source.name = strdup(source->name),
		.source.fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0),
		.source.offset = source->offset + range->offset,
		.source.size = range->size,
		.start = file->size,
		.origin = range->offset,
	};
	if (!part->source.name || part->source.fd < 0)
		return hwclock_fail_errno("cannot open %s", source->name);
	file->size += range->size;
	return priv->opts.raw ? 0 : hwclock_perfdata_scan(file);
}

static int open_member(struct hwclock_perfdata *file, const char *member,
		       struct hwclock_source *source)
{
	struct stat st;
	char *path;
	int fd, err;

	if (asprintf(&path, "%s/%s", file->name, member) < 0)
		return hwclock_fail_errno("%s", file->name);
	/* Without O_NONBLOCK, a FIFO of that name would hang us. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 && errno == ENOENT && !strcmp(member, "data")) {
		err = hwclock_fail(
			HWCLOCK_EDATA,
			"%s is a directory, but not one of perf's: it has no file called data",
			file->name);
	} else if (fd < 0) {
		err = hwclock_fail_errno("cannot open %s", path);
	} else if (fstat(fd, &st) || !S_ISREG(st.st_mode)) {
		err = hwclock_fail(HWCLOCK_EDATA, "%s is not a regular file",
				   path);
		close(fd);
	} else {
		err = hwclock_source_open(file, fd, path, source);
	}
	free(path);
	return err;
}

static int is_thread_file(const struct dirent *entry)
{
	uint64_t number;

	return !strncmp(entry->d_name, "data.", 5) &&
	       hwclock_parse_u64(entry->d_name + 5, &number);
}

static int add_thread_file(struct hwclock_perfdata *file, const char *member)
{
	struct hwclock_source source = { .fd = -1 };
	int err = open_member(file, member, &source);

	if (!err && source.size)
		err = add_part(file, &source,
			       &(struct perfdata_section){ 0, source.size });
	hwclock_source_close(&source);
	return err;
}

static int add_thread_files(struct hwclock_perfdata *file)
{
	struct dirent **entries;
	int count, err = 0;

	count = scandir(file->name, &entries, is_thread_file, versionsort);
	if (count < 0)
		return hwclock_fail_errno("cannot list %s", file->name);
	if (count > PERFDATA_MAX_PARTS)
		err = hwclock_fail(HWCLOCK_ELIMIT,
				   "%s has more than the limit of %d files",
				   file->name, PERFDATA_MAX_PARTS);
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_thread_file(file, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static int open_main(struct hwclock_perfdata *file, const char *path)
{
	struct perfdata_private *priv = file->priv;
	bool is_stdin = !strcmp(path, "-");
	struct stat st;
	int fd;

	file->name = strdup(is_stdin ? "standard input" : path);
	if (!file->name)
		return hwclock_fail_errno("%s", path);
	if (!is_stdin && !stat(path, &st) && S_ISDIR(st.st_mode)) {
		file->directory = true;
		return open_member(file, "data", &priv->main);
	}
	fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return hwclock_fail_errno("cannot open %s", file->name);
	return hwclock_source_open(file, fd, file->name, &priv->main);
}

static int identify(const struct hwclock_source *main, bool raw)
{
	char start[PERFDATA_IDENTIFY_SIZE];
	size_t size = main->size < sizeof(start) ? main->size : sizeof(start);
	int err = hwclock_source_read(main, 0, start, size);

	return err ? err :
		     hwclock_perfdata_identify(main->name, start, size, raw);
}

static int read_recording(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv = file->priv;
	struct perfdata_section data;
	int err;

	err = hwclock_perfdata_read_header(file, &data);
	if (!err)
		err = add_part(file, &priv->main, &data);
	if (!err && file->directory)
		err = add_thread_files(file);
	if (err)
		return err;
	if (!file->nr_evsels)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s describes no events; it may be cut short",
			file->name);
	if (!file->directory &&
	    priv->features[PERFDATA_FEAT_DIR_FORMAT].kind != FEATURE_ABSENT)
		perfdata_damage(
			file,
			"%s is only the head of a recording that has a file for each thread; give its directory instead",
			file->name);
	err = hwclock_perfdata_index_ids(file) ?:
		      hwclock_perfdata_find_clock(file);
	return err ? err : hwclock_perfdata_finish_evsels(file);
}

static int load(struct hwclock_perfdata *file, const char *path)
{
	struct perfdata_private *priv = file->priv;
	int err = open_main(file, path);

	if (!err)
		err = identify(&priv->main, priv->opts.raw);
	if (err)
		return err;
	if (!priv->opts.raw)
		return read_recording(file);
	return add_part(file, &priv->main,
			&(struct perfdata_section){ 0, priv->main.size });
}

int hwclock_perfdata_open(const char *path,
			  const struct hwclock_perfdata_opts *opts,
			  struct hwclock_perfdata **result)
{
	struct {
		struct hwclock_perfdata file;
		struct perfdata_private priv;
	} *both = calloc(1, sizeof(*both));
	int err;

	*result = NULL;
	if (!both)
		return hwclock_fail_errno("%s", path);
	both->file.priv = &both->priv;
	both->priv.main.fd = -1;
	if (opts)
		both->priv.opts = *opts;
	err = load(&both->file, path);
	if (err)
		hwclock_perfdata_close(&both->file);
	else
		*result = &both->file;
	return err;
}

void hwclock_perfdata_close(struct hwclock_perfdata *file)
{
	struct perfdata_private *priv;

	if (!file)
		return;
	priv = file->priv;
	hwclock_perfdata_free_evsels(file);
	hwclock_timebase_free(&file->time);
	free(file->holes);
	for (size_t i = 0; i < priv->nr_parts; i++)
		hwclock_source_close(&priv->parts[i].source);
	hwclock_source_close(&priv->main);
	free(priv->parts);
	free(priv->time_convs);
	free(priv->auxtrace_info);
	free(file->name);
	free(file);
}
