// SPDX-License-Identifier: GPL-2.0
/*
 * Decode a --per-thread trace of one thread with libipt, instruction by
 * instruction. Prints "call IP" or "return IP" for each near one, "ptwrite
 * VALUE", "overflow", and "error ...", after which it goes on at the next PSB.
 * Usage: libipt-flow RECORDING [VDSO]
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <intel-pt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "../../perf-hwclock/record/synth.h"
#include "perfdata/reader.h"

static void add_kcore(struct pt_image *image, const char *recording)
{
	char path[PATH_MAX];
	Elf64_Ehdr header;
	Elf64_Phdr load;
	FILE *file;

	snprintf(path, sizeof(path), "%s/kcore_dir/kcore", recording);
	file = fopen(path, "r");
	if (!file)
		return;
	if (!fread(&header, sizeof(header), 1, file))
		errx(1, "%s is empty", path);
	fseek(file, header.e_phoff, SEEK_SET);
	while (header.e_phnum-- && fread(&load, sizeof(load), 1, file))
		pt_image_add_file(image, path, load.p_offset, load.p_filesz,
				  NULL, load.p_vaddr);
	fclose(file);
}

/* Gives the trace, and adds the code of every map to @image. */
static struct hwclock_bytes read_recording(const char *path, const char *vdso,
					   struct pt_image *image)
{
	struct hwclock_bytes trace = { 0 };
	struct hwclock_perfdata *file;
	struct hwclock_cursor cursor;
	struct hwclock_record record;

	if (hwclock_perfdata_open(path, NULL, &file))
		errx(1, "%s", hwclock_error());
	hwclock_cursor_init(&cursor, file, 0, file->size);
	while (!hwclock_cursor_next(&cursor, &record)) {
		const struct perfdata_auxtrace *aux = (void *)record.header;
		const struct perfdata_mmap2 *map = (void *)record.header;

		if (record.header->type == PERF_RECORD_MMAP2)
			pt_image_add_file(image,
					  *map->name == '[' ? vdso : map->name,
					  map->offset, map->size, NULL,
					  map->start);
		if (record.header->type != PERFDATA_RECORD_AUXTRACE)
			continue;
		/* Drop the padding of the piece before. */
		if (aux->offset < trace.size)
			trace.size = aux->offset;
		hwclock_bytes_add(&trace, NULL, record.payload_size);
		if (trace.failed ||
		    hwclock_perfdata_read(file, record.payload_pos,
					  trace.data + trace.size -
						  record.payload_size,
					  record.payload_size))
			errx(1, "cannot read the trace");
	}
	hwclock_cursor_close(&cursor);
	hwclock_perfdata_close(file);
	return trace;
}

/* Until the end or an error, which it gives. */
static int decode(struct pt_insn_decoder *decoder, int status)
{
	while (status >= 0) {
		struct pt_event event;
		struct pt_insn insn = { 0 };

		if (status & pts_event_pending) {
			status = pt_insn_event(decoder, &event, sizeof(event));
			if (status >= 0 && event.type == ptev_overflow)
				puts("overflow");
			if (status >= 0 && event.type == ptev_ptwrite)
				printf("ptwrite %" PRIx64 "\n",
				       event.variant.ptwrite.payload);
			continue;
		}
		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (insn.iclass == ptic_call)
			printf("call %" PRIx64 "\n", insn.ip);
		if (insn.iclass == ptic_return)
			printf("return %" PRIx64 "\n", insn.ip);
	}
	return status;
}

int main(int argc, char **argv)
{
	struct pt_image *image = pt_image_alloc(NULL);
	struct pt_insn_decoder *decoder;
	struct hwclock_bytes trace;
	struct pt_config config;
	uint64_t offset;
	int status;

	if (argc < 2)
		return 2;
	add_kcore(image, argv[1]);
	trace = read_recording(argv[1], argc > 2 ? argv[2] : "", image);
	pt_config_init(&config);
	config.begin = (uint8_t *)trace.data;
	config.end = config.begin + trace.size;
	/* Real CPUs begin a trace with a FUP in PSB+ and then a TIP.PGE. */
	config.errata.bdm70 = 1;
	decoder = pt_insn_alloc_decoder(&config);
	if (!decoder)
		errx(1, "there is no trace");
	pt_insn_set_image(decoder, image);

	while ((status = decode(decoder, pt_insn_sync_forward(decoder))) !=
	       -pte_eos) {
		if (pt_insn_get_offset(decoder, &offset) < 0)
			errx(1, "%s", pt_errstr(-status));
		printf("error at %" PRIx64 ": %s\n", offset,
		       pt_errstr(-status));
	}
	return 0;
}
