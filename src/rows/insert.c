/*
 * insert.c
 *		idem_insert(): insert a row, or return the one that has its business key.
 *
 * The INSERT waits for an uncommitted twin, as in plain SQL.  The row that it met is
 * read in a second statement, with no lock; if it was deleted in between, we start
 * over.  Everything is allocated in the caller's memory.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "common/args.h"
#include "common/elements.h"
#include "common/json_value.h"
#include "common/result.h"
#include "rows/forecast.h"
#include "rows/row.h"

/* Only a row that we can never see keeps us from ending at once. */
#define MAX_ATTEMPTS 20

PG_FUNCTION_INFO_V1(idem_insert);

typedef struct Insertion
{
	RowId id;
	const char *predicate; /* of a partial index, or "true" */
	Assignments data;
	int given; /* how much of the data is the caller's; the rest are defaults */
	bool yield_to_any_index;
} Insertion;

static bool
key_has_columns(const UniqueKey *key, const Bitmapset *numbers)
{
	for (int i = 0; i < key->count; i++)
		if (!bms_is_member(key->columns[i]->number, numbers))
			return false;
	return key->count == bms_num_members(numbers);
}

static const UniqueKey *
key_on(const Table *table, Elements names)
{
	Bitmapset *numbers = NULL;
	List *partial = NIL;
	StringInfoData shown;
	ListCell *cell;

	initStringInfo(&shown);
	for (int i = 0; i < names.count; i++)
	{
		const Column *column = table_column_named(table, bytes_of_datum(names.values[i]));

		numbers = bms_add_member(numbers, column->number);
		appendStringInfo(&shown, "%s%s", i > 0 ? ", " : "",
						 quote_identifier(column->name));
	}

	table_refuse_heirs(table);
	foreach(cell, table->keys)
	{
		UniqueKey *key = lfirst(cell);

		if (!key_has_columns(key, numbers))
			continue;
		if (!key->partial)
			return key;
		partial = lappend(partial, key);
	}
	if (partial == NIL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("table \"%s\" has no unique index on (%s)", table->name, shown.data),
			errhint("It needs one on exactly these columns that is not deferrable."));

	/* REINDEX CONCURRENTLY leaves only one of its two copies valid at a time. */
	if (list_length(partial) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table \"%s\" has several partial unique indexes on (%s)",
					   table->name, shown.data),
				errhint("Each could hold a row with this key. Merge them into one."));
	return linitial(partial);
}

/* Spelled anew in each call, because it is right only under the present settings. */
static const char *
predicate_of(const Table *table, const UniqueKey *key)
{
	Relation index;
	Expr *predicate;

	if (!key->partial)
		return "true";
	index = index_open(key->index, AccessShareLock);
	predicate = make_ands_explicit(RelationGetIndexPredicate(index));
	index_close(index, AccessShareLock);
	return deparse_expression((Node *) predicate, deparse_context_for("t", table->oid),
							  false, false);
}

static RowId
forecast_id(const Table *table, const UniqueKey *key, Assignments *data)
{
	RowId id = {table, key, palloc(key->count * sizeof(Datum))};

	for (int i = 0; i < key->count; i++)
	{
		NullableDatum value = forecast_column(table, key->columns[i], data);

		if (value.isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("column \"%s\" of unique_by must not be null",
						   key->columns[i]->name),
					errhint("Give it a value in data, or a default."));
		id.values[i] = value.value;
	}
	return id;
}

static void
append_names(StringInfo sql, const Column *const *columns, int count)
{
	for (int i = 0; i < count; i++)
		appendStringInfo(sql, "%s%s", i > 0 ? ", " : " (",
						 quote_identifier(columns[i]->name));
	appendStringInfoChar(sql, ')');
}

static void
write_insert(StringInfo sql, const void *arg)
{
	const Insertion *insertion = arg;
	const Assignments *data = &insertion->data;

	appendStringInfo(sql, "INSERT INTO %s AS t", insertion->id.table->sql_name);
	if (data->count > 0)
		append_names(sql, data->columns, data->count);
	for (int i = 0; i < data->count; i++)
		appendStringInfo(sql, "%s$%d", i > 0 ? ", " : " VALUES (", i + 1);
	appendStringInfo(sql, "%s ON CONFLICT", data->count > 0 ? ")" : " DEFAULT VALUES");
	if (!insertion->yield_to_any_index)
	{
		append_names(sql, insertion->id.key->columns, insertion->id.key->count);
		appendStringInfo(sql, " WHERE %s", insertion->predicate);
	}
	appendStringInfoString(sql, " DO NOTHING RETURNING pg_catalog.to_jsonb(t.*)");
}

static bool
insert_if_absent(const Insertion *insertion, NullableDatum *stored)
{
	const Assignments *data = &insertion->data;
	Statement statement;

	statement_begin(&statement, insertion->id.table, data->count, write_insert,
					insertion);
	statement_note(
		&statement,
		(int32) (insertion->yield_to_any_index ? InvalidOid : insertion->id.key->index));
	statement_note_text(&statement, insertion->predicate);
	for (int i = 0; i < data->count; i++)
		statement_bind(&statement, data->columns[i], data->values[i]);
	return statement_run(&statement, NULL, stored);
}

static void
write_lookup(StringInfo sql, const void *arg)
{
	const Insertion *insertion = arg;

	appendStringInfoString(sql, "SELECT pg_catalog.to_jsonb(t.*)");
	for (int i = 0; i < insertion->given; i++)
		appendStringInfo(sql, ", %s", sql_column(insertion->data.columns[i]));
	appendStringInfo(sql, " FROM %s t", insertion->id.table->sql_name);
	sql_where_id(sql, &insertion->id);
	appendStringInfo(sql, " AND (%s)", insertion->predicate);
}

/* "row" gets the whole row as jsonb, and then each given column. */
static bool
look_up(const Insertion *insertion, NullableDatum *row)
{
	Statement statement;

	statement_begin(&statement, insertion->id.table, insertion->id.key->count,
					write_lookup, insertion);
	statement_bind_id(&statement, &insertion->id);
	statement_note_text(&statement, insertion->predicate);
	for (int i = 0; i < insertion->given; i++)
		statement_note(&statement, insertion->data.columns[i]->number);
	return statement_run(&statement, NULL, row);
}

static Datum
json_as_jsonb(Datum json)
{
	return JsonbPGetDatum(jsonb_of_cstring(TextDatumGetCString(json)));
}

static bool
is_same(const Column *column, NullableDatum a, NullableDatum b)
{
	if (a.isnull || b.isnull)
		return a.isnull == b.isnull;
	if (OidIsValid(column->equality))
		return value_equal(column, a.value, b.value);
	if (column->type == JSONOID)
		return DatumGetBool(DirectFunctionCall2(jsonb_eq, json_as_jsonb(a.value),
												json_as_jsonb(b.value)));
	return strcmp(value_text(column, a.value), value_text(column, b.value)) == 0;
}

/* The names come in the table's order. */
static Datum
differing_columns(const Insertion *insertion, const NullableDatum *existing)
{
	const Table *table = insertion->id.table;
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);

	for (int i = 0; i < table->column_count; i++)
	{
		const Column *column = &table->columns[i];
		int position = assignments_find(&insertion->data, column);

		if (position >= 0 && position < insertion->given &&
			!is_same(column, existing[position],
					 forecast_stored(column, insertion->data.values[position])))
			accumArrayResult(names, CStringGetTextDatum(column->name), false, TEXTOID,
							 CurrentMemoryContext);
	}
	return makeArrayResult(names, CurrentMemoryContext);
}

/* Returns whether it inserted. */
static bool
insert_or_find(Insertion *insertion, NullableDatum *stored, Datum *differs)
{
	NullableDatum *row = palloc((insertion->given + 1) * sizeof(NullableDatum));

	/*
	 * Twins that race also collide in the table's other unique indexes, where naming
	 * ours would make that an error.  If no twin shows up, the next attempt names it, so
	 * a true violation is reported as usual.
	 */
	insertion->yield_to_any_index = !insertion->id.table->has_deferrable_index;
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		if (insert_if_absent(insertion, stored))
		{
			*differs = PointerGetDatum(construct_empty_array(TEXTOID));
			return true;
		}
		if (look_up(insertion, row))
		{
			*stored = row[0];
			*differs = differing_columns(insertion, row + 1);
			return false;
		}
		insertion->yield_to_any_index = false;
	}
	ereport(
		ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
		errmsg("row was not inserted into table \"%s\", and none with its key is visible",
			   insertion->id.table->name),
		errhint(
			"Row security may hide that row, or a BEFORE trigger changed the key or skipped the insert."));
}

/* (tbl, data, unique_by) */
Datum
idem_insert(PG_FUNCTION_ARGS)
{
	NullableDatum columns[3] = {0};
	Insertion insertion;
	const UniqueKey *key;
	const Table *table;

	check_writable("idem_insert()");
	table = table_resolve(DatumGetObjectId(arg_required(fcinfo, 0, "tbl")),
						  RowExclusiveLock, NULL);
	key = key_on(table, arg_elements(fcinfo, 2, "unique_by", INDEX_MAX_KEYS));
	insertion.data = assignments_from_json(
		table, DatumGetJsonbP(arg_required(fcinfo, 1, "data")), "data");
	insertion.given = insertion.data.count;
	insertion.id = forecast_id(table, key, &insertion.data);
	insertion.predicate = predicate_of(table, key);

	columns[0].value =
		BoolGetDatum(insert_or_find(&insertion, &columns[1], &columns[2].value));
	return result_row(fcinfo, columns, lengthof(columns));
}
