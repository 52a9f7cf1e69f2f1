// SPDX-License-Identifier: GPL-2.0
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "../events/filter.h"
#include "../host/listeners.h"
#include "../host/name-list.h"
#include "../host/report.h"
#include "../host/tracefs.h"
#include "port-events.h"
#include "steps.h"

/* The kernel takes filters of up to a page. */
#define MAX_PORTS 64
#define FILTER_MAX 2048

/* Those that can read a socket have it as their first argument, but for io_uring. */
static const int socket_syscalls[] = {
	SYS_read,     SYS_readv,	  SYS_recvfrom, SYS_recvmsg,
	SYS_recvmmsg, SYS_io_uring_enter, SYS_write,	SYS_writev,
	SYS_sendto,   SYS_sendmsg,	  SYS_sendmmsg, SYS_sendfile,
	SYS_splice,
};

int syscall_write_argument(uint64_t number)
{
	switch (number) {
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
		return 0;
	case SYS_splice:
		return 2;
	default:
		return -1;
	}
}

/* Add "FIELD == VALUE" to the alternatives in @filter. */
static void add_alternative(char filter[FILTER_MAX], const char *field,
			    int value)
{
	size_t length = strlen(filter);

	snprintf(filter + length, FILTER_MAX - length, "%s%s == %d",
		 length ? " || " : "", field, value);
}

struct port_planner {
	struct events *events;
	const struct span_option *first;
	char ports[FILTER_MAX]; /* a filter for all of them */
};

/* @filter may be NULL. */
static int add(const struct port_planner *planner, const char *tracepoint,
	       enum port_event role, const char *filter)
{
	struct event *event;
	int err = events_parse(planner->events, tracepoint);

	if (err == HWCLOCK_EARG)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"--span port: needs the tracepoint %s, and so a kernel with CONFIG_INET and CONFIG_EVENT_TRACING",
			tracepoint);
	if (err)
		return hwclock_fail(err, "--span port: %s", hwclock_error());
	event = &planner->events->list[planner->events->count - 1];
	event->span = planner->first;
	event->port_role = role;
	event->starts_span = role == PORT_ARRIVAL;
	event->attr.sample_period = 1;
	event->attr.sample_type = PERF_SAMPLE_RAW;
	event->every_cpu = true;
	/* The others are filtered, and so are cheap to watch everywhere. */
	event->every_task = role != PORT_SEND && role != PORT_SYSCALL;
	if (event->every_task && role != PORT_DUPLICATE)
		err = event_add_filter(event, planner->ports);
	if (!err && filter)
		err = event_add_filter(event, filter);
	return err;
}

static int add_answers(const struct port_planner *planner)
{
	char filter[FILTER_MAX] = "";
	uint64_t id;

	if (!tracefs_id("sock/sock_send_length", &id)) {
		snprintf(filter, sizeof(filter), "ret > 0 && protocol == %d",
			 IPPROTO_TCP);
		return add(planner, "sock:sock_send_length", PORT_SEND, filter);
	}
	for (size_t i = 0; i < ARRAY_SIZE(socket_syscalls); i++)
		add_alternative(filter, "id", socket_syscalls[i]);
	return add(planner, "raw_syscalls:sys_enter", PORT_SYSCALL, filter);
}

static int add_duplicates(const struct port_planner *planner)
{
	/* Each kernel has some of these, under numbers of its own. */
	static const char *const reasons[] = { "TCP_OLD_DATA",
					       "TCP_OLD_SEQUENCE",
					       "TCP_INVALID_SEQUENCE" };
	char filter[FILTER_MAX] = "";

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		int reason = tracefs_symbol("skb/kfree_skb", reasons[i]);

		if (reason >= 0)
			add_alternative(filter, "reason", reason);
	}
	return *filter ? add(planner, "skb:kfree_skb", PORT_DUPLICATE, filter) :
			 0;
}

static int add_events(const struct port_planner *planner)
{
	char states[FILTER_MAX] = "";
	int err;

	add_alternative(states, "newstate", TCP_ESTABLISHED);
	add_alternative(states, "newstate", TCP_FIN_WAIT1);
	add_alternative(states, "newstate", TCP_LAST_ACK);

	err = add(planner, "tcp:tcp_probe", PORT_ARRIVAL, "data_len > 0");
	if (err)
		return err;
	err = add_duplicates(planner);
	if (err)
		return err;
	err = add(planner, "tcp:tcp_rcv_space_adjust", PORT_READ, NULL);
	if (err)
		return err;
	err = add(planner, "sock:inet_sock_set_state", PORT_STATE, states);
	if (err)
		return err;
	err = add(planner, "tcp:tcp_destroy_sock", PORT_DESTROY, NULL);
	if (err)
		return err;
	return add_answers(planner);
}

/* It is no error, since a server may listen later, or be handed its connections. */
static void warn_of_other_ports(const struct ids *pids, int port)
{
	struct name_list names = { 0 };
	struct ids ports = { 0 };

	for (size_t i = 0; i < pids->count; i++)
		find_listening_ports(pids->list[i], &ports);
	for (size_t i = 0; i < ports.count; i++)
		name_list_add(&names, "port:%d", ports.list[i]);
	if (ports.count && !ids_has(&ports, port))
		report_warning(
			"the processes of -p do not listen on port %d, but on %s",
			port, name_list_text(&names));
	free(ports.list);
}

int plan_port_events(struct plan *plan, const struct record_options *options)
{
	struct port_planner planner = { .events = &plan->events };
	size_t nr_ports = 0;

	for (size_t i = 0; i < options->spans.count; i++) {
		const struct span_option *span = &options->spans.list[i];

		if (span->source != SPAN_PORT)
			continue;
		if (++nr_ports > MAX_PORTS)
			return hwclock_fail(HWCLOCK_EARG,
					    "--span takes up to %d ports",
					    MAX_PORTS);
		if (!planner.first)
			planner.first = span;
		add_alternative(planner.ports, "sport", span->port);
		warn_of_other_ports(&options->pids, span->port);
	}
	return nr_ports ? add_events(&planner) : 0;
}
