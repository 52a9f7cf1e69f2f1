// SPDX-License-Identifier: GPL-2.0
/*
 * Decode a --per-thread trace of one thread with libipt, instruction by
 * instruction. Prints "call IP" or "return IP" for each near one, "ptwrite
 * VALUE", "overflow", and "error ...", after which it goes on at the next PSB.
 * The number of instructions goes to standard error.
 * Usage: libipt-flow [-b] RECORDING [VDSO]
 * NO_ERRATA in the environment turns off its remedies for BDM64 and SKD022.
 * -b uses the block decoder, libipt's fastest, and only counts.
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <intel-pt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../perf-hwclock/record/capture/pass.h"
#include "perfdata/reader.h"

static uint64_t instructions;

/* This keeps files mapped and their blocks known, as libipt's manual advises for speed. */
static struct pt_image_section_cache *sections;

static void add_code(struct pt_image *image, const char *path, uint64_t offset,
		     uint64_t size, uint64_t address)
{
	int section =
		pt_iscache_add_file(sections, path, offset, size, address);

	if (section > 0)
		pt_image_add_cached(image, sections, section, NULL);
}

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
		add_code(image, path, load.p_offset, load.p_filesz,
			 load.p_vaddr);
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
			add_code(image, *map->name == '[' ? vdso : map->name,
				 map->offset, map->size, map->start);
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
		instructions += insn.iclass != ptic_error;
		if (insn.iclass == ptic_call)
			printf("call %" PRIx64 "\n", insn.ip);
		if (insn.iclass == ptic_return)
			printf("return %" PRIx64 "\n", insn.ip);
	}
	return status;
}

static void list_calls(const struct pt_config *config, struct pt_image *image)
{
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(config);
	uint64_t offset;
	int status;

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
}

static void count_blocks(const struct pt_config *config, struct pt_image *image)
{
	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(config);
	int status = 0;

	if (!decoder)
		errx(1, "there is no trace");
	pt_blk_set_image(decoder, image);
	for (status = pt_blk_sync_forward(decoder); status != -pte_eos;) {
		struct pt_block block = { 0 };
		struct pt_event event;

		if (status < 0)
			status = pt_blk_sync_forward(decoder);
		else if (status & pts_event_pending)
			status = pt_blk_event(decoder, &event, sizeof(event));
		else
			status = pt_blk_next(decoder, &block, sizeof(block));
		instructions += block.ninsn;
	}
}

int main(int argc, char **argv)
{
	bool by_block = argc > 1 && !strcmp(argv[1], "-b");
	struct pt_image *image = pt_image_alloc(NULL);
	struct hwclock_bytes trace;
	struct pt_config config;

	argc -= by_block;
	argv += by_block;
	if (argc < 2)
		return 2;
	sections = pt_iscache_alloc(NULL);
	pt_iscache_set_limit(sections, UINT64_MAX);
	add_kcore(image, argv[1]);
	trace = read_recording(argv[1], argc > 2 ? argv[2] : "", image);
	pt_config_init(&config);
	config.begin = (uint8_t *)trace.data;
	config.end = config.begin + trace.size;
	/* Real CPUs begin a trace with a FUP in PSB+ and then a TIP.PGE. */
	config.errata.bdm70 = 1;
	config.errata.bdm64 = config.errata.skd022 = !getenv("NO_ERRATA");
	(by_block ? count_blocks : list_calls)(&config, image);
	fprintf(stderr, "%" PRIu64 "\n", instructions);
	return 0;
}
