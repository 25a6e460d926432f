/*
 * lock_api.c
 *		SQL functions that take a lock: a claim with a lease, which never finishes.
 */
#include "postgres.h"

#include "common/result.h"
#include "common/settings.h"
#include "keys/claim.h"
#include "keys/ticket.h"

PG_FUNCTION_INFO_V1(idem_lock);
PG_FUNCTION_INFO_V1(idem_try_lock);

static Datum
lock_row(FunctionCallInfo fcinfo, const ClaimResult *result)
{
	NullableDatum columns[] = {not_null(BoolGetDatum(claim_acquired(result))), SQL_NULL,
							   SQL_NULL, SQL_NULL};

	if (claim_acquired(result))
	{
		columns[1] =
			not_null(PointerGetDatum(ticket_to_text(ticket_of(&result->record))));
		columns[2] = not_null(Int64GetDatum(result->record.fence));
	}
	else
		columns[3] = not_null(Int32GetDatum(result->retry_after));
	return result_row(fcinfo, columns, lengthof(columns));
}

/* (name, lease, nonce) */
static Datum
lock_from_args(FunctionCallInfo fcinfo, WaitBudget *budget)
{
	Claim claim = {.id = {KIND_LOCK, {"", 0}, {"", 0}}, .ttl = setting_ttl()};
	ClaimResult result = {0};

	claim.id.key = arg_identifier(fcinfo, 0, "name", MAX_KEY_BYTES);
	claim.lease = arg_duration(fcinfo, 1, "lease");
	claim.nonce = PG_ARGISNULL(2) ? NULL : PG_GETARG_UUID_P(2);
	claim_acquire(&claim, budget, &result);
	return lock_row(fcinfo, &result);
}

Datum
idem_lock(PG_FUNCTION_ARGS)
{
	WaitBudget budget = arg_wait(fcinfo, 3);

	check_writable("idem_lock()");
	return lock_from_args(fcinfo, &budget);
}

Datum
idem_try_lock(PG_FUNCTION_ARGS)
{
	check_writable("idem_try_lock()");
	return lock_from_args(fcinfo, NULL);
}
