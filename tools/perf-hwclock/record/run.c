// SPDX-License-Identifier: GPL-2.0
/* Runs a recorder and its command, from the start to the exit status. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "../message.h"
#include "output/kcore.h"
#include "recorder.h"
#include "run.h"
#include "signals.h"
#include "workload.h"

/* How often the clock is checked, and the most that "kill -9" can cost. */
#define PASS_MS 100
/* While a program makes marks, or a trigger is awaited. */
#define SHORT_PASS_MS 10

/* What is polled. The counters are those of the event that tracks tasks. */
enum {
	POLL_SIGNALS,
	POLL_MARKS,
	POLL_COUNTERS
};

struct run {
	struct recorder recorder;
	struct workload workload;
	struct signals signals;
	struct pollfd *polled;
	uint64_t enable_at_ms; /* or 0 */
	bool started, done;
};

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

static struct event *tracking_event(const struct run *run)
{
	const struct plan *plan = run->recorder.plan;

	return &plan->events.list[plan->tracking];
}

static int prepare_tasks(struct run *run, struct ids *threads)
{
	const struct record_options *options = run->recorder.options;
	int err = find_threads(&options->pids, &options->tids, threads);

	if (err || !options->command)
		return err;
	/* JIT agents then stamp with the TSC, which this file can convert. */
	if (options->clockid != CLOCK_MONOTONIC)
		setenv("JITDUMP_USE_ARCH_TIMESTAMP", "1", 0);
	err = workload_prepare(&run->workload, options->command,
			       &run->signals.old_mask,
			       options_to_stdout(options));
	if (err || !options_launch(options))
		return err;
	return ids_add(threads, run->workload.pid);
}

static int open_recorder(struct run *run)
{
	struct ids threads = { 0 };
	int err = prepare_tasks(run, &threads);

	if (!err)
		err = recorder_open(&run->recorder, &threads, signals_say_stop);
	free(threads.list);
	return err;
}

static void announce(const struct record_options *options)
{
	if (options->quiet)
		return;
	if (!options->command)
		pr_info("recording%s until Ctrl-C",
			options->system_wide ? " every task" : "");
	if (options_in_flight(options))
		pr_info("keeping data in memory; 'kill -USR2 %d' saves it",
			getpid());
	if (options->snapshot)
		pr_info("'kill -USR2 %d' takes a snapshot", getpid());
}

static int start(struct run *run)
{
	const struct record_options *options = run->recorder.options;
	int err = signals_catch(&run->signals);

	if (!err && options->kcore)
		err = kcore_check();
	if (err)
		return err;
	err = open_recorder(run);
	if (err)
		return err;
	err = hwclock_calloc(&run->polled,
			     POLL_COUNTERS + tracking_event(run)->nr_counters,
			     sizeof(*run->polled));
	if (err)
		return err;
	/* A thread that is born while we attach can inherit them still disabled. */
	if (options->delay_ms)
		run->enable_at_ms = now_ms() + options->delay_ms;
	else if (options_attach(options))
		run->enable_at_ms = now_ms() + SHORT_PASS_MS;
	announce(options);
	return run->workload.pid ? workload_start(&run->workload) : 0;
}

static void obey_signals(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	enum signal_meaning meaning;

	while ((meaning = signals_next(&run->signals))) {
		if (meaning == SIGNAL_SAVE) {
			recorder->wants_snapshot = recorder->options->snapshot;
			flight_trigger(&recorder->flight, hwclock_read_ticks(),
				       "SIGUSR2");
		} else if (meaning == SIGNAL_STOP ||
			   workload_reap(&run->workload)) {
			run->done = true;
		}
	}
}

static int pass_ms(const struct run *run)
{
	const struct recorder *recorder = &run->recorder;
	uint64_t ms = PASS_MS, now;

	if (recorder->marks.sources.memories.count ||
	    options_in_flight(recorder->options))
		ms = SHORT_PASS_MS;
	ms = min_u64(ms, scheduler_pass_ms(&recorder->scheduler));
	if (!run->enable_at_ms)
		return ms;
	now = now_ms();
	return min_u64(ms, max_u64(run->enable_at_ms, now) - now);
}

static int wait_for_work(struct run *run)
{
	struct event *event = tracking_event(run);
	struct pollfd *polled = run->polled;
	size_t alive = 0;

	polled[POLL_SIGNALS] = (struct pollfd){ run->signals.fd, POLLIN, 0 };
	polled[POLL_MARKS] =
		(struct pollfd){ run->recorder.marks.sources.offers.listener,
				 POLLIN, 0 };
	for (size_t i = 0; i < event->nr_counters; i++) {
		const struct counter *counter = &event->counters[i];

		polled[POLL_COUNTERS + i] =
			(struct pollfd){ counter->hung_up ? -1 : counter->fd,
					 POLLIN, 0 };
	}
	if (poll(polled, POLL_COUNTERS + event->nr_counters, pass_ms(run)) <
		    0 &&
	    errno != EINTR)
		return hwclock_fail_errno("cannot wait for the events");
	for (size_t i = 0; i < event->nr_counters; i++) {
		if (polled[POLL_COUNTERS + i].revents & (POLLHUP | POLLERR))
			event->counters[i].hung_up = true;
		alive += !event->counters[i].hung_up;
	}
	if (!alive && options_attach(run->recorder.options))
		run->done = true;
	if (polled[POLL_SIGNALS].revents)
		obey_signals(run);
	if (run->enable_at_ms && now_ms() >= run->enable_at_ms) {
		recorder_enable(&run->recorder);
		run->enable_at_ms = 0;
	}
	return 0;
}

static int record(struct run *run)
{
	while (!recorder_has_enough(&run->recorder)) {
		int err = wait_for_work(run);

		if (err)
			return err;
		if (run->done &&
		    !scheduler_is_starting(&run->recorder.scheduler))
			break;
		err = recorder_pass(&run->recorder);
		if (err)
			return err;
	}
	return recorder_finish(&run->recorder);
}

/* Gives 0, or the exit status that goes with a failure. */
static int conclude(struct run *run, int err)
{
	struct recorder *recorder = &run->recorder;

	if (err && !run->started) {
		sink_discard(&recorder->output.sink);
		if (err == HWCLOCK_EARG)
			return usage_error("%s", hwclock_error());
		return library_failure();
	}
	if (err)
		pr_error("%s%s", hwclock_error(),
			 recorder->output.sink.pipe ?
				 "" :
				 "; 'perf hwclock' can read what was written");
	recorder_report_losses(recorder);
	if (!err && !recorder->options->quiet)
		recorder_summarise(recorder);
	return err ? EXIT_FAILURE : 0;
}

int record_run(struct plan *plan, const struct record_options *options)
{
	struct run run = {
		.recorder = { .options = options, .plan = plan },
		.signals.fd = -1,
	};
	int err = start(&run), status;
	bool is_timer, runs_on;

	run.started = !err;
	if (run.started)
		err = record(&run);
	status = conclude(&run, err);
	/* The command may go on for long, and should not pay for the events. */
	events_free(&plan->events);
	if (recorder_close(&run.recorder) && !status)
		status = library_failure();
	free(run.polled);

	/* With -p the command only sets a time limit, which may not be reached. */
	is_timer = run.workload.pid && options_attach(options);
	/* Only the user ends the command, whatever has ended the recording. */
	runs_on = run.started && !is_timer && !signals_say_stop();
	/* The file is safe, so a command that will not end cannot trap us. */
	signals_release(&run.signals);
	if (runs_on && err && run.workload.pid)
		pr_info("the recording has ended; '%s' runs on",
			options->command[0]);
	if (runs_on)
		workload_wait(&run.workload);
	workload_stop(&run.workload, run.signals.interrupted);
	return status || is_timer ? status : run.workload.status;
}
