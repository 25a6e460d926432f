/*
 * settings.c
 *		The idempotency.* parameters.
 */
#include "postgres.h"

#include <limits.h>

#include "common/compat.h"
#include "common/settings.h"

static int ttl_seconds;
static int wait_ms;
static int purge_interval_ms;

void
settings_init(void)
{
	DefineCustomIntVariable("idempotency.ttl",
							"Sets how long a key is remembered when a call gives no ttl.",
							NULL, &ttl_seconds, 7 * SECS_PER_DAY, 1, INT_MAX, PGC_USERSET,
							GUC_UNIT_S, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"idempotency.wait",
		"Sets how long a call waits for a key or row that someone else holds.",
		"Zero raises the error at once.", &wait_ms, 3000, 0, INT_MAX, PGC_USERSET,
		GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"idempotency.purge_interval",
		"Sets how often a background purge of expired records is considered.",
		"Zero turns the background purge off.", &purge_interval_ms, 60000, 0, INT_MAX,
		PGC_SUSET, GUC_UNIT_MS, NULL, NULL, NULL);
	MarkGUCPrefixReserved("idempotency");
}

Duration
setting_ttl(void)
{
	return ttl_seconds * USECS_PER_SEC;
}

Duration
setting_wait(void)
{
	return wait_ms * USECS_PER_MSEC;
}

Duration
setting_purge_interval(void)
{
	return purge_interval_ms * USECS_PER_MSEC;
}
