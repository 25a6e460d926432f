/*
 * run_api.c
 *		idem_run: claim, call a handler and finish, in one statement.
 */
#include "postgres.h"

#include "common/result.h"
#include "common/settings.h"
#include "keys/claim.h"
#include "keys/handler.h"
#include "keys/holder.h"

/* Room for a qualified signature with the greatest number of arguments. */
#define MAX_HANDLER_BYTES (2 * (FUNC_MAX_ARGS + 1) * (NAMEDATALEN + 4))

PG_FUNCTION_INFO_V1(idem_run);

/* Both are read twice, for the fingerprint and for the handler, so detoast them once. */
static NullableDatum
arg_jsonb(FunctionCallInfo fcinfo, int n, const char *name)
{
	NullableDatum value = arg_payload(fcinfo, n, name);

	return value.isnull ? value : not_null(JsonbPGetDatum(DatumGetJsonbP(value.value)));
}

Datum
idem_run(PG_FUNCTION_ARGS)
{
	Claim claim = {.id = arg_key_id(fcinfo, 0, 1, 6)};
	Bytes name = arg_identifier(fcinfo, 2, "handler", MAX_HANDLER_BYTES);
	NullableDatum request = arg_jsonb(fcinfo, 3, "request");
	NullableDatum args = arg_jsonb(fcinfo, 4, "args");
	WaitBudget budget = arg_wait(fcinfo, 7);
	NullableDatum columns[2];
	ClaimResult result;
	Oid handler;

	check_writable("idem_run()");
	claim.ttl = arg_duration_or(fcinfo, 5, "ttl", setting_ttl());
	handler = handler_find(pnstrdup(name.data, name.len));
	claim.fingerprint = fingerprint_request(request, SQL_NULL, args);
	claim_acquire(&claim, &budget, &result);

	if (claim_acquired(&result))
	{
		columns[0] = handler_call(handler_bind(handler, request, args));
		holder_finish(ticket_of(&result.record), columns[0], SQL_NULL);
	}
	else
		columns[0] = result.record.response;
	columns[1] = not_null(BoolGetDatum(!claim_acquired(&result)));
	return result_row(fcinfo, columns, lengthof(columns));
}
