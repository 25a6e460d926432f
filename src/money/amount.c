/*
 * amount.c
 *		Reading, comparing and checking amounts, for balances and payments alike.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "money/amount.h"

const Column *
table_amount_column(const Table *table, const char *name)
{
	const Column *column = table_column(table, name);

	if (column->type != NUMERICOID && !type_is_integer(column->type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of table \"%s\" cannot hold exact amounts",
					   column->name, table->name),
				errdetail("Its type is %s.", format_type_be(column->declared_type)),
				errhint("Use a numeric or integer column."));
	return column;
}

Numeric
amount_value(const Column *column, Datum value)
{
	if (column->type == NUMERICOID)
		return DatumGetNumeric(value);
	return int64_to_numeric(integer_value(column->type, value));
}

int
compare_amounts(Numeric a, Numeric b)
{
	return DatumGetInt32(
		DirectFunctionCall2(numeric_cmp, NumericGetDatum(a), NumericGetDatum(b)));
}

int
sign_of(Numeric amount)
{
	return compare_amounts(amount, int64_to_numeric(0));
}

void
check_positive_amount(Numeric amount, const char *name)
{
	if (numeric_is_nan(amount) || numeric_is_inf(amount) || sign_of(amount) <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be a finite number above zero", name),
				errhint("Check where the amount comes from."));
}

void
refuse_rounding(const Column *column, Numeric amount)
{
	Datum stored = DirectFunctionCall2(
		column->type == NUMERICOID ? numeric : numeric_trunc, NumericGetDatum(amount),
		Int32GetDatum(column->type == NUMERICOID ? column->typmod : 0));

	if (compare_amounts(DatumGetNumeric(stored), amount) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" would round the amount %s", column->name,
					   numeric_normalize(DatumGetNumeric(
						   DirectFunctionCall1(numeric_abs, NumericGetDatum(amount))))),
				errdetail("Its type is %s.",
						  format_type_with_typemod(column->type, column->typmod)),
				errhint("Give amounts in the column's unit, and round them yourself."));
}
