/*
 * grants.c
 *		Letting a role use the extension.
 *
 * Both functions are SECURITY DEFINER with a fixed search path, so that every grant
 * has the extension's owner as its grantor and a revoke finds them all.  The list of
 * functions comes from the view idem.functions, which the install script uses too.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "common/args.h"

PG_FUNCTION_INFO_V1(idem_grant);
PG_FUNCTION_INFO_V1(idem_revoke);

static void
change_grants(FunctionCallInfo fcinfo, const char *verb, const char *preposition)
{
	Oid role = DatumGetObjectId(arg_required(fcinfo, 0, "role"));
	const char *role_name = quote_identifier(GetUserNameFromId(role, false));
	const char *functions;

	if (SPI_connect() != SPI_OK_CONNECT ||
		SPI_execute("SELECT string_agg(signature::text, ', ') FROM idem.functions"
					" WHERE audience = 'granted'",
					true, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not list the extension's functions");
	functions = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);

	if (SPI_execute(psprintf("%s EXECUTE ON FUNCTION %s %s %s", verb, functions,
							 preposition, role_name),
					false, 0) != SPI_OK_UTILITY)
		elog(ERROR, "could not change the privileges of role %s", role_name);
	SPI_finish();
}

Datum
idem_grant(PG_FUNCTION_ARGS)
{
	check_writable("idem_grant()");
	change_grants(fcinfo, "GRANT", "TO");
	PG_RETURN_BOOL(true);
}

Datum
idem_revoke(PG_FUNCTION_ARGS)
{
	check_writable("idem_revoke()");
	change_grants(fcinfo, "REVOKE", "FROM");
	PG_RETURN_BOOL(true);
}
