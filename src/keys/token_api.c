/*
 * token_api.c
 *		SQL functions that issue and spend submit tokens.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/args.h"
#include "common/errors.h"
#include "keys/token.h"

PG_FUNCTION_INFO_V1(idem_issue_token);
PG_FUNCTION_INFO_V1(idem_consume_token);
PG_FUNCTION_INFO_V1(idem_try_consume_token);

Datum
idem_issue_token(PG_FUNCTION_ARGS)
{
	Bytes scope = arg_identifier(fcinfo, 0, "scope", MAX_NAME_BYTES);
	Duration ttl = arg_duration(fcinfo, 1, "ttl");

	PG_RETURN_TEXT_P(token_issue(scope, arg_tenant(fcinfo, 2), ttl));
}

/* (scope, token, tenant) */
static TokenOutcome
consume_from_args(FunctionCallInfo fcinfo, WaitBudget *budget)
{
	Bytes scope = arg_identifier(fcinfo, 0, "scope", MAX_NAME_BYTES);
	Bytes tenant = arg_tenant(fcinfo, 2);
	Bytes token;

	if (!arg_untrusted_text(fcinfo, 1, TOKEN_CHARS, &token))
		return TOKEN_INVALID;
	return token_consume(scope, tenant, token, budget);
}

Datum
idem_consume_token(PG_FUNCTION_ARGS)
{
	WaitBudget budget = arg_wait(fcinfo, 3);
	TokenOutcome outcome;

	check_writable("idem_consume_token()");
	outcome = consume_from_args(fcinfo, &budget);
	if (outcome == TOKEN_USED)
		ereport(ERROR, errcode(ERRCODE_IDEM_TOKEN_USED),
				errmsg("token has already been used"),
				errhint("The form was submitted before. Do not submit it again."));
	if (outcome == TOKEN_EXPIRED)
		ereport(ERROR, errcode(ERRCODE_IDEM_TOKEN_EXPIRED), errmsg("token has expired"),
				errhint("Show the form again, with a new token."));
	if (outcome != TOKEN_CONSUMED)
		ereport(
			ERROR, errcode(ERRCODE_IDEM_TOKEN_INVALID), errmsg("token is not valid"),
			errdetail("It is missing or damaged, or for another scope or tenant."),
			errhint("Pass the token exactly as issued, with the same scope and tenant."));
	PG_RETURN_BOOL(true);
}

Datum
idem_try_consume_token(PG_FUNCTION_ARGS)
{
	static const char *const names[] = {[TOKEN_CONSUMED] = "consumed",
										[TOKEN_USED] = "used",
										[TOKEN_EXPIRED] = "expired",
										[TOKEN_INVALID] = "invalid",
										[TOKEN_IN_PROGRESS] = "in_progress"};

	check_writable("idem_try_consume_token()");
	PG_RETURN_TEXT_P(cstring_to_text(names[consume_from_args(fcinfo, NULL)]));
}
