/*
 * once_api.c
 *		SQL functions that tell the first delivery of a message from the rest.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "common/result.h"
#include "common/settings.h"
#include "keys/batch.h"

PG_FUNCTION_INFO_V1(idem_once);
PG_FUNCTION_INFO_V1(idem_once_many);

Datum
idem_once(PG_FUNCTION_ARGS)
{
	Claim claim = {.id = arg_key_id(fcinfo, 0, 1, 3), .finish_at_once = true};
	WaitBudget budget = arg_wait(fcinfo, 4);
	ClaimResult result;

	check_writable("idem_once()");
	claim.ttl = arg_duration_or(fcinfo, 2, "ttl", setting_ttl());
	claim_acquire(&claim, &budget, &result);
	PG_RETURN_BOOL(claim_acquired(&result));
}

static void
name_batch_element(void *ordinal)
{
	errcontext("element %d of keys", *(int *) ordinal);
}

/* Checks every key before any is claimed.  Returns them as datums and as bytes. */
static int
arg_keys(FunctionCallInfo fcinfo, int n, Datum **datums, Bytes **keys)
{
	ArrayType *array = DatumGetArrayTypeP(arg_required(fcinfo, n, "keys"));
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	int ordinal = 0;
	ErrorContextCallback context = {error_context_stack, name_batch_element, &ordinal};
	bool *nulls;

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("keys must be a one-dimensional array"),
				errhint("Flatten it with ARRAY(SELECT unnest(...))."));
	if (count > MAX_BATCH_KEYS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("batch has too many keys"),
				errdetail("It has %d, and the limit is %d.", count, MAX_BATCH_KEYS),
				errhint("Split it, and commit after each part."));

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, datums, &nulls, &count);
	*keys = palloc(count * sizeof(Bytes));
	error_context_stack = &context;
	for (int i = 0; i < count; i++)
	{
		ordinal = i + 1;
		if (nulls[i])
			raise_null_argument("key");
		(*keys)[i] = bytes_of_datum((*datums)[i]);
		check_identifier((*keys)[i], "key", MAX_KEY_BYTES);
	}
	error_context_stack = context.previous;
	return count;
}

Datum
idem_once_many(PG_FUNCTION_ARGS)
{
	Claim claim = {.id.kind = KIND_KEY, .finish_at_once = true};
	WaitBudget budget = arg_wait(fcinfo, 4);
	Datum *datums;
	Bytes *keys;
	bool *is_new;
	int count;

	check_writable("idem_once_many()");
	claim.id.scope = arg_identifier(fcinfo, 0, "scope", MAX_NAME_BYTES);
	claim.ttl = arg_duration_or(fcinfo, 2, "ttl", setting_ttl());
	claim.id.tenant = arg_tenant(fcinfo, 3);
	count = arg_keys(fcinfo, 1, &datums, &keys);

	result_set_begin(fcinfo);
	is_new = batch_claim(claim, keys, count, &budget);
	for (int i = 0; i < count; i++)
	{
		NullableDatum columns[] = {not_null(Int32GetDatum(i + 1)), not_null(datums[i]),
								   not_null(BoolGetDatum(is_new[i]))};

		CHECK_FOR_INTERRUPTS();
		result_set_add(fcinfo, columns, lengthof(columns));
	}
	return (Datum) 0;
}
