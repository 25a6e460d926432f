/*
 * quick_lock.c
 *		Locking a free row of a plain table without starting the executor.
 *
 * This does what SELECT ... FOR NO KEY UPDATE does, with the same snapshot and predicate
 * locks, in a third of the time.  It never waits, and raises no error of its own.  A row
 * that is missing, busy or newer than the snapshot, a missing privilege, and any table
 * that the planner or executor would treat specially are all left to the statement.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "rows/quick_lock.h"
#include "rows/value.h"

/* Citus marks a table whose rows are elsewhere with a TRUNCATE trigger. */
static bool
is_plain_table(Relation rel)
{
	return rel->rd_rel->relkind == RELKIND_RELATION &&
		   rel->rd_rel->relam == HEAP_TABLE_AM_OID && !rel->rd_rel->relhassubclass &&
		   !rel->rd_rel->relrowsecurity &&
		   (rel->trigdesc == NULL || !(rel->trigdesc->trig_truncate_before_statement ||
									   rel->trigdesc->trig_truncate_after_statement));
}

static bool
are_stored(Relation rel, const Column *const *columns, int count)
{
	for (int i = 0; i < count; i++)
	{
		char generated =
			TupleDescAttr(RelationGetDescr(rel), columns[i]->number - 1)->attgenerated;

		if (generated && generated != ATTRIBUTE_GENERATED_STORED)
			return false;
	}
	return true;
}

/* The hook belongs to a module that audits or restricts access, and must see this too. */
static bool
caller_may_lock(Relation rel)
{
	AclMode needed = ACL_SELECT | ACL_SELECT_FOR_UPDATE;

	return ExecutorCheckPerms_hook == NULL &&
		   schema_aclcheck(RelationGetNamespace(rel), GetUserId(), ACL_USAGE) ==
			   ACLCHECK_OK &&
		   pg_class_aclmask(RelationGetRelid(rel), GetUserId(), needed, ACLMASK_ALL) ==
			   needed;
}

/* Returns false unless the index finds just what = on the columns would. */
static bool
make_scan_keys(Relation index, const UniqueKey *key, const Datum *id, ScanKey scan_keys)
{
	if (index->rd_rel->relam != BTREE_AM_OID || !index->rd_index->indisvalid ||
		index->rd_index->indcheckxmin)
		return false;

	for (int position = 0; position < key->count; position++)
	{
		TypeCacheEntry *type;
		const Column *column;
		int i = 0;

		while (key->columns[i]->number != index->rd_index->indkey.values[position])
			i++;
		column = key->columns[i];
		type = lookup_type_cache(column->type,
								 TYPECACHE_EQ_OPR_FINFO | TYPECACHE_BTREE_OPFAMILY);
		if (index->rd_indcollation[position] != column->collation ||
			index->rd_opfamily[position] != type->btree_opf ||
			index->rd_opcintype[position] != type->btree_opintype)
			return false;
		ScanKeyEntryInitializeWithInfo(
			&scan_keys[position], 0, (AttrNumber) (position + 1), BTEqualStrategyNumber,
			InvalidOid, column->collation, &type->eq_opr_finfo, id[i]);
	}
	return true;
}

static bool
lock_only_match(Relation rel, Relation index, ScanKey scan_keys, int key_count,
				TupleTableSlot *slot)
{
	Snapshot snapshot;
	IndexScanDesc scan;
	ItemPointerData tid;
	TM_FailureData failure;
	int matches = 0;
	bool locked;

	CommandCounterIncrement();
	snapshot = RegisterSnapshot(GetTransactionSnapshot());
	scan = index_beginscan(rel, index, snapshot, NULL, key_count, 0);
	index_rescan(scan, scan_keys, key_count, NULL, 0);
	for (; index_getnext_slot(scan, ForwardScanDirection, slot); matches++)
		tid = slot->tts_tid;
	locked =
		matches == 1 &&
		table_tuple_lock(rel, &tid, snapshot, slot, GetCurrentCommandId(true),
						 LockTupleNoKeyExclusive, LockWaitSkip, 0, &failure) == TM_Ok;
	index_endscan(scan);
	UnregisterSnapshot(snapshot);
	return locked;
}

bool
quick_lock(const Table *table, const UniqueKey *key, const Datum *id,
		   const Column *const *columns, int count, NullableDatum *values)
{
	Relation rel = table_open(table->oid, NoLock);
	bool locked = false;

	if (is_plain_table(rel) && are_stored(rel, columns, count) && caller_may_lock(rel) &&
		ConditionalLockRelationOid(key->index, RowShareLock))
	{
		Relation index = index_open(key->index, NoLock);
		TupleTableSlot *slot = table_slot_create(rel, NULL);
		ScanKeyData scan_keys[INDEX_MAX_KEYS];

		locked = make_scan_keys(index, key, id, scan_keys) &&
				 lock_only_match(rel, index, scan_keys, key->count, slot);
		for (int i = 0; locked && i < count; i++)
			values[i] = value_in_slot(slot, columns[i]->number);
		ExecDropSingleTupleTableSlot(slot);
		index_close(index, NoLock);
	}
	table_close(rel, NoLock);
	return locked;
}
