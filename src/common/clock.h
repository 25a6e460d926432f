/*
 * clock.h
 *		Durations in microseconds, and arithmetic that saturates at "forever".
 */
#ifndef IDEM_CLOCK_H
#define IDEM_CLOCK_H

#include "utils/timestamp.h"

typedef int64 Duration;

#define FOREVER PG_INT64_MAX
#define NO_TIME DT_NOBEGIN
#define USECS_PER_MSEC INT64CONST(1000)

extern Duration duration_of_interval(const Interval *interval);
extern TimestampTz time_after(TimestampTz start, Duration duration);
extern int32 seconds_until(TimestampTz end, TimestampTz now);
extern int64 unix_microseconds(TimestampTz time);

#endif
