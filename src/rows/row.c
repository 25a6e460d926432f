/*
 * row.c
 *		One row of a user's table: naming it, reading it and locking it.
 *
 * The text of an id is stored with payments and hashed into fingerprints, so it
 * must never change.  Everything is allocated in the caller's memory.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "common/args.h"
#include "common/errors.h"
#include "common/json_value.h"
#include "common/result.h"
#include "rows/quick_lock.h"
#include "rows/row.h"

typedef struct Selection
{
	const RowId *id;
	const Column *const *columns;
	int count;
	bool lock;
} Selection;

pg_noreturn static void
raise_id_does_not_fit(const RowId *id)
{
	StringInfoData members;

	initStringInfo(&members);
	for (int i = 0; i < id->key->count; i++)
	{
		appendStringInfoString(&members, i > 0 ? ", " : "");
		escape_json(&members, id->key->columns[i]->name);
		appendStringInfoString(&members, ": ...");
	}
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("id does not fit the key of table \"%s\"", id->table->name),
		errhint("Give a jsonb object with exactly these members: {%s}.", members.data));
}

/* An object has a member for each column; an array has them in the table's order. */
static void
read_json_id(RowId *id, Jsonb *json)
{
	if (JB_ROOT_COUNT(json) != (uint32) id->key->count)
		raise_id_does_not_fit(id);

	for (int i = 0; i < id->key->count; i++)
	{
		const Column *column = id->key->columns[i];
		JsonbValue *member =
			JB_ROOT_IS_OBJECT(json)
				? getKeyJsonValueFromContainer(&json->root, column->name,
											   (int) strlen(column->name), NULL)
				: getIthJsonbValueFromContainer(&json->root, i);

		if (member == NULL)
			raise_id_does_not_fit(id);
		if (member->type == jbvNull)
			raise_null_argument(column->name);
		id->values[i] = json_value_as(member, column->type, -1).value;
	}
}

/* An untyped literal, or a driver's parameter, arrives as text. */
static Jsonb *
parse_json_id(const RowId *id, Datum value, Oid type)
{
	char *spelling;
	char first;

	if (type != TEXTOID && type != VARCHAROID && type != JSONOID)
		raise_id_does_not_fit(id);
	spelling = TextDatumGetCString(value);
	first = spelling[strspn(spelling, " \t\r\n")];
	if (first != '{' && first != '[')
		raise_id_does_not_fit(id);
	return jsonb_of_cstring(spelling);
}

RowId
row_id(const Table *table, const UniqueKey *key, Datum value, Oid type)
{
	RowId id = {table, key, palloc(key->count * sizeof(Datum))};

	if (type == JSONBOID && (key->count > 1 || key->columns[0]->type != JSONBOID))
		read_json_id(&id, DatumGetJsonbP(value));
	else if (key->count > 1)
		read_json_id(&id, parse_json_id(&id, value, type));
	else
		id.values[0] = value_from_type(key->columns[0], value, type);
	return id;
}

RowId
arg_row_id(FunctionCallInfo fcinfo, int n, const char *name, const Table *table,
		   const UniqueKey *key)
{
	return row_id(table, key, arg_required(fcinfo, n, name),
				  get_fn_expr_argtype(fcinfo->flinfo, n));
}

char *
row_id_text(const RowId *id)
{
	StringInfoData array;

	if (id->key->count == 1)
		return value_text(id->key->columns[0], id->values[0]);

	initStringInfo(&array);
	for (int i = 0; i < id->key->count; i++)
	{
		appendStringInfoString(&array, i > 0 ? ", " : "[");
		escape_json(&array, value_text(id->key->columns[i], id->values[i]));
	}
	appendStringInfoChar(&array, ']');
	return array.data;
}

/* Orders ids of one key as ORDER BY on its columns does. */
int
row_id_compare(const RowId *a, const RowId *b)
{
	int order = 0;

	for (int i = 0; order == 0 && i < a->key->count; i++)
	{
		const Column *column = a->key->columns[i];
		TypeCacheEntry *type = lookup_type_cache(column->type, TYPECACHE_CMP_PROC_FINFO);

		order = DatumGetInt32(FunctionCall2Coll(&type->cmp_proc_finfo, column->collation,
												a->values[i], b->values[i]));
	}
	return order;
}

void
statement_bind_id(Statement *statement, const RowId *id)
{
	statement_note(statement, id->key->count);
	for (int i = 0; i < id->key->count; i++)
		statement_bind(statement, id->key->columns[i], not_null(id->values[i]));
}

void
sql_where_id(StringInfo sql, const RowId *id)
{
	for (int i = 0; i < id->key->count; i++)
	{
		appendStringInfoString(sql, i > 0 ? " AND " : " WHERE ");
		sql_equals_param(sql, id->key->columns[i], i + 1);
	}
}

static void
write_select(StringInfo sql, const void *arg)
{
	const Selection *selection = arg;

	for (int i = 0; i < selection->count; i++)
		appendStringInfo(sql, "%s%s", i > 0 ? ", " : "SELECT ",
						 sql_column(selection->columns[i]));
	appendStringInfo(sql, " FROM %s t", selection->id->table->sql_name);
	sql_where_id(sql, selection->id);
	if (selection->lock)
		appendStringInfoString(sql, " FOR NO KEY UPDATE");
}

static bool
run_select(const Selection *selection, NullableDatum *row, WaitBudget *budget)
{
	const RowId *id = selection->id;
	Statement statement;

	if (selection->lock && quick_lock(id->table, id->key, id->values, selection->columns,
									  selection->count, row))
		return true;

	statement_begin(&statement, id->table, id->key->count, write_select, selection);
	statement_bind_id(&statement, id);
	statement_note(&statement, selection->lock);
	for (int i = 0; i < selection->count; i++)
		statement_note(&statement, selection->columns[i]->number);
	return statement_run(&statement, budget, row);
}

/* Selects the columns of the id as well. */
static bool
select_row(RowId *id, Selection wanted, NullableDatum *values, WaitBudget *budget)
{
	int key_count = id->key->count;
	int count = key_count + wanted.count;
	const Column **columns = palloc(count * sizeof(Column *));
	NullableDatum *row = palloc(count * sizeof(NullableDatum));

	for (int i = 0; i < count; i++)
		columns[i] = i < key_count ? id->key->columns[i] : wanted.columns[i - key_count];
	if (!run_select(&(Selection){id, columns, count, wanted.lock}, row, budget))
		return false;

	for (int i = 0; i < key_count; i++)
		id->values[i] = row[i].value;
	for (int i = 0; i < wanted.count; i++)
		values[i] = row[key_count + i];
	return true;
}

bool
row_read(RowId *id, const Column *const *columns, int count, NullableDatum *values)
{
	return select_row(id, (Selection){id, columns, count, false}, values, NULL);
}

bool
row_lock(RowId *id, const Column *const *columns, int count, NullableDatum *values,
		 WaitBudget *budget)
{
	return select_row(id, (Selection){id, columns, count, true}, values, budget);
}

void
raise_row_not_found(const RowId *id)
{
	ereport(
		ERROR, errcode(ERRCODE_IDEM_NOT_FOUND),
		errmsg("row %s of table \"%s\" does not exist", row_id_text(id), id->table->name),
		errhint(
			"Check the id. The row may also be uncommitted, or hidden by row security."));
}

void
raise_write_skipped(const Table *table)
{
	ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
			errmsg("write to table \"%s\" was skipped", table->name),
			errhint("Look for a rule, or a BEFORE trigger that returns NULL."));
}
