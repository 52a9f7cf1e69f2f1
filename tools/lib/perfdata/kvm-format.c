// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A guest's identity is stored as the capabilities of a PMU that does not exist,
 * since perf shows and copies those without looking at them.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "perfdata/kvm-format.h"
#include "perfdata/private.h"

#define PMU_NAME "hwclock-guest"
#define ID_KEY "handshake"
#define APIC_IDS_KEY "apic_ids"

void hwclock_guest_identity_write(const struct guest_identity *identity,
				  struct hwclock_bytes *feature)
{
	struct hwclock_bytes list = { 0 };
	char text[32];

	for (size_t i = 0; i < identity->nr_cpus; i++) {
		int size = snprintf(text, sizeof(text), "%s%" PRId64,
				    i ? "," : "", identity->apic_ids[i]);

		hwclock_bytes_add(&list, text, size);
	}
	hwclock_bytes_add(&list, NULL, 1);
	snprintf(text, sizeof(text), "%#" PRIx64, identity->id);

	hwclock_bytes_u32(feature, 1); /* PMUs */
	hwclock_bytes_u32(feature, 2); /* capabilities */
	hwclock_bytes_string(feature, ID_KEY);
	hwclock_bytes_string(feature, text);
	hwclock_bytes_string(feature, APIC_IDS_KEY);
	hwclock_bytes_string(feature, list.failed ? "" : list.data);
	hwclock_bytes_string(feature, PMU_NAME);
	free(list.data);
}

static int parse_apic_ids(struct guest_identity *identity, const char *list)
{
	size_t capacity = 0;

	while (identity->nr_cpus < HANDSHAKE_CPUS) {
		char *end;
		int64_t apic_id = strtoll(list, &end, 10);
		int err;

		if (end == list)
			break;
		err = hwclock_grow(&identity->apic_ids, &capacity,
				   identity->nr_cpus + 1, sizeof(apic_id));
		if (err)
			return err;
		identity->apic_ids[identity->nr_cpus++] = apic_id;
		list = end + (*end == ',');
	}
	return 0;
}

static int parse_pmus(struct guest_identity *identity,
		      struct perfdata_bytes *bytes)
{
	for (uint32_t pmus = bytes_u32(bytes); pmus && !bytes->overrun;
	     pmus--) {
		const char *id = "", *apic_ids = "";

		for (uint32_t caps = bytes_u32(bytes); caps && !bytes->overrun;
		     caps--) {
			const char *key = bytes_text(bytes);
			const char *value = bytes_text(bytes);

			if (!strcmp(key, ID_KEY))
				id = value;
			else if (!strcmp(key, APIC_IDS_KEY))
				apic_ids = value;
		}
		if (!strcmp(bytes_text(bytes), PMU_NAME) &&
		    hwclock_parse_u64(id, &identity->id))
			return parse_apic_ids(identity, apic_ids);
	}
	return 0;
}

int hwclock_guest_identity_read(struct guest_identity *identity,
				const struct hwclock_perfdata *file)
{
	struct perfdata_bytes bytes = { 0 };
	void *data;
	int err;

	err = hwclock_perfdata_feature(file, PERFDATA_FEAT_PMU_CAPS, &data,
				       &bytes.left);
	if (err || !data)
		return err;
	bytes.at = data;
	err = parse_pmus(identity, &bytes);
	free(data);
	return err;
}
