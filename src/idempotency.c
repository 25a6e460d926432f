/*
 * idempotency.c
 *		Library start-up.  The library loads on first use; it needs no preloading.
 */
#include "postgres.h"

#include "fmgr.h"

#include "common/compat.h"
#include "common/settings.h"
#include "keys/durability.h"

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	settings_init();
	durability_init();
}
