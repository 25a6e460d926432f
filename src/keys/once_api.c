/*
 * once_api.c
 *		SQL functions that tell the first delivery of a message from the rest.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "common/elements.h"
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

/* Checks every key before any is claimed. */
static Bytes *
checked_keys(Elements elements)
{
	Bytes *keys = palloc(elements.count * sizeof(Bytes));
	int ordinal = 0;
	ErrorContextCallback context = {error_context_stack, name_batch_element, &ordinal};

	error_context_stack = &context;
	for (int i = 0; i < elements.count; i++)
	{
		ordinal = i + 1;
		keys[i] = bytes_of_datum(elements.values[i]);
		check_identifier(keys[i], "key", MAX_KEY_BYTES);
	}
	error_context_stack = context.previous;
	return keys;
}

Datum
idem_once_many(PG_FUNCTION_ARGS)
{
	Claim claim = {.id.kind = KIND_KEY, .finish_at_once = true};
	WaitBudget budget = arg_wait(fcinfo, 4);
	Elements keys;
	bool *is_new;

	check_writable("idem_once_many()");
	claim.id.scope = arg_identifier(fcinfo, 0, "scope", MAX_NAME_BYTES);
	claim.ttl = arg_duration_or(fcinfo, 2, "ttl", setting_ttl());
	claim.id.tenant = arg_tenant(fcinfo, 3);
	keys = arg_elements(fcinfo, 1, "keys", MAX_BATCH_KEYS);

	result_set_begin(fcinfo);
	is_new = batch_claim(claim, checked_keys(keys), keys.count, &budget);
	for (int i = 0; i < keys.count; i++)
	{
		NullableDatum columns[] = {not_null(Int32GetDatum(i + 1)),
								   not_null(keys.values[i]),
								   not_null(BoolGetDatum(is_new[i]))};

		CHECK_FOR_INTERRUPTS();
		result_set_add(fcinfo, columns, lengthof(columns));
	}
	return (Datum) 0;
}
