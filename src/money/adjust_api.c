/*
 * adjust_api.c
 *		SQL functions that change balances or stock.
 *
 * All three begin with (scope, key, tbl, col) and end with (minimum, ttl, tenant,
 * id_column, wait).  What lies between becomes the lines of an adjustment.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "common/elements.h"
#include "common/result.h"
#include "money/adjust.h"
#include "money/amount.h"

#define MAX_ADJUST_LINES 100000

PG_FUNCTION_INFO_V1(idem_adjust);
PG_FUNCTION_INFO_V1(idem_adjust_many);
PG_FUNCTION_INFO_V1(idem_transfer);

static Numeric
arg_minimum(FunctionCallInfo fcinfo, int n)
{
	Numeric minimum = PG_ARGISNULL(n) ? int64_to_numeric(0) : PG_GETARG_NUMERIC(n);

	if (numeric_is_nan(minimum) || (numeric_is_inf(minimum) && sign_of(minimum) > 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("minimum must not be %s", numeric_normalize(minimum)),
				errhint("Give a number, or '-Infinity' for no minimum."));
	return minimum;
}

static Numeric
checked_delta(Datum value, const char *name)
{
	Numeric delta = DatumGetNumeric(value);

	if (numeric_is_nan(delta) || numeric_is_inf(delta) || sign_of(delta) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be %s", name, numeric_normalize(delta)),
				errhint("Give a finite number other than zero."));
	return delta;
}

/* "options" is the position of minimum. */
static Adjustment
adjustment_from_args(FunctionCallInfo fcinfo, int options)
{
	Adjustment adjustment = {.claim.id = arg_key_id(fcinfo, 0, 1, options + 2)};

	adjustment.minimum = arg_minimum(fcinfo, options);
	adjustment.claim.ttl = arg_duration_or(fcinfo, options + 1, "ttl", FOREVER);
	adjustment.budget = arg_wait(fcinfo, options + 4);
	adjustment.table = table_resolve(DatumGetObjectId(arg_required(fcinfo, 2, "tbl")),
									 RowExclusiveLock, &adjustment.budget);
	adjustment.key = table_key(adjustment.table, arg_name_or(fcinfo, options + 3, NULL));
	adjustment.column = table_amount_column(adjustment.table, arg_name(fcinfo, 3, "col"));

	/* A row whose id changed could take the place of another line's. */
	for (int i = 0; i < adjustment.key->count; i++)
		if (adjustment.key->columns[i] == adjustment.column)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" is part of the row's id", adjustment.column->name),
				errhint("Name the column that holds the balance in col."));
	return adjustment;
}

static Datum
balances_row(FunctionCallInfo fcinfo, bool applied, const AdjustLine *lines, int count)
{
	NullableDatum columns[3] = {not_null(BoolGetDatum(applied))};

	for (int i = 0; i < count; i++)
		columns[i + 1] = not_null(NumericGetDatum(lines[i].balance));
	return result_row(fcinfo, columns, count + 1);
}

/* (..., id, delta, ...) */
Datum
idem_adjust(PG_FUNCTION_ARGS)
{
	Adjustment adjustment;
	AdjustLine line;

	check_writable("idem_adjust()");
	adjustment = adjustment_from_args(fcinfo, 6);
	line.id = arg_row_id(fcinfo, 4, "id", adjustment.table, adjustment.key);
	line.delta = checked_delta(arg_required(fcinfo, 5, "delta"), "delta");
	return balances_row(fcinfo, adjustment_apply(&adjustment, &line, 1), &line, 1);
}

static AdjustLine *
lines_from_arrays(const Adjustment *adjustment, Elements ids, Elements deltas)
{
	AdjustLine *lines = palloc(ids.count * sizeof(AdjustLine));

	if (ids.count != deltas.count || ids.count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("ids and deltas must have the same length, and not be empty"),
				errdetail("Their lengths are %d and %d.", ids.count, deltas.count),
				errhint("Give one delta for each id."));
	for (int i = 0; i < ids.count; i++)
	{
		lines[i].id = row_id(adjustment->table, adjustment->key, ids.values[i], ids.type);
		lines[i].delta = checked_delta(deltas.values[i], "delta");
	}
	return lines;
}

static Datum
balance_array_row(FunctionCallInfo fcinfo, bool applied, const AdjustLine *lines,
				  int count)
{
	Datum *balances = palloc(count * sizeof(Datum));
	NullableDatum columns[2] = {not_null(BoolGetDatum(applied))};

	for (int i = 0; i < count; i++)
		balances[i] = NumericGetDatum(lines[i].balance);
	columns[1] = not_null(PointerGetDatum(
		construct_array(balances, count, NUMERICOID, -1, false, TYPALIGN_INT)));
	return result_row(fcinfo, columns, lengthof(columns));
}

/* (..., ids, deltas, ...) */
Datum
idem_adjust_many(PG_FUNCTION_ARGS)
{
	Adjustment adjustment;
	AdjustLine *lines;
	Elements ids;

	check_writable("idem_adjust_many()");
	adjustment = adjustment_from_args(fcinfo, 6);
	ids = arg_elements(fcinfo, 4, "ids", MAX_ADJUST_LINES);
	lines = lines_from_arrays(&adjustment, ids,
							  arg_elements(fcinfo, 5, "deltas", MAX_ADJUST_LINES));
	return balance_array_row(fcinfo, adjustment_apply(&adjustment, lines, ids.count),
							 lines, ids.count);
}

static void
check_transfer(const AdjustLine *from, const AdjustLine *to)
{
	if (sign_of(to->delta) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("amount must not be negative"),
				errhint("Swap from_id and to_id to move it the other way."));
	if (row_id_compare(&from->id, &to->id) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot transfer from row %s to itself", row_id_text(&from->id)),
				errhint("Check from_id and to_id."));
}

/* (..., from_id, to_id, amount, ...) */
Datum
idem_transfer(PG_FUNCTION_ARGS)
{
	Adjustment adjustment;
	AdjustLine lines[2];

	check_writable("idem_transfer()");
	adjustment = adjustment_from_args(fcinfo, 7);
	lines[0].id = arg_row_id(fcinfo, 4, "from_id", adjustment.table, adjustment.key);
	lines[1].id = arg_row_id(fcinfo, 5, "to_id", adjustment.table, adjustment.key);
	lines[1].delta = checked_delta(arg_required(fcinfo, 6, "amount"), "amount");
	lines[0].delta = DatumGetNumeric(
		DirectFunctionCall1(numeric_uminus, NumericGetDatum(lines[1].delta)));
	check_transfer(&lines[0], &lines[1]);
	return balances_row(fcinfo, adjustment_apply(&adjustment, lines, 2), lines, 2);
}
