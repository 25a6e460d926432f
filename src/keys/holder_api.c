/*
 * holder_api.c
 *		SQL functions that take a ticket.
 */
#include "postgres.h"

#include "common/args.h"
#include "common/result.h"
#include "keys/holder.h"

PG_FUNCTION_INFO_V1(idem_finish);
PG_FUNCTION_INFO_V1(idem_release);
PG_FUNCTION_INFO_V1(idem_extend);
PG_FUNCTION_INFO_V1(idem_checkpoint);
PG_FUNCTION_INFO_V1(idem_hold);

static Ticket
ticket_for(FunctionCallInfo fcinfo, const char *function)
{
	check_writable(function);
	return arg_ticket(fcinfo, 0);
}

Datum
idem_finish(PG_FUNCTION_ARGS)
{
	Ticket ticket = ticket_for(fcinfo, "idem_finish()");
	NullableDatum response = arg_payload(fcinfo, 1, "response");

	holder_finish(ticket, response, arg_payload(fcinfo, 2, "body"));
	return result_value(fcinfo, response);
}

Datum
idem_release(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(holder_release(ticket_for(fcinfo, "idem_release()")));
}

Datum
idem_extend(PG_FUNCTION_ARGS)
{
	Ticket ticket = ticket_for(fcinfo, "idem_extend()");

	PG_RETURN_TIMESTAMPTZ(holder_extend(ticket, arg_duration(fcinfo, 1, "lease")));
}

Datum
idem_checkpoint(PG_FUNCTION_ARGS)
{
	Ticket ticket = ticket_for(fcinfo, "idem_checkpoint()");
	Bytes step = arg_identifier(fcinfo, 1, "step", MAX_NAME_BYTES);

	return holder_checkpoint(ticket, step, arg_payload(fcinfo, 2, "data"));
}

Datum
idem_hold(PG_FUNCTION_ARGS)
{
	holder_hold(ticket_for(fcinfo, "idem_hold()"));
	PG_RETURN_BOOL(true);
}
