/*
 * table.c
 *		Describing a user's table, and finding its columns and keys by name.
 *
 * A description is made in the caller's memory, under the caller's lock on the table.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "rows/table.h"

static void
describe_columns(Table *table, TupleDesc desc)
{
	table->columns = palloc0(desc->natts * sizeof(Column));
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(desc, i);
		Column *column;

		if (attribute->attisdropped)
			continue;
		column = &table->columns[table->column_count++];
		column->name = pstrdup(NameStr(attribute->attname));
		column->number = attribute->attnum;
		column->declared_type = attribute->atttypid;
		column->typmod = attribute->atttypmod;
		column->type = getBaseTypeAndTypmod(attribute->atttypid, &column->typmod);
		column->collation = attribute->attcollation;
		column->equality = lookup_type_cache(column->type, TYPECACHE_EQ_OPR)->eq_opr;
		column->is_enum = type_is_enum(column->type);
		table->names_types |= column->is_enum && column->type != column->declared_type;
	}
}

/* Are values that = takes as equal also equal to this column of the index? */
static bool
index_agrees_with_equality(Relation index, int position, const Column *column)
{
	return op_in_opfamily(column->equality, index->rd_opfamily[position]) &&
		   (index->rd_indcollation[position] == column->collation ||
			get_collation_isdeterministic(column->collation));
}

static UniqueKey *
describe_key(const Table *table, Relation index)
{
	Form_pg_index form = index->rd_index;
	UniqueKey *key;

	if (!form->indisunique || !form->indisvalid || !form->indimmediate ||
		form->indisexclusion)
		return NULL;

	key = palloc0(sizeof(UniqueKey));
	key->index = form->indexrelid;
	key->primary = form->indisprimary;
	key->partial = RelationGetIndexPredicate(index) != NIL;
	for (int i = 0; i < table->column_count; i++)
		for (int position = 0; position < form->indnkeyatts; position++)
			if (form->indkey.values[position] == table->columns[i].number &&
				index_agrees_with_equality(index, position, &table->columns[i]))
				key->columns[key->count++] = &table->columns[i];
	return key->count == form->indnkeyatts ? key : NULL;
}

static void
describe_keys(Table *table, Relation relation)
{
	ListCell *cell;

	foreach(cell, RelationGetIndexList(relation))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		UniqueKey *key = describe_key(table, index);

		if (key != NULL)
			table->keys = lappend(table->keys, key);
		table->has_deferrable_index |= !index->rd_index->indimmediate;
		index_close(index, AccessShareLock);
	}
}

static Relation
open_locked_table(Oid oid)
{
	Relation relation = try_relation_open(oid, NoLock);

	if (relation == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table with OID %u does not exist", oid),
				errhint("It may have been dropped. Pass the table by name."));
	if (relation->rd_rel->relkind != RELKIND_RELATION &&
		relation->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a table", RelationGetRelationName(relation)),
				errhint("Name the table that holds the rows and their unique key."));
	return relation;
}

Table
table_describe(Oid oid)
{
	static uint64 last_serial;
	Relation relation = open_locked_table(oid);
	Table table = {.oid = oid,
				   .serial = ++last_serial,
				   .schema = get_namespace_name(RelationGetNamespace(relation)),
				   .name = pstrdup(RelationGetRelationName(relation)),
				   .partitioned = relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE,
				   .memory = CurrentMemoryContext,
				   .parsed_machines = palloc0(sizeof(List *))};

	table.sql_name = quote_qualified_identifier(table.schema, table.name);
	table.may_have_heirs = !table.partitioned && relation->rd_rel->relhassubclass;
	describe_columns(&table, RelationGetDescr(relation));
	describe_keys(&table, relation);
	relation_close(relation, NoLock);
	return table;
}

const Column *
table_column_named(const Table *table, Bytes name)
{
	const char *similar = NULL;

	for (int i = 0; i < table->column_count; i++)
		if (bytes_equal(bytes_of_cstring(table->columns[i].name), name))
			return &table->columns[i];

	for (int i = 0; i < table->column_count; i++)
		if (strlen(table->columns[i].name) == (size_t) name.len &&
			pg_strncasecmp(table->columns[i].name, name.data, name.len) == 0)
			similar = table->columns[i].name;
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%.*s\" of table \"%s\" does not exist", name.len, name.data,
				   table->name),
			similar != NULL
				? errhint("Perhaps you meant \"%s\".", similar)
				: errhint("Spell the name as the table does, without double quotes."));
}

const Column *
table_column(const Table *table, const char *name)
{
	return table_column_named(table, bytes_of_cstring(name));
}

/* Asks each time, because dropping the last child does not invalidate the parent. */
void
table_refuse_heirs(const Table *table)
{
	if (table->may_have_heirs && find_inheritance_children(table->oid, NoLock) != NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table \"%s\" has inheritance children", table->name),
				errdetail("Its unique indexes and triggers do not cover their rows."),
				errhint("Name the child table, or use declarative partitioning."));
}

const UniqueKey *
table_key(const Table *table, const char *id_column)
{
	const Column *column = id_column != NULL ? table_column(table, id_column) : NULL;
	ListCell *cell;

	table_refuse_heirs(table);
	foreach(cell, table->keys)
	{
		const UniqueKey *key = lfirst(cell);

		if (column == NULL
				? key->primary
				: key->count == 1 && key->columns[0] == column && !key->partial)
			return key;
	}
	if (column == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("table \"%s\" has no usable primary key", table->name),
			errhint(
				"Add one that is not deferrable, or name a unique column in id_column."));
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("column \"%s\" of table \"%s\" is not unique", column->name, table->name),
		errhint(
			"It needs a unique index of its own that is neither partial nor deferrable."));
}

WaitSubject
table_wait_subject(const Table *table)
{
	return (WaitSubject){"row in table", table->name, (int) strlen(table->name)};
}
