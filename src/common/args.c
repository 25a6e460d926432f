/*
 * args.c
 *		Reading and checking the arguments of SQL functions.
 *
 * Sizes are checked before a value is detoasted, so an enormous one costs nothing.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"

#include "common/args.h"

static Size
raw_size(Datum value)
{
	return toast_raw_datum_size(value) - VARHDRSZ;
}

void
raise_null_argument(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("%s must not be null", name),
			errhint("Check where the value for \"%s\" comes from.", name));
}

static void
check_length(Size len, const char *name, int max_bytes)
{
	if (len > (Size) max_bytes)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s is too long", name),
				errdetail("It has %zu bytes, and the limit is %d.", len, max_bytes),
				errhint("Use idem_key() to make a short value out of a long one."));
}

void
check_identifier(Bytes value, const char *name, int max_bytes)
{
	if (value.len == 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must not be empty", name),
			errhint("Every caller that sent an empty %s would share one record.", name));
	check_length(value.len, name, max_bytes);
}

void
check_payload_bytes(Size size, const char *name)
{
	if (size > (Size) MAX_PAYLOAD_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s is too large", name),
			errdetail("It has %zu bytes, and the limit is %d.", size, MAX_PAYLOAD_BYTES),
			errhint("Keep large content elsewhere, and pass a reference to it."));
}

void
check_payload_size(Datum value, const char *name)
{
	check_payload_bytes(raw_size(value), name);
}

/*
 * Called first by every function that may write, so that the error does not
 * depend on whether this call happens to.
 */
void
check_writable(const char *function)
{
	PreventCommandIfReadOnly(function);
	PreventCommandDuringRecovery(function);
	PreventCommandIfParallelMode(function);
}

Datum
arg_required(FunctionCallInfo fcinfo, int n, const char *name)
{
	if (PG_ARGISNULL(n))
		raise_null_argument(name);
	return PG_GETARG_DATUM(n);
}

static Bytes
arg_limited_text(FunctionCallInfo fcinfo, int n, const char *name, int max_bytes)
{
	Datum value = arg_required(fcinfo, n, name);

	check_length(raw_size(value), name, max_bytes);
	return bytes_of_datum(value);
}

/* Text that names something: not null, not empty, not too long. */
Bytes
arg_identifier(FunctionCallInfo fcinfo, int n, const char *name, int max_bytes)
{
	Bytes value = arg_limited_text(fcinfo, n, name, max_bytes);

	check_identifier(value, name, max_bytes);
	return value;
}

Bytes
arg_tenant(FunctionCallInfo fcinfo, int n)
{
	return arg_limited_text(fcinfo, n, "tenant", MAX_NAME_BYTES);
}

/* An argument of type name. */
const char *
arg_name_or(FunctionCallInfo fcinfo, int n, const char *fallback)
{
	return PG_ARGISNULL(n) ? fallback : NameStr(*PG_GETARG_NAME(n));
}

const char *
arg_name(FunctionCallInfo fcinfo, int n, const char *name)
{
	return NameStr(*DatumGetName(arg_required(fcinfo, n, name)));
}

/* Returns false for null or overlong text, which the caller reports in its own way. */
bool
arg_untrusted_text(FunctionCallInfo fcinfo, int n, int max_bytes, Bytes *out)
{
	if (PG_ARGISNULL(n) || raw_size(PG_GETARG_DATUM(n)) > (Size) max_bytes)
		return false;
	*out = bytes_of_datum(PG_GETARG_DATUM(n));
	return true;
}

/* An optional jsonb or bytea.  It may still be toasted. */
NullableDatum
arg_payload(FunctionCallInfo fcinfo, int n, const char *name)
{
	if (!PG_ARGISNULL(n))
		check_payload_size(PG_GETARG_DATUM(n), name);
	return fcinfo->args[n];
}

Duration
arg_duration(FunctionCallInfo fcinfo, int n, const char *name)
{
	Duration duration =
		duration_of_interval(DatumGetIntervalP(arg_required(fcinfo, n, name)));

	if (duration <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be positive", name),
				errhint("Give an interval such as '30 seconds'."));
	return duration;
}

Duration
arg_duration_or(FunctionCallInfo fcinfo, int n, const char *name, Duration fallback)
{
	return PG_ARGISNULL(n) ? fallback : arg_duration(fcinfo, n, name);
}

WaitBudget
arg_wait(FunctionCallInfo fcinfo, int n)
{
	Duration wait;

	if (PG_ARGISNULL(n))
		return default_wait();
	wait = duration_of_interval(PG_GETARG_INTERVAL_P(n));
	if (wait < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("wait must not be negative"),
				errhint("Give '0' to raise an error instead of waiting."));
	return (WaitBudget){.left = wait};
}
