/*
 * idempotency.c
 *		Library start-up.  The library loads on first use; it needs no preloading.
 */
#include "postgres.h"

#include "fmgr.h"

#include "common/compat.h"
#include "common/settings.h"
#include "keys/durability.h"
#include "store/record.h"
#include "upkeep/purge_schedule.h"

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	settings_init();
	durability_init();
	store_write_hook = purge_start_if_due;
}
