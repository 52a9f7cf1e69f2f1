// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mark-offers.h"

/* So many addresses does a program try. */
#define RECORDERS 16

void mark_offers_open(struct mark_offers *offers)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC,
			0);

	*offers = (struct mark_offers){ .listener = fd };
	for (int i = 0; fd >= 0 && i < RECORDERS; i++) {
		int size = sprintf(address.sun_path + 1,
				   "perf-hwclock-marks-%c", 'a' + i);

		if (!bind(fd, (void *)&address,
			  offsetof(struct sockaddr_un, sun_path) + 1 + size) &&
		    !listen(fd, SOMAXCONN))
			return;
	}
	close(fd);
	offers->listener = -1;
}

void mark_offers_close(struct mark_offers *offers)
{
	for (size_t i = 0; i < offers->nr_callers; i++)
		close(offers->callers[i]);
	if (offers->listener > 0)
		close(offers->listener);
}

/* False if the caller has sent nothing yet. Otherwise @channel is closed. */
static bool receive(int channel, mark_memory_fn *take, void *context)
{
	char control[CMSG_LEN(sizeof(int))] __attribute__((aligned(8))) = {};
	char byte;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, 1 },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	const struct cmsghdr *header = (void *)control;
	struct ucred peer = {};
	socklen_t size = sizeof(peer);
	int fd;

	if (recvmsg(channel, &message, MSG_CMSG_CLOEXEC) < 0 && errno == EAGAIN)
		return false;
	getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(channel);
	if (header->cmsg_type == SCM_RIGHTS &&
	    header->cmsg_len == sizeof(control)) {
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
		take(context, fd, peer.pid);
		close(fd);
	}
	return true;
}

static void keep_waiting(struct mark_offers *offers, int channel)
{
	if (offers->nr_callers == MAX_CALLERS) {
		close(offers->callers[0]);
		memmove(offers->callers, offers->callers + 1,
			--offers->nr_callers * sizeof(channel));
	}
	offers->callers[offers->nr_callers++] = channel;
}

void mark_offers_take(struct mark_offers *offers, mark_memory_fn *take,
		      void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < offers->nr_callers; i++) {
		if (!receive(offers->callers[i], take, context))
			offers->callers[kept++] = offers->callers[i];
	}
	offers->nr_callers = kept;

	for (int i = 0; i < SOMAXCONN; i++) {
		int channel = accept4(offers->listener, NULL, NULL,
				      SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (channel < 0)
			return;
		if (!receive(channel, take, context))
			keep_waiting(offers, channel);
	}
}
