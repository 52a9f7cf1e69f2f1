// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Joins a guest's recording with its host's, or says why they do not fit. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/host.h"
#include "timeline/sched-events.h"

/* Of the shorter recording, at least one part in so many must lie in the other. */
#define LEAST_OVERLAP 10
/* A warning comes if more than one part in so many of the guest's is not covered. */
#define MOST_UNCOVERED 50

#define BOTH_AT_ONCE "start 'record --kvm' on the host first, and stop it last"

static double seconds(const struct hwclock_recording *recording, uint64_t ticks)
{
	return ticks / (recording->info.tsc_khz * 1000.0);
}

static bool has_kvm_events(const struct hwclock_recording *recording)
{
	return hwclock_has_tracepoint(recording->file, "kvm_entry") &&
	       hwclock_has_tracepoint(recording->file, "kvm_exit") &&
	       hwclock_has_tracepoint(recording->file, "kvm_cpuid");
}

static int check_kinds(const struct hwclock_recording *guest,
		       const struct hwclock_recording *host,
		       const struct guest_identity *identity)
{
	const struct hwclock_recording *const both[] = { guest, host };

	if (!has_kvm_events(host) && has_kvm_events(guest))
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s is the host's recording and %s is not; swap the two",
			guest->info.name, host->info.name);
	if (!has_kvm_events(host))
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s has no events of KVM; make it on the host with 'perf hwclock record --kvm'",
			host->info.name);
	if (!identity->id)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s made no handshake with a host; it was not recorded in a guest, or it was by perf or an earlier release",
			guest->info.name);
	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		if (!both[i]->info.has_tsc || !both[i]->info.tsc_khz)
			return hwclock_fail(HWCLOCK_EDATA,
					    "%s has no conversion to the TSC",
					    both[i]->info.name);
	}
	return 0;
}

/* Seconds from the end of @first to the start of @second, by their wall clocks. */
static double wall_gap(const struct hwclock_timeline_info *first,
		       const struct hwclock_timeline_info *second)
{
	uint64_t end = first->wall_ns + first->last_ns - first->wall_time;
	uint64_t start = second->wall_ns + second->first_ns - second->wall_time;

	if (!first->wall_ns || !second->wall_ns)
		return 0;
	return (int64_t)(start - end) / (double)NSEC_PER_SEC;
}

static int explain_no_handshake(const struct hwclock_recording *guest,
				const struct hwclock_recording *host,
				const struct handshakes *found)
{
	const struct hwclock_timeline_info *first = &guest->info,
					   *second = &host->info;

	if (wall_gap(first, second) <= 0) {
		first = &host->info;
		second = &guest->info;
	}
	if (wall_gap(first, second) > 0)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"the recordings do not overlap: by the two wall clocks, %s ended %.3f s before %s began; " BOTH_AT_ONCE,
			first->name, wall_gap(first, second), second->name);
	if (!found->threads.count)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"no guest ran in %s; it is of another host, or -p named no monitor",
			host->info.name);
	if (host->losses.by_cpu.count)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s has no handshake of %s; it is of another guest, or the time is in a part that the host lost or did not save",
			host->info.name, guest->info.name);
	return hwclock_fail(
		HWCLOCK_EDATA,
		"%s has no handshake of %s%s; that guest ran on another host, or -p left it out, or the two overlap by less than 0.1 s",
		host->info.name, guest->info.name,
		found->nr_foreign ? ", but only those of other recordings" :
				    "");
}

static int32_t cpu_of_apic_id(const struct guest_identity *identity,
			      uint32_t id)
{
	for (size_t i = 0; i < identity->nr_cpus; i++) {
		if (identity->apic_ids[i] == id)
			return i;
	}
	return -1;
}

static bool is_ours(const struct handshakes *found,
		    const struct vcpu_thread *vcpu)
{
	return vcpu->has_id && vcpu->thread->pid == found->pid;
}

/*
 * KVM's numbers for the vCPUs tell the guest's CPUs, unless a handshake contradicts
 * that, or two threads have one number because the process has two guests.
 */
static bool apic_ids_hold(const struct handshakes *found,
			  const struct guest_identity *identity)
{
	bool taken[HANDSHAKE_CPUS] = {};
	const struct vcpu_thread *vcpu;

	map_for_each(&found->threads, vcpu) {
		int32_t cpu = cpu_of_apic_id(identity, vcpu->id);

		if (!is_ours(found, vcpu))
			continue;
		if (vcpu->cpu >= 0 && vcpu->cpu != cpu)
			return false;
		if (cpu < 0)
			continue;
		if (taken[cpu])
			return false;
		taken[cpu] = true;
	}
	return true;
}

static int by_cpu(const void *a, const void *b)
{
	const struct hwclock_vcpu *x = a, *y = b;

	if (x->cpu != y->cpu)
		return x->cpu - y->cpu;
	return x->thread->index < y->thread->index ? -1 : 1;
}

static int list_vcpus(struct hwclock_host *host, const struct handshakes *found,
		      const struct guest_identity *identity)
{
	bool by_apic_id = apic_ids_hold(found, identity);
	struct hwclock_host_info *info = &host->info;
	const struct vcpu_thread *vcpu;
	size_t unknown = 0;

	if (hwclock_calloc(&host->vcpus, found->threads.count,
			   sizeof(*host->vcpus)) ||
	    hwclock_calloc(&info->vcpus, found->threads.count, sizeof(void *)))
		return HWCLOCK_ESYS;
	map_for_each(&found->threads, vcpu) {
		int32_t cpu = vcpu->cpu;

		if (!is_ours(found, vcpu))
			continue;
		if (by_apic_id)
			cpu = cpu_of_apic_id(identity, vcpu->id);
		if (cpu >= 0)
			host->vcpus[info->nr_vcpus++] =
				(struct hwclock_vcpu){ .cpu = cpu,
						       .id = vcpu->id,
						       .thread = vcpu->thread };
		else
			unknown++;
	}
	qsort(host->vcpus, info->nr_vcpus, sizeof(*host->vcpus), by_cpu);
	for (size_t i = 0; i < info->nr_vcpus; i++) {
		host->vcpus[i].index = i;
		info->vcpus[i] = &host->vcpus[i];
	}
	if (unknown)
		recording_warn(
			host->guest, OTHER,
			"%zu vCPU threads of process %d cannot be tied to a CPU of %s, and are left out",
			unknown, found->pid, host->guest->info.name);
	return 0;
}

static void find_coverage(struct hwclock_host *host)
{
	const struct hwclock_timeline_info *guest = &host->guest->info;
	const struct guest_clock *clock = &host->clock;
	struct hwclock_host_info *info = &host->info;

	for (size_t i = 0; i < clock->nr_pieces; i++) {
		const struct clock_piece *piece = &clock->pieces[i];
		uint64_t start = hwclock_guest_tsc(clock, piece, piece->start);
		uint64_t end = hwclock_guest_tsc(clock, piece, piece->end);

		start = max_u64(start,
				max_u64(guest->first_tsc, info->last_tsc));
		end = min_u64(end, guest->last_tsc);
		if (start >= end)
			continue;
		if (!info->covered)
			info->first_tsc = start;
		info->last_tsc = end;
		info->covered += end - start;
	}
}

/* The guest's ticks during which both recorders ran, whatever they saved. */
static uint64_t common_ticks(const struct hwclock_host *host)
{
	const struct hwclock_timeline_info *guest = &host->guest->info;
	const struct hwclock_timeline_info *own = &host->info.recording->info;
	const struct guest_clock *clock = &host->clock;
	const struct clock_piece *last = &clock->pieces[clock->nr_pieces - 1];
	uint64_t before =
		(clock->pieces->start - own->first_tsc) * clock->ratio;
	uint64_t after = (own->last_tsc - last->end) * clock->ratio;

	return host->info.last_tsc - host->info.first_tsc +
	       min_u64(before, host->info.first_tsc - guest->first_tsc) +
	       min_u64(after, guest->last_tsc - host->info.last_tsc);
}

static int check_coverage(const struct hwclock_host *host)
{
	const struct hwclock_recording *guest = host->guest;
	const struct hwclock_host_info *info = &host->info;
	const struct hwclock_timeline_info *own = &info->recording->info;
	uint64_t length = guest->info.last_tsc - guest->info.first_tsc;
	uint64_t own_length = (own->last_tsc - own->first_tsc) * info->ratio;
	char range[HWCLOCK_RANGE_MAX];

	if (!info->covered)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"the %" PRIu64
			" handshakes in %s do not give the TSC of %s; they are too few, or the guest's CPUs disagree on the time",
			info->nr_handshakes, own->name, guest->info.name);
	if (common_ticks(host) < min_u64(length, own_length) / LEAST_OVERLAP)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"the recordings barely overlap: %s has only %.3f s of the %.3f s of %s; " BOTH_AT_ONCE,
			own->name, seconds(guest, common_ticks(host)),
			seconds(guest, length), guest->info.name);
	if (length - info->covered > length / MOST_UNCOVERED)
		recording_warn(
			guest, OTHER,
			"%s covers only %.3f s of the %.3f s of %s, within --time %s; nothing is known of the host in the rest",
			own->name, seconds(guest, info->covered),
			seconds(guest, length), guest->info.name,
			hwclock_recording_range(guest, info->first_tsc,
						info->last_tsc, range));
	return 0;
}

static int by_transition(const void *a, const void *b)
{
	const struct handshake_reading *x = a, *y = b;

	return (x->transition > y->transition) -
	       (x->transition < y->transition);
}

/* Between two steps of a handshake, a guest runs only a few instructions. */
static uint64_t median_transition(struct handshakes *found)
{
	uint64_t median;

	qsort(found->readings, found->nr_readings, sizeof(*found->readings),
	      by_transition);
	median = found->readings[(found->nr_readings - 1) / 2].transition;
	qsort(found->readings, found->nr_readings, sizeof(*found->readings),
	      compare_leading_u64);
	return median;
}

static int join(struct hwclock_host *host, struct handshakes *found,
		struct guest_identity *identity)
{
	const struct hwclock_recording *guest = host->guest;
	struct hwclock_host_info *info = &host->info;
	int err = hwclock_guest_identity_read(identity, guest->file);

	if (!err)
		err = check_kinds(guest, info->recording, identity);
	if (!err)
		err = hwclock_find_handshakes(found, info->recording, identity);
	if (err)
		return err;
	if (!found->nr_readings)
		return explain_no_handshake(guest, info->recording, found);
	if (found->second_pid)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"the guest of %s ran in two processes, %d and %d, as after a clone or a migration; record only one of them with -p",
			guest->info.name, found->pid, found->second_pid);
	info->transition = median_transition(found);
	err = hwclock_guest_clock_fit(&host->clock, found, guest,
				      info->recording);
	if (err)
		return err;
	info->pid = found->pid;
	info->nr_handshakes = found->nr_readings;
	info->nr_offset_changes = host->clock.nr_steps;
	info->exact = host->clock.exact;
	info->ratio = host->clock.ratio;
	info->error = host->clock.error;
	info->transition *= info->ratio;
	find_coverage(host);
	err = check_coverage(host);
	if (err)
		return err;
	return list_vcpus(host, found, identity);
}

int hwclock_host_join(struct hwclock_host **joined,
		      const struct hwclock_recording *guest,
		      const struct hwclock_recording *recording,
		      struct hwclock_symbols *symbols)
{
	struct hwclock_host *host = calloc(1, sizeof(*host));
	struct guest_identity identity = { 0 };
	struct handshakes found = { 0 };
	int err;

	*joined = NULL;
	if (!host)
		return hwclock_fail_errno("cannot allocate a join");
	host->guest = guest;
	host->info.recording = recording;
	host->info.symbols = symbols;
	err = join(host, &found, &identity);
	hwclock_handshakes_free(&found);
	free(identity.apic_ids);
	if (err)
		hwclock_host_close(host);
	else
		*joined = host;
	return err;
}

void hwclock_host_close(struct hwclock_host *host)
{
	if (!host)
		return;
	hwclock_guest_clock_free(&host->clock);
	free(host->info.vcpus);
	free(host->vcpus);
	free(host);
}

const struct hwclock_host_info *
hwclock_host_info(const struct hwclock_host *host)
{
	return &host->info;
}

bool hwclock_host_to_guest(const struct hwclock_host *host, uint64_t tsc,
			   uint64_t *guest_tsc)
{
	const struct clock_piece *piece =
		hwclock_clock_piece(&host->clock, tsc);

	if (!piece || tsc < piece->start)
		return false;
	*guest_tsc = hwclock_guest_tsc(&host->clock, piece, tsc);
	return true;
}
