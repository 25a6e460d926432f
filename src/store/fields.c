/*
 * fields.c
 *		A row of one of the extension's tables, taken apart.
 *
 * Reading text or a numeric detoasts, so in another transaction's uncommitted row only
 * PLAIN columns may be read.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/rel.h"

#include "store/direct_scan.h"
#include "store/fields.h"

void
fields_of_row(const DirectTable *table, const DirectRow *row, Fields *fields)
{
	Assert(table->definition->column_count <= DIRECT_MAX_COLUMNS);
	heap_deform_tuple(row->tuple, RelationGetDescr(table->rel), fields->values,
					  fields->nulls);
}

NullableDatum
field(const Fields *fields, int column)
{
	return (NullableDatum){fields->values[column], fields->nulls[column]};
}

int64
field_bigint(const Fields *fields, int column)
{
	return fields->nulls[column] ? 0 : DatumGetInt64(fields->values[column]);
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

void
set_field(Fields *fields, int column, NullableDatum value)
{
	fields->values[column] = value.value;
	fields->nulls[column] = value.isnull;
}

void
set_bigint(Fields *fields, int column, int64 value)
{
	set_field(fields, column, null_unless(value != 0, Int64GetDatum(value)));
}

/* A PLAIN column keeps the header that it is given, so give it the short one. */
static Datum
packed(Bytes bytes)
{
	char *value = palloc(VARHDRSZ + bytes.len);

	if (VARHDRSZ_SHORT + bytes.len <= VARATT_SHORT_MAX)
		SET_VARSIZE_SHORT(value, VARHDRSZ_SHORT + bytes.len);
	else
		SET_VARSIZE(value, VARHDRSZ + bytes.len);
	memcpy(VARDATA_ANY(value), bytes.data, bytes.len);
	return PointerGetDatum(value);
}

void
set_text(Fields *fields, int column, Bytes value)
{
	set_field(fields, column, value.data != NULL ? not_null(packed(value)) : SQL_NULL);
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

bool
fields_try_write(DirectTable *table, const DirectRow *row, Fields *fields)
{
	return row->tuple != NULL
			   ? direct_replace(table, row, fields->values, fields->nulls)
			   : direct_insert_if_absent(table, fields->values, fields->nulls);
}

/* The caller looked before it chose to insert, so a twin means that it lost a race. */
void
fields_write(DirectTable *table, const DirectRow *row, Fields *fields)
{
	if (!fields_try_write(table, row, fields))
		raise_concurrent_change(table);
}
