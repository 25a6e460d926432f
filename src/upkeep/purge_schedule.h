/*
 * purge_schedule.h
 *		Deciding when a database is due a background purge, and starting it.
 */
#ifndef IDEM_PURGE_SCHEDULE_H
#define IDEM_PURGE_SCHEDULE_H

#include "common/clock.h"

/* For backends. */
extern void purge_start_if_due(void);

/* For the worker.  The first needs a transaction. */
extern void purge_schedule_take_over(void);
extern void purge_schedule_set_rest(Duration rest);

#endif
