// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "perfdata/kvm-format.h"
#include "perfdata/tracepoint.h"
#include "timeline/kvm-events.h"

struct kvm_format {
	enum kvm_event event;
	size_t nr_fields;
	const void *fields[KVM_MAX_FIELDS];
};

/* The fields' places differ between kernels. Their order here is that of the header. */
static const struct {
	const char *name;
	enum kvm_event event;
	const char *fields[KVM_MAX_FIELDS];
} tracepoints[] = {
	{ "kvm_entry", KVM_ENTRY, { "vcpu_id" } },
	{ "kvm_exit", KVM_EXIT, { "exit_reason", "isa", "guest_rip", "info1" } },
	{ "kvm_vcpu_wakeup", KVM_HALT_END, { NULL } },
	{ "kvm_userspace_exit", KVM_USERSPACE_EXIT, { "reason", "errno" } },
	{ "kvm_cpuid", KVM_CPUID, { "function", "index" } },
	{ "kvm_write_tsc_offset",
	  KVM_NEW_OFFSET,
	  { "vcpu_id", "previous_tsc_offset", "next_tsc_offset" } },
};

static void find_format(const struct hwclock_evsel *evsel,
			struct kvm_format *format)
{
	if (!strcmp(evsel->name, VCPU_TSC_EVENT_NAME))
		format->event = KVM_VCPU_TSC;
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		const char *const *names = tracepoints[i].fields;

		if (strcmp(hwclock_tracepoint_name(evsel),
			   tracepoints[i].name) != 0)
			continue;
		format->event = tracepoints[i].event;
		for (size_t j = 0; j < KVM_MAX_FIELDS && names[j]; j++)
			format->fields[format->nr_fields++] =
				hwclock_tracepoint_format(evsel, names[j]);
	}
}

int hwclock_kvm_reader_open(struct kvm_reader *reader,
			    const struct hwclock_recording *recording)
{
	const struct hwclock_perfdata *file = recording->file;
	int err;

	*reader = (struct kvm_reader){ .recording = recording };
	err = hwclock_calloc(&reader->formats, file->nr_evsels,
			     sizeof(*reader->formats));
	if (err)
		return err;
	for (size_t i = 0; i < file->nr_evsels; i++)
		find_format(file->evsels[i], &reader->formats[i]);
	return 0;
}

void hwclock_kvm_reader_close(struct kvm_reader *reader)
{
	hwclock_sample_reader_free(&reader->samples);
	free(reader->formats);
}

enum kvm_event hwclock_kvm_event(const struct kvm_reader *reader,
				 const struct entry *entry)
{
	if (entry->type != ENTRY_SAMPLE)
		return KVM_NO_EVENT;
	return reader->formats[entry->evsel].event;
}

bool hwclock_kvm_sample_fields(const struct kvm_reader *reader,
			       const struct hwclock_sample *sample,
			       uint64_t values[KVM_MAX_FIELDS])
{
	const struct kvm_format *format =
		&reader->formats[sample->evsel->index];

	for (size_t i = 0; i < format->nr_fields; i++) {
		if (!hwclock_tracepoint_unsigned(sample, format->fields[i],
						 &values[i]))
			return false;
	}
	return true;
}

bool hwclock_kvm_fields(struct kvm_reader *reader, const struct entry *entry,
			uint64_t values[KVM_MAX_FIELDS])
{
	const struct hwclock_sample *sample =
		hwclock_sample_read(&reader->samples, reader->recording->file,
				    record_at(entry->pos));

	return sample && hwclock_kvm_sample_fields(reader, sample, values);
}
