/*
 * direct_index.c
 *		Keeping every index of a table, as the executor would.
 *
 * Indexes are opened at a call's first write, and their locks are kept until the
 * transaction ends.
 */
#include "postgres.h"

#include "catalog/index.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "store/direct.h"

struct DirectIndex
{
	Relation rel;
	IndexInfo *info;
	bool is_identity; /* the primary key, or the copy that REINDEX CONCURRENTLY builds */
	bool is_second_key;
};

static bool
is_unique_on(const IndexInfo *info, const AttrNumber *columns, int count)
{
	return info->ii_Unique && info->ii_Predicate == NIL &&
		   info->ii_NumIndexKeyAttrs == count &&
		   memcmp(info->ii_IndexAttrNumbers, columns, count * sizeof(AttrNumber)) == 0;
}

/* Opens whatever indexes the table has now, an administrator's own included. */
static void
open_indexes(DirectTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	const DirectDefinition *definition = table->definition;
	List *oids = RelationGetIndexList(table->rel);
	ListCell *cell;

	table->indexes = palloc(list_length(oids) * sizeof(DirectIndex));
	foreach(cell, oids)
	{
		DirectIndex *index = &table->indexes[table->index_count++];

		index->rel = index_open(lfirst_oid(cell), RowExclusiveLock);
		index->info = BuildIndexInfo(index->rel);
		index->is_identity =
			is_unique_on(index->info, definition->key_columns, definition->key_count);
		index->is_second_key = definition->second_key[0] != InvalidAttrNumber &&
							   is_unique_on(index->info, definition->second_key,
											lengthof(definition->second_key));
		if (index->info->ii_ExclusionOps != NULL)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg(
					"cannot use table \"idem.%s\" because it has an exclusion constraint",
					definition->name),
				errhint("Drop the constraint."));

		if (table->estate == NULL &&
			(index->info->ii_Expressions != NIL || index->info->ii_Predicate != NIL))
			table->estate = CreateExecutorState();

		/* The relation cache has planned the predicate already. */
		index->info->ii_PredicateState = ExecInitQual(index->info->ii_Predicate, NULL);
	}
	MemoryContextSwitchTo(caller);
}

static bool
index_wants_row(DirectTable *table, const DirectIndex *index, TU_UpdateIndexes which)
{
	if (!index->info->ii_ReadyForInserts ||
		(which != TU_All && !index_is_summarizing(index->info)))
		return false;

	/* With no executor state, no index is partial.  An absent predicate is true. */
	return table->estate == NULL || ExecQual(index->info->ii_PredicateState,
											 GetPerTupleExprContext(table->estate));
}

static IndexUniqueCheck
unique_check(const DirectIndex *index, Contest contest)
{
	if (!index->info->ii_Unique)
		return UNIQUE_CHECK_NO;
	if ((index->is_identity && contest == CONTEST_BOTH_KEYS) ||
		(index->is_second_key && contest != CONTEST_NONE))
		return UNIQUE_CHECK_PARTIAL;
	return UNIQUE_CHECK_YES;
}

/* Indexes the row in write_slot, or returns false if it may have a twin. */
bool
direct_index_row(DirectTable *table, TU_UpdateIndexes which, Contest contest)
{
	TupleTableSlot *slot = table->write_slot;

	if (table->indexes == NULL)
		open_indexes(table);
	if (table->estate != NULL)
	{
		ResetPerTupleExprContext(table->estate);
		GetPerTupleExprContext(table->estate)->ecxt_scantuple = slot;
	}

	for (int i = 0; i < table->index_count; i++)
	{
		DirectIndex *index = &table->indexes[i];
		IndexUniqueCheck check = unique_check(index, contest);
		Datum values[INDEX_MAX_KEYS];
		bool nulls[INDEX_MAX_KEYS];

		if (!index_wants_row(table, index, which))
			continue;
		FormIndexDatum(index->info, slot, table->estate, values, nulls);
		if (!index_insert(index->rel, values, nulls, &slot->tts_tid, table->rel, check,
						  check == UNIQUE_CHECK_YES && index->is_identity, index->info) &&
			check == UNIQUE_CHECK_PARTIAL)
			return false;
	}
	return true;
}

void
direct_close_indexes(DirectTable *table)
{
	for (int i = 0; i < table->index_count; i++)
	{
		index_insert_cleanup(table->indexes[i].rel, table->indexes[i].info);
		index_close(table->indexes[i].rel, NoLock);
	}
	if (table->estate != NULL)
		FreeExecutorState(table->estate);
}
