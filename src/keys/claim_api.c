/*
 * claim_api.c
 *		SQL functions that claim a key, look at it, or forget it.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/result.h"
#include "common/settings.h"
#include "keys/claim.h"
#include "keys/holder.h"

PG_FUNCTION_INFO_V1(idem_claim);
PG_FUNCTION_INFO_V1(idem_try_claim);
PG_FUNCTION_INFO_V1(idem_get);
PG_FUNCTION_INFO_V1(idem_forget);

static const char *
outcome_of(const ClaimResult *result)
{
	if (claim_acquired(result))
		return result->record.attempt == 1 ? "new" : "recovered";
	if (result->verdict == VERDICT_REPLAY)
		return "replayed";
	return result->verdict == VERDICT_MISMATCH ? "mismatch" : "in_progress";
}

static Datum
claim_row(FunctionCallInfo fcinfo, const ClaimResult *result)
{
	const Record *record = &result->record;
	bool acquired = claim_acquired(result);
	bool disclosed = acquired || result->verdict == VERDICT_REPLAY;
	NullableDatum columns[] = {
		not_null(BoolGetDatum(acquired)),
		not_null(CStringGetTextDatum(outcome_of(result))),
		acquired ? not_null(PointerGetDatum(ticket_to_text(ticket_of(record))))
				 : SQL_NULL,
		disclosed ? record->response : SQL_NULL,
		disclosed ? record->body : SQL_NULL,
		disclosed ? not_null(Int32GetDatum(record->attempt)) : SQL_NULL,
		disclosed ? not_null(record_progress(record)) : SQL_NULL,
		result->verdict == VERDICT_IN_PROGRESS
			? not_null(Int32GetDatum(result->retry_after))
			: SQL_NULL};

	return result_row(fcinfo, columns, lengthof(columns));
}

/* (scope, key, request, ttl, lease, tenant, request_body, nonce) */
static Datum
claim_from_args(FunctionCallInfo fcinfo, WaitBudget *budget)
{
	Claim claim = {.id = arg_key_id(fcinfo, 0, 1, 5)};
	NullableDatum request = arg_payload(fcinfo, 2, "request");
	NullableDatum body = arg_payload(fcinfo, 6, "request_body");
	ClaimResult result;

	claim.ttl = arg_duration_or(fcinfo, 3, "ttl", setting_ttl());
	claim.lease = arg_duration_or(fcinfo, 4, "lease", 0);
	claim.nonce = PG_ARGISNULL(7) ? NULL : PG_GETARG_UUID_P(7);
	claim.fingerprint = fingerprint_request(request, body, SQL_NULL);
	claim_acquire(&claim, budget, &result);
	return claim_row(fcinfo, &result);
}

Datum
idem_claim(PG_FUNCTION_ARGS)
{
	WaitBudget budget = arg_wait(fcinfo, 8);

	check_writable("idem_claim()");
	return claim_from_args(fcinfo, &budget);
}

Datum
idem_try_claim(PG_FUNCTION_ARGS)
{
	check_writable("idem_try_claim()");
	return claim_from_args(fcinfo, NULL);
}

Datum
idem_get(PG_FUNCTION_ARGS)
{
	RecordId id = arg_key_id(fcinfo, 0, 1, 2);
	Store store;
	Record record;

	result_set_begin(fcinfo);
	store_open(&store, false);
	if (store_find_to_read(&store, &id, &record) &&
		!record_has_expired(&record, GetCurrentTimestamp()))
	{
		NullableDatum columns[] = {
			not_null(CStringGetTextDatum(record.finished ? "finished" : "open")),
			record.response,
			record.body,
			not_null(Int32GetDatum(record.attempt)),
			not_null(record_progress(&record)),
			not_null(TimestampTzGetDatum(record.created_at)),
			null_unless(record.lease_until != NO_LEASE,
						TimestampTzGetDatum(record.lease_until)),
			not_null(TimestampTzGetDatum(record.expires_at))};

		result_set_add(fcinfo, columns, lengthof(columns));
	}
	store_close(&store);
	return (Datum) 0;
}

Datum
idem_forget(PG_FUNCTION_ARGS)
{
	RecordId id = arg_key_id(fcinfo, 0, 1, 2);

	check_writable("idem_forget()");
	PG_RETURN_BOOL(record_forget(&id));
}
