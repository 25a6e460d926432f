/*
 * clock.c
 *		Durations that are the same in every time zone: a day is 86,400 seconds
 *		and a month 30 days.
 */
#include "postgres.h"

#include "common/int.h"

#include "common/clock.h"

/* An interval too long to count, an infinite one included, is FOREVER or -FOREVER. */
Duration
duration_of_interval(const Interval *interval)
{
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;
	Duration total;

	if (pg_mul_s64_overflow(days, USECS_PER_DAY, &total) ||
		pg_add_s64_overflow(total, interval->time, &total))
		return days > 0 ? FOREVER : -FOREVER;
	return total;
}

/* Returns 'infinity' past the last timestamp. */
TimestampTz
time_after(TimestampTz start, Duration duration)
{
	TimestampTz end;

	if (pg_add_s64_overflow(start, duration, &end) || end >= END_TIMESTAMP)
		return DT_NOEND;
	return end;
}

/* Rounded up, and at least 1, as a Retry-After header wants it. */
int32
seconds_until(TimestampTz end, TimestampTz now)
{
	if (end <= now)
		return 1;
	return (int32) Min((end - now - 1) / USECS_PER_SEC + 1, PG_INT32_MAX);
}

int64
unix_microseconds(TimestampTz time)
{
	return time + (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY;
}
