// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "base/side-job.h"

static void run(struct pool_job *work, unsigned int thread __maybe_unused)
{
	struct side_job *job = container_of(work, struct side_job, work);

	job->error = job->run(job);
	/* Each thread has its own message. */
	if (job->error)
		snprintf(job->message, sizeof(job->message), "%s",
			 hwclock_error());
}

int hwclock_side_job_start(struct side_job *job)
{
	if (!job->in_thread)
		return job->run(job);
	if (!job->pool && hwclock_pool_open(&job->pool, 2))
		return HWCLOCK_ESYS;
	job->work.run = run;
	job->is_started = true;
	hwclock_pool_submit(job->pool, &job->work);
	return 0;
}

int hwclock_side_job_wait(struct side_job *job)
{
	if (job->is_started && !hwclock_pool_claim(job->pool, &job->work))
		run(&job->work, 0);
	job->is_started = false;
	return job->error ? hwclock_fail(job->error, "%s", job->message) : 0;
}

void hwclock_side_job_close(struct side_job *job)
{
	hwclock_pool_close(job->pool);
	job->pool = NULL;
	job->is_started = false;
}
