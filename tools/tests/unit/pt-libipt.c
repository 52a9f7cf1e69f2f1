// SPDX-License-Identifier: GPL-2.0
/* The parser and the clock against Intel's reference decoder. */
#include <intel-pt.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../support/pt-events.h"

#include <cmocka.h>

/* The two decoders have chosen some of the same names. */
#define pt_config our_config
#define pt_packet our_packet
#include "pt/clock.h"
#undef pt_config
#undef pt_packet

#define SEEDS 40

static const enum pt_type our_types[] = {
	[ppt_pad] = PT_PAD,	[ppt_psb] = PT_PSB,   [ppt_psbend] = PT_PSBEND,
	[ppt_fup] = PT_FUP,	[ppt_tip] = PT_TIP,   [ppt_tip_pge] = PT_PGE,
	[ppt_tip_pgd] = PT_PGD, [ppt_tnt_8] = PT_TNT, [ppt_tnt_64] = PT_TNT,
	[ppt_mode] = PT_MODE,	[ppt_pip] = PT_PIP,   [ppt_vmcs] = PT_VMCS,
	[ppt_cbr] = PT_CBR,	[ppt_tsc] = PT_TSC,   [ppt_tma] = PT_TMA,
	[ppt_mtc] = PT_MTC,	[ppt_cyc] = PT_CYC,   [ppt_stop] = PT_STOP,
	[ppt_ovf] = PT_OVF,	[ppt_mnt] = PT_MNT,   [ppt_exstop] = PT_EXSTOP,
	[ppt_mwait] = PT_MWAIT, [ppt_pwre] = PT_PWRE, [ppt_pwrx] = PT_PWRX,
	[ppt_ptw] = PT_PTW,
};

static const struct our_config with_cyc = { .cyc = true };

static struct pt_config libipt_config(void *bytes, size_t size)
{
	return (struct pt_config){ .size = sizeof(struct pt_config),
				   .begin = bytes,
				   .end = (uint8_t *)bytes + size };
}

static void check_packet(const struct our_packet *ours,
			 const struct pt_packet *theirs)
{
	assert_in_range(theirs->type, 0, ARRAY_SIZE(our_types) - 1);
	assert_int_equal(ours->type, our_types[theirs->type]);
	assert_int_equal(ours->size, theirs->size);
	if (ours->type == PT_CYC)
		assert_int_equal(ours->payload, theirs->payload.cyc.value);
	if (ours->type == PT_TSC)
		assert_int_equal(ours->payload, theirs->payload.tsc.tsc);
	if (ours->type == PT_PTW) {
		assert_int_equal(ours->payload, theirs->payload.ptw.payload);
		assert_int_equal(ours->fup_follows, theirs->payload.ptw.ip);
	}
	if (ours->type == PT_TMA) {
		assert_int_equal(pt_tma_ctc(ours->payload),
				 theirs->payload.tma.ctc);
		assert_int_equal(pt_tma_fast_counter(ours->payload),
				 theirs->payload.tma.fc);
	}
}

/* These came after libipt 2.0. */
static bool is_new(enum pt_type type)
{
	return type == PT_BBP || type == PT_BEP || type == PT_CFE ||
	       type == PT_EVD || type == PT_TRIG;
}

static void every_opcode_has_the_same_size(void **state __maybe_unused)
{
	uint8_t bytes[2 * PT_PACKET_MAX] = {
		[2] = 0x88, [3] = 0x42, [5] = 0x10
	};
	struct pt_config config = libipt_config(bytes, sizeof(bytes));
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	size_t packets = 0;

	for (unsigned int opcode = 0; opcode <= UINT16_MAX; opcode++) {
		struct pt_cursor cursor = {};
		struct our_packet ours;
		struct pt_packet theirs;

		bytes[0] = opcode;
		bytes[1] = opcode >> 8;
		hwclock_pt_parse(&with_cyc, bytes, sizeof(bytes), &cursor,
				 &ours);
		if (is_new(ours.type))
			continue;
		pt_pkt_sync_set(decoder, 0);
		if (pt_pkt_next(decoder, &theirs, sizeof(theirs)) < 0 ||
		    theirs.type == ppt_unknown) {
			assert_int_equal(ours.type, PT_BAD);
			continue;
		}
		check_packet(&ours, &theirs);
		packets++;
	}
	assert_true(packets > UINT16_MAX / 2);
	pt_pkt_free_decoder(decoder);
}

static void streams_split_into_the_same_packets(void **state __maybe_unused)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct core_setup setup = core_random_setup(seed);
		struct pt_packet_decoder *decoder;
		struct pt_cursor cursor = {};
		struct core_trace trace;
		struct pt_config config;
		struct our_packet ours;
		struct pt_packet theirs;
		size_t size;

		setup.new_packets = false;
		core_run(&setup, &trace);
		size = trace.bytes.size;
		hwclock_bytes_add(&trace.bytes, NULL, PT_PACKET_MAX);
		config = libipt_config(trace.bytes.data, size);
		decoder = pt_pkt_alloc_decoder(&config);
		pt_pkt_sync_set(decoder, 0);
		while (pt_pkt_next(decoder, &theirs, sizeof(theirs)) >= 0) {
			hwclock_pt_parse(&with_cyc, config.begin + cursor.pos,
					 size - cursor.pos, &cursor, &ours);
			check_packet(&ours, &theirs);
		}
		assert_int_equal(cursor.pos, size);
		pt_pkt_free_decoder(decoder);
		core_trace_free(&trace);
	}
}

/* libipt's time at each PTWRITE against ours. */
static void check_times(const struct core_setup *setup,
			struct core_trace *trace, const struct events *ours)
{
	struct pt_config config =
		libipt_config(trace->bytes.data, trace->bytes.size);
	struct pt_query_decoder *decoder;
	struct pt_event event;
	size_t count = 0;
	uint64_t ip, tsc, slack = setup->cyc ? 32 : 0;
	int status;

	config.cpuid_0x15_ebx = setup->n;
	config.cpuid_0x15_eax = setup->d;
	config.mtc_freq = setup->mtc_period;
	config.nom_freq = setup->nonturbo;
	decoder = pt_qry_alloc_decoder(&config);
	status = pt_qry_sync_forward(decoder, &ip);
	while (status >= 0 && status & pts_event_pending) {
		status = pt_qry_event(decoder, &event, sizeof(event));
		if (status < 0 || event.type != ptev_ptwrite)
			continue;
		assert_true(count < ours->count);
		assert_int_equal(ours->items[count].value,
				 event.variant.ptwrite.payload);
		assert_int_equal(pt_qry_time(decoder, &tsc, NULL, NULL), 0);
		/* It rounds at every CYC, and so falls behind between anchors. */
		assert_in_range(ours->items[count].tsc, tsc - slack,
				tsc + slack);
		count++;
	}
	assert_true(count > 1000);
	assert_int_equal(count, ours->count);
	pt_qry_free_decoder(decoder);
}

static void times_are_the_same_for_whole_ratios(void **state __maybe_unused)
{
	const struct hwclock_selection ptwrites = {
		.sz = sizeof(ptwrites),
		.kinds = HWCLOCK_KIND_BIT(HWCLOCK_KIND_PTW),
	};

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct core_setup setup = {
			.seed = seed,
			.size = 40000,
			.start = 1ULL << 40,
			.n = 100 + 2 * seed,
			.d = 2,
			.nonturbo = 24,
			.mtc_period = seed % 3 * 3,
			.psb_period = 2048,
			.cyc = seed % 6 == 1,
			.no_branches = true,
		};
		struct hwclock_timeline_opts opts = core_opts(&setup);
		struct hwclock_recording *recording;
		struct core_trace trace;
		struct events ours;

		core_run(&setup, &trace);
		recording = open_bytes(&trace.bytes, &opts);
		ours = read_events(recording, &ptwrites);
		check_times(&setup, &trace, &ours);
		hwclock_recording_close(recording);
		core_trace_free(&trace);
		free(ours.items);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_opcode_has_the_same_size),
		cmocka_unit_test(streams_split_into_the_same_packets),
		cmocka_unit_test(times_are_the_same_for_whole_ratios),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
