/*
 * fields.c
 *		A row taken apart, for flows, payments and refunds.
 *
 * Reading detoasts, so it is never done on another transaction's uncommitted row.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "common/result.h"
#include "store/direct_scan.h"
#include "store/fields.h"

NullableDatum
nullable_text(Bytes value)
{
	if (value.data == NULL)
		return SQL_NULL;
	return not_null(PointerGetDatum(cstring_to_text_with_len(value.data, value.len)));
}

NullableDatum
nullable_numeric(Numeric value)
{
	return null_unless(value != NULL, NumericGetDatum(value));
}

void
fields_of_row(const DirectTable *table, const DirectRow *row, Fields *fields)
{
	Assert(!row->uncommitted && table->definition->column_count <= MAX_FIELDS);
	heap_deform_tuple(row->tuple, RelationGetDescr(table->rel), fields->values,
					  fields->nulls);
}

Bytes
field_text(const Fields *fields, int column)
{
	return fields->nulls[column] ? NO_TEXT : bytes_of_datum(fields->values[column]);
}

Numeric
field_numeric(const Fields *fields, int column)
{
	return fields->nulls[column] ? NULL : DatumGetNumeric(fields->values[column]);
}

TimestampTz
field_time(const Fields *fields, int column)
{
	return fields->nulls[column] ? NO_TIME : DatumGetTimestampTz(fields->values[column]);
}

/* The position of a state, which is never null, in the list of its words. */
int
field_word(const Fields *fields, int column, const char *const *words, int count)
{
	Bytes word = bytes_of_datum(fields->values[column]);

	for (int i = 0; i < count; i++)
	{
		if (bytes_equal(word, bytes_of_cstring(words[i])))
			return i;
	}
	ereport(
		ERROR, errcode(ERRCODE_DATA_CORRUPTED),
		errmsg("unrecognized state \"%.*s\" in a payment or refund", word.len, word.data),
		errhint("Undo any change made to the tables in schema idem."));
}

static void
set_field(Fields *fields, int column, NullableDatum value)
{
	fields->values[column] = value.value;
	fields->nulls[column] = value.isnull;
}

void
set_text(Fields *fields, int column, Bytes value)
{
	set_field(fields, column, nullable_text(value));
}

void
set_cstring(Fields *fields, int column, const char *value)
{
	set_text(fields, column, value ? bytes_of_cstring(value) : NO_TEXT);
}

void
set_numeric(Fields *fields, int column, Numeric value)
{
	set_field(fields, column, nullable_numeric(value));
}

void
set_time(Fields *fields, int column, TimestampTz value)
{
	set_field(fields, column, null_unless(value != NO_TIME, TimestampTzGetDatum(value)));
}

void
set_integer(Fields *fields, int column, int32 value)
{
	set_field(fields, column, not_null(Int32GetDatum(value)));
}

/* The caller looked before it chose to insert, so a twin means that it lost a race. */
void
fields_write(DirectTable *table, const DirectRow *row, Fields *fields)
{
	if (row->tuple != NULL)
		direct_replace(table, row, fields->values, fields->nulls);
	else if (!direct_insert_if_absent(table, fields->values, fields->nulls))
		raise_concurrent_change(table);
}
