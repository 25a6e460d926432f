/*
 * value.c
 *		Converting, comparing and spelling the values of a user's columns.
 *
 * Values have the column's base type with no modifier.  Lengths, scales and domains
 * are applied by the statement that stores them, and never to a value that is only
 * compared: an id that is too long must match nothing, not the row of its prefix.
 * Everything is allocated in the caller's memory.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "common/json_value.h"
#include "common/result.h"
#include "common/spelling.h"
#include "rows/value.h"

bool
type_is_integer(Oid type)
{
	return type == INT8OID || type == INT4OID || type == INT2OID;
}

int64
integer_value(Oid type, Datum value)
{
	if (type == INT8OID)
		return DatumGetInt64(value);
	return type == INT4OID ? DatumGetInt32(value) : DatumGetInt16(value);
}

static Datum
value_from_cstring(const Column *column, char *spelling)
{
	Oid input;
	Oid io_param;

	getTypeInputInfo(column->type, &input, &io_param);
	return OidInputFunctionCall(input, spelling, io_param, -1);
}

Datum
value_from_text(const Column *column, Datum text_value)
{
	if (column->type == TEXTOID || column->type == VARCHAROID)
		return text_value;
	return value_from_cstring(column, TextDatumGetCString(text_value));
}

Datum
value_from_type(const Column *column, Datum value, Oid type)
{
	if (type == column->type)
		return value;
	if (type == TEXTOID || type == VARCHAROID)
		return value_from_text(column, value);
	if (column->type == INT8OID && type_is_integer(type))
		return Int64GetDatum(integer_value(type, value));
	if (column->type == INT4OID && type == INT8OID)
		return DirectFunctionCall1(int84, value);
	return value_from_cstring(column, spell_for_session(value, getBaseType(type)));
}

NullableDatum
value_in_slot(TupleTableSlot *slot, int number)
{
	Form_pg_attribute attribute = TupleDescAttr(slot->tts_tupleDescriptor, number - 1);
	bool isnull;
	Datum value = slot_getattr(slot, number, &isnull);

	if (isnull)
		return SQL_NULL;
	return not_null(attribute->attlen == -1
						? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
						: datumCopy(value, attribute->attbyval, attribute->attlen));
}

char *
value_text(const Column *column, Datum value)
{
	return spell_for_storage(value, column->type);
}

const char *
value_shown(const Column *column, NullableDatum value)
{
	return value.isnull ? "null" : psprintf("\"%s\"", value_text(column, value.value));
}

/* For a column that a statement has compared, which proves that it has an operator. */
bool
value_equal(const Column *column, Datum a, Datum b)
{
	TypeCacheEntry *type = lookup_type_cache(column->type, TYPECACHE_EQ_OPR_FINFO);

	return DatumGetBool(FunctionCall2Coll(&type->eq_opr_finfo, column->collation, a, b));
}

/* A NULL object assigns nothing.  "argument" is its name in SQL. */
Assignments
assignments_from_json(const Table *table, Jsonb *object, const char *argument)
{
	Assignments assignments = {0};
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue item;

	if (object == NULL)
		return assignments;
	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be a JSON object", argument),
				errhint("Give a member for each column, as in {\"note\": \"paid\"}."));

	assignments.columns = palloc(table->column_count * sizeof(Column *));
	assignments.values = palloc(table->column_count * sizeof(NullableDatum));
	iterator = JsonbIteratorInit(&object->root);
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		const Column *column;

		if (token != WJB_KEY)
			continue;
		column =
			table_column_named(table, (Bytes){item.val.string.val, item.val.string.len});
		(void) JsonbIteratorNext(&iterator, &item, true);
		assignments.columns[assignments.count] = column;
		assignments.values[assignments.count++] = json_value_as(&item, column->type, -1);
	}
	return assignments;
}

/* The column's position, or -1. */
int
assignments_find(const Assignments *assignments, const Column *column)
{
	for (int i = 0; i < assignments->count; i++)
		if (assignments->columns[i] == column)
			return i;
	return -1;
}
