/*
 * direct_open.c
 *		Opening one of the extension's tables, and refusing it if it needs the executor.
 *
 * No privilege is checked here: the right to execute a function is the right to
 * what it does with these tables.  Table locks are kept until the transaction ends.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "store/direct.h"

static void
forget_table(Datum arg, Oid relid)
{
	DirectDefinition *definition = (DirectDefinition *) DatumGetPointer(arg);

	if (!OidIsValid(relid) || relid == definition->relid)
	{
		definition->relid = InvalidOid;
		definition->invalidations++;
	}
}

pg_noreturn static void
refuse_table(Relation rel, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use table \"idem.%s\" because it %s",
				   RelationGetRelationName(rel), reason),
			errdetail("The extension reads and writes its tables directly."),
			errhint("Undo the change. The table cannot be distributed either."));
}

static void
check_plain_table(Relation rel)
{
	if (rel->rd_rel->relkind != RELKIND_RELATION ||
		rel->rd_rel->relam != HEAP_TABLE_AM_OID || rel->rd_rel->relispartition ||
		rel->rd_rel->relpersistence != RELPERSISTENCE_PERMANENT)
		refuse_table(rel, "is not a plain, logged, local table");
	if (rel->trigdesc != NULL || rel->rd_rules != NULL)
		refuse_table(rel, "has triggers or rules");
	if (rel->rd_rel->relrowsecurity)
		refuse_table(rel, "has row-level security");
	if (rel->rd_rel->relchecks > 0)
		refuse_table(rel, "has check constraints");
}

static void
check_columns(Relation rel, const DirectDefinition *definition)
{
	TupleDesc desc = RelationGetDescr(rel);
	bool same = desc->natts == definition->column_count;

	for (int i = 0; same && i < desc->natts; i++)
		same = TupleDescAttr(desc, i)->atttypid == definition->columns[i].type &&
			   strcmp(NameStr(TupleDescAttr(desc, i)->attname),
					  definition->columns[i].name) == 0;
	if (!same)
		refuse_table(rel, "does not have the columns that this library expects");
}

/* The primary key may be another index each time, thanks to REINDEX CONCURRENTLY. */
static void
open_primary_key(DirectTable *table)
{
	if (!table->rel->rd_indexvalid)
		list_free(RelationGetIndexList(table->rel));
	if (!OidIsValid(table->rel->rd_pkindex))
		refuse_table(table->rel, "has no primary key");
	table->primary_key = index_open(table->rel->rd_pkindex, table->lock_mode);
}

static void
learn_primary_key(DirectDefinition *definition, Relation index)
{
	definition->key_count = IndexRelationGetNumberOfKeyAttributes(index);
	if (definition->key_count > DIRECT_MAX_KEY_COLUMNS)
		elog(ERROR, "primary key of \"idem.%s\" has too many columns", definition->name);

	for (int i = 0; i < definition->key_count; i++)
	{
		Oid type = index->rd_opcintype[i];
		Oid equals =
			get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber);
		FmgrInfo function;

		fmgr_info_cxt(get_opcode(equals), &function, CacheMemoryContext);
		definition->key_columns[i] = index->rd_index->indkey.values[i];
		ScanKeyEntryInitializeWithInfo(&definition->key_template[i], 0, i + 1,
									   BTEqualStrategyNumber, InvalidOid,
									   index->rd_indcollation[i], &function, (Datum) 0);
		definition->key_template[i].sk_func.fn_mcxt = CacheMemoryContext;
	}
}

/* Returns NULL if the table must be looked up by name. */
static Relation
open_remembered(const DirectDefinition *definition, LOCKMODE mode)
{
	Oid relid = definition->relid;

	if (!OidIsValid(relid))
		return NULL;

	/* Taking the lock delivers any invalidation, which resets definition->relid. */
	LockRelationOid(relid, mode);
	if (definition->relid == relid)
		return table_open(relid, NoLock);
	UnlockRelationOid(relid, mode);
	return NULL;
}

/* Returns InvalidOid if there is no such table. */
Oid
direct_table_oid(const DirectDefinition *definition)
{
	return get_relname_relid(definition->name, get_namespace_oid("idem", true));
}

/* Unlike table_openrv(), this needs no right on the schema, which callers lack. */
static Relation
open_by_name(const DirectDefinition *definition, LOCKMODE mode)
{
	Oid relid;

	while (OidIsValid(relid = direct_table_oid(definition)))
	{
		LockRelationOid(relid, mode);
		if (relid == direct_table_oid(definition))
			return table_open(relid, NoLock);
		UnlockRelationOid(relid, mode);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("table \"idem.%s\" does not exist", definition->name),
			errhint("The extension's schema and tables cannot be renamed."));
}

void
direct_open(DirectTable *table, DirectDefinition *definition, bool for_write)
{
	bool remembered;

	if (!definition->registered)
	{
		CacheRegisterRelcacheCallback(forget_table, PointerGetDatum(definition));
		definition->registered = true;
	}

	*table = (DirectTable){.definition = definition,
						   .context = CurrentMemoryContext,
						   .lock_mode = for_write ? RowExclusiveLock : AccessShareLock,
						   .dirty.snapshot_type = SNAPSHOT_DIRTY};
	table->rel = open_remembered(definition, table->lock_mode);
	remembered = table->rel != NULL;
	if (!remembered)
		table->rel = open_by_name(definition, table->lock_mode);

	check_plain_table(table->rel);
	open_primary_key(table);
	if (!remembered)
	{
		check_columns(table->rel, definition);
		learn_primary_key(definition, table->primary_key);
		definition->relid = RelationGetRelid(table->rel);
		definition->last_writer = InvalidTransactionId;
	}
	table->slot = table_slot_create(table->rel, NULL);
}

void
direct_close(DirectTable *table)
{
	direct_end_scan(table);
	direct_close_indexes(table);
	if (table->write_slot != NULL)
		ExecDropSingleTupleTableSlot(table->write_slot);
	ExecDropSingleTupleTableSlot(table->slot);
	index_close(table->primary_key, NoLock);
	table_close(table->rel, NoLock);
}
