/*
 * purge.c
 *		Removing expired records on demand, in the caller's transaction.
 */
#include "postgres.h"

#include "common/args.h"
#include "store/record.h"

PG_FUNCTION_INFO_V1(idem_purge);

Datum
idem_purge(PG_FUNCTION_ARGS)
{
	int64 max_rows = PG_ARGISNULL(0) ? PG_INT64_MAX : PG_GETARG_INT64(0);
	Sweep sweep;

	check_writable("idem_purge()");
	if (max_rows < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("max_rows must not be negative"),
				errhint("Leave it out to remove every expired record."));

	sweep_begin(&sweep, max_rows);
	store_sweep(&sweep, GetCurrentTimestamp(), DT_NOEND);
	PG_RETURN_INT64(sweep.deleted);
}
