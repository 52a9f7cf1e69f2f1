// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "../message.h"
#include "kcore.h"
#include "machine.h"
#include "run.h"
#include "session.h"
#include "base/sysfs.h"
#include "workload.h"

/* How often the clock is checked, and the most that "kill -9" can cost. */
#define PASS_MS 100
/* While a program makes marks, or a trigger is awaited. */
#define SHORT_PASS_MS 10

#define FIRST_COUNTER 2

struct run {
	struct session session;
	struct workload workload;
	struct ids threads;
	sigset_t old_mask;
	/* The signals, programs that offer marks, then the descriptors of the event that tracks tasks. */
	struct pollfd *polled;
	size_t nr_polled;
	int signals;
	uint64_t enable_at_ms; /* or 0 */
	bool started, done, interrupted, snapshot_wanted, has_enough;
};

/* A signal that ends the recording has been read. */
static bool told_to_stop;

static bool should_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	return told_to_stop || sigismember(&pending, SIGINT) ||
	       sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

static int catch_signals(struct run *run)
{
	struct sigaction hangup;
	sigset_t caught, blocked;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	sigaddset(&caught, SIGUSR2);
	/* Respect nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	/* Were it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	/* A closed pipe and a size limit become errors of write(). */
	blocked = caught;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &run->old_mask);
	run->signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	return run->signals < 0 ? hwclock_fail_errno("cannot catch signals") :
				  0;
}

/*
 * perf runs us as its child and passes on no signals. One that ends perf must
 * not leave us recording for ever.
 */
static void end_with_perf(void)
{
	char path[64], name[32];

	snprintf(path, sizeof(path), "/proc/%d/comm", getppid());
	hwclock_read_text(name, sizeof(name), path);
	if (!strcmp(name, "perf") || !strncmp(name, "perf_", strlen("perf_")))
		prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void release_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	/* Ignoring a signal drops any that came while we were finishing. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
}

static int open_clock(struct session *session)
{
	const struct record_options *options = session->options;
	struct events *events = &session->plan->events;
	struct hwclock_clock_opts opts = {
		.sz = sizeof(opts),
		.name = options->clock,
		.route = options->route,
		.warn = print_library_warning,
	};
	int err = hwclock_clock_open(&session->clock, &opts);

	if (err == HWCLOCK_EUNSUPPORTED && options->route)
		return hwclock_fail(err, "the %s route does not work: %s",
				    hwclock_route_name(options->route),
				    hwclock_error());
	if (err)
		return err;
	for (size_t i = 0; i < events->count; i++)
		hwclock_clock_apply(session->clock, &events->list[i].attr);
	if (kernel_distrusts_tsc())
		pr_warning(
			"the kernel has found the TSC unstable, so it may differ between CPUs or change rate; see 'perf hwclock check'");
	if (options->clockid == CLOCK_PERF_HW_CLOCK &&
	    session->clock->id != CLOCK_PERF_HW_CLOCK && !options->quiet)
		pr_info("on the %s route the file holds nanoseconds and their conversion; 'perf hwclock convert --to ticks' gives ticks",
			hwclock_route_name(session->clock->route));
	return 0;
}

static int prepare_tasks(struct run *run)
{
	const struct record_options *options = run->session.options;
	int err = find_threads(options, &run->threads);

	if (err || !options->command)
		return err;
	/* JIT agents then stamp with the TSC, which this file can convert. */
	if (options->clockid != CLOCK_MONOTONIC)
		setenv("JITDUMP_USE_ARCH_TIMESTAMP", "1", 0);
	err = workload_prepare(&run->workload, options->command, &run->old_mask,
			       sink_is_stdout(options->output));
	if (err || !options_launch(options))
		return err;
	return ids_add(&run->threads, run->workload.pid);
}

static int prepare_polling(struct run *run)
{
	const struct plan *plan = run->session.plan;
	const struct event *event = &plan->events.list[plan->tracking];

	run->nr_polled = FIRST_COUNTER + event->nr_counters;
	run->polled = calloc(run->nr_polled, sizeof(*run->polled));
	if (!run->polled)
		return hwclock_fail_errno("cannot wait for the events");
	run->polled[0] = (struct pollfd){ run->signals, POLLIN, 0 };
	run->polled[1] =
		(struct pollfd){ run->session.marks.listener, POLLIN, 0 };
	for (size_t i = 0; i < event->nr_counters; i++)
		run->polled[FIRST_COUNTER + i] =
			(struct pollfd){ event->counters[i].fd, POLLIN, 0 };
	return 0;
}

static int prepare_output(struct session *session)
{
	const struct record_options *options = session->options;
	int err = sink_open(&session->sink, options->output, options->kcore);

	session->build_ids.off = options->no_build_ids;
	session->build_ids.no_cache = options->no_cache;
	session->synth = (struct synth){
		.writer = session->sink.writer,
		.build_ids = &session->build_ids,
		.data_maps = session->plan->data_maps,
	};
	if (!err)
		hwclock_writer_set_patience(session->sink.writer, should_stop);
	return err;
}

static void enable_events(const struct events *events, bool sideband)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		if (event->sideband == sideband && !event->attr.enable_on_exec)
			counters_control(event, PERF_EVENT_IOC_ENABLE);
	}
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
	struct session *session = &run->session;
	struct perf_event_header ready = { PERFDATA_RECORD_FINISHED_INIT, 0,
					   sizeof(ready) };
	int err;

	end_with_perf();
	err = catch_signals(run);
	err = err || !session->options->kcore ? err : kcore_check();
	err = err ? err : prepare_tasks(run);
	err = err ? err : open_clock(session);
	err = err ? err :
		    counters_open(session->plan, session->options,
				  &run->threads, &session->rings);
	err = err   ?:
		      followed_start(&session->followed, session->options,
				     &run->threads);
	if (!err && session->plan->has_twins)
		err = twins_start(&session->twins, &session->plan->events,
				  session->rings.count);
	err = err ? err : prepare_output(session);
	mark_sources_open(&session->marks);
	err = err ? err : prepare_polling(run);
	err = err ? err : session_write_header(session);
	if (err)
		return err;

	/* Watch the tasks before listing them, so that no change is missed. */
	enable_events(&session->plan->events, true);
	mark_sources_search(&session->marks, session->options);
	synth_tasks(&session->synth, session->options,
		    session->plan->sees_all_tasks);
	hwclock_writer_write(session->sink.writer, &ready, sizeof(ready));
	err = hwclock_writer_flush(session->sink.writer);
	/* Likewise the kernel's code. */
	if (!err && session->options->kcore)
		err = kcore_copy(session->sink.name);
	if (err)
		return err;
	session->passes.first = session->passes.current = hwclock_read_ticks();
	if (!session->options->delay_ms)
		enable_events(&session->plan->events, false);
	/* A thread that is being born at that moment can inherit them still disabled. */
	if (session->options->delay_ms || options_attach(session->options))
		run->enable_at_ms = now_ms() + (session->options->delay_ms ?:
							SHORT_PASS_MS);
	announce(session->options);
	return run->workload.pid ? workload_start(&run->workload) : 0;
}

static void read_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signals, &info, sizeof(info)) == sizeof(info)) {
		run->interrupted |= info.ssi_signo == SIGINT;
		if (info.ssi_signo == SIGUSR2) {
			run->snapshot_wanted = run->session.options->snapshot;
			flight_trigger(&run->session, hwclock_read_ticks(),
				       "SIGUSR2");
		} else if (info.ssi_signo != SIGCHLD) {
			run->done = told_to_stop = true;
		} else if (workload_reap(&run->workload)) {
			run->done = true;
		}
	}
}

static int pass_ms(const struct run *run)
{
	const struct session *session = &run->session;
	uint64_t most = session->marks.memories.count ||
					options_in_flight(session->options) ?
				SHORT_PASS_MS :
				PASS_MS;

	return run->enable_at_ms ?
		       min_u64(most,
			       run->enable_at_ms -
				       min_u64(run->enable_at_ms, now_ms())) :
		       most;
}

static int wait_for_work(struct run *run)
{
	size_t alive = 0;

	if (poll(run->polled, run->nr_polled, pass_ms(run)) < 0 &&
	    errno != EINTR)
		return hwclock_fail_errno("cannot wait for the events");
	/* A descriptor hangs up when its task and all that it began are gone. */
	for (size_t i = FIRST_COUNTER; i < run->nr_polled; i++) {
		if (run->polled[i].revents & (POLLHUP | POLLERR))
			run->polled[i].fd = -1;
		alive += run->polled[i].fd >= 0;
	}
	if (!alive && options_attach(run->session.options))
		run->done = true;
	if (run->polled[0].revents)
		read_signals(run);
	if (run->enable_at_ms && now_ms() >= run->enable_at_ms) {
		enable_events(&run->session.plan->events, true);
		enable_events(&run->session.plan->events, false);
		run->enable_at_ms = 0;
	}
	return 0;
}

static void stop_events(struct session *session)
{
	const struct events *events = &session->plan->events;

	/* In order, so that the sideband outlasts what it explains. */
	for (size_t i = 0; i < events->count; i++)
		counters_control(&events->list[i], PERF_EVENT_IOC_DISABLE);
	session->stopped = true;
}

static int record(struct run *run)
{
	struct session *session = &run->session;
	int err = 0;

	while (!err && !run->done) {
		err = wait_for_work(run);
		if (err || run->done) {
			stop_events(session);
			run->snapshot_wanted |=
				session->options->snapshot_at_exit;
			if (session->options->overwrite)
				flight_trigger(session, 0, "the end");
		}
		if (!err && run->snapshot_wanted)
			err = session_snapshot(session);
		run->snapshot_wanted = false;
		err = err ? err : session_drain(session);
		run->has_enough = !run->done && session->options->has_trigger &&
				  session->flight.saves >=
					  session->options->max_triggers;
		run->done |= run->has_enough;
	}
	stop_events(session);
	if (!err && !options_in_flight(session->options))
		err = session_count_losses(session);
	return err ? err : session_write_footer(session);
}

/* Gives 0, or the exit status that goes with a failure. */
static int conclude(struct run *run, int err)
{
	struct session *session = &run->session;

	if (err && !run->started) {
		sink_discard(&session->sink);
		if (err == HWCLOCK_EARG)
			return usage_error("%s", hwclock_error());
		return library_failure();
	}
	if (err)
		pr_error("%s%s", hwclock_error(),
			 session->sink.pipe ?
				 "" :
				 "; 'perf hwclock' can read what was written");
	session_report_losses(session);
	if (!err && !session->options->quiet)
		session_summarise(session);
	return err ? EXIT_FAILURE : 0;
}

int record_run(struct plan *plan, const struct record_options *options)
{
	struct run run = {
		.session = { .options = options, .plan = plan },
		.signals = -1,
	};
	int err = start(&run), status;
	bool unneeded;

	run.started = !err;
	status = conclude(&run, err ? err : record(&run));
	if (sink_close(&run.session.sink) && !status)
		status = library_failure();
	/* The command may go on for long, and should not pay for them. */
	events_free(&plan->events);
	rings_free(&run.session.rings);
	flight_free(&run.session.flight);
	twins_free(&run.session.twins);
	mark_sources_close(&run.session.marks);
	followed_free(&run.session.followed);
	hwclock_clock_close(run.session.clock);
	build_ids_free(&run.session.build_ids);
	free(run.polled);
	free(run.threads.list);
	if (run.signals >= 0)
		close(run.signals);

	/* The file is safe, so a command that will not end cannot trap us. */
	release_signals();
	/* With -p the command only sets a time limit, which may not be reached. */
	unneeded = run.workload.pid && options_attach(options);
	if (run.has_enough && !unneeded)
		workload_wait(&run.workload);
	workload_stop(&run.workload, run.interrupted);
	return status || unneeded ? status : run.workload.status;
}
