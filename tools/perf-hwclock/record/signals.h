/* SPDX-License-Identifier: GPL-2.0 */
/* The signals that stop or steer a recording. */
#ifndef HWCLOCK_RECORD_SIGNALS_H
#define HWCLOCK_RECORD_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

struct signals {
	int fd; /* readable when one has come */
	sigset_t old_mask;
	bool interrupted; /* by Ctrl-C */
};

enum signal_meaning {
	SIGNAL_NONE,
	SIGNAL_STOP,
	SIGNAL_SAVE, /* a snapshot, or the backlog */
	SIGNAL_CHILD,
};

int signals_catch(struct signals *signals);
enum signal_meaning signals_next(struct signals *signals);
/* Whether a signal that ends the recording has come, read or not. */
bool signals_say_stop(void);
/* From now on Ctrl-C and SIGTERM end this process. */
void signals_release(struct signals *signals);

#endif /* HWCLOCK_RECORD_SIGNALS_H */
