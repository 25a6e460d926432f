/*
 * direct_write.c
 *		Inserting, locking, replacing and deleting rows.
 *
 * Nothing here waits for another transaction.  A write that would have to reports
 * failure, and the caller looks again to learn whom to wait for.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/direct.h"

/*
 * A row may end early, as rows do that are older than an added column, and the rest reads
 * as null.  One with no null before its end saves the bitmap: 8 bytes here and in WAL.
 */
static TupleDesc
row_type_without_last_nulls(DirectTable *table, const bool *nulls)
{
	int count = table->definition->column_count;
	TupleDesc *type;

	/* A column that was added with a default would read as that. */
	while (nulls[count - 1] &&
		   !TupleDescAttr(RelationGetDescr(table->rel), count - 1)->atthasmissing)
		count--;
	type = &table->definition->leading_columns[count];
	if (*type == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(CacheMemoryContext);

		*type = CreateTemplateTupleDesc(count);
		for (int number = 1; number <= count; number++)
			TupleDescCopyEntry(*type, (AttrNumber) number, RelationGetDescr(table->rel),
							   (AttrNumber) number);
		MemoryContextSwitchTo(caller);
	}
	return *type;
}

static TupleTableSlot *
form_row(DirectTable *table, Datum *values, bool *nulls)
{
	TupleDesc type = row_type_without_last_nulls(table, nulls);
	MemoryContext caller = MemoryContextSwitchTo(table->context);

	if (table->write_slot == NULL)
		table->write_slot =
			MakeSingleTupleTableSlot(RelationGetDescr(table->rel), &TTSOpsHeapTuple);
	ExecStoreHeapTuple(heap_form_tuple(type, values, nulls), table->write_slot, true);
	MemoryContextSwitchTo(caller);
	return table->write_slot;
}

/*
 * Updating a row of our own costs a combo command id until commit, one for each pair
 * of commands.  So rows belong to the calling statement, as an INSERT's would, and
 * however many it claims and finishes, the pair is the same.
 */
static CommandId
command_of_statement(void)
{
	CommandId current = GetCurrentCommandId(true);

	return ActiveSnapshotSet() ? GetActiveSnapshot()->curcid : current;
}

/*
 * Inserts as ON CONFLICT DO NOTHING does, but returns false for an uncommitted twin
 * as well.  The loser of a race withdraws its row at once, so two rivals never wait
 * for each other, and no lock is left behind for the key.
 */
bool
direct_insert_if_absent(DirectTable *table, Datum *values, bool *nulls)
{
	TupleTableSlot *slot = form_row(table, values, nulls);
	TransactionId xid = GetCurrentTransactionId();
	uint32 token = SpeculativeInsertionLockAcquire(xid);
	bool inserted;

	table_tuple_insert_speculative(table->rel, slot, command_of_statement(), 0, NULL,
								   token);
	inserted = direct_index_row(table, TU_All, CONTEST_BOTH_KEYS);
	table_tuple_complete_speculative(table->rel, slot, token, inserted);
	SpeculativeInsertionLockRelease(xid);

	if (inserted)
	{
		table->definition->last_writer = xid;
		table->definition->last_written = slot->tts_tid;
	}
	return inserted;
}

/* A command cannot touch a row that it wrote itself. */
static CommandId
command_for(const DirectRow *row)
{
	if (row->own_write &&
		HeapTupleHeaderGetCmin(row->tuple->t_data) >= GetCurrentCommandId(false))
		CommandCounterIncrement();
	return GetCurrentCommandId(true);
}

/*
 * Locks this very version, or returns false.  A key-share lock succeeds on a
 * version that is being updated too, so its taker must look again afterwards.
 */
bool
direct_try_lock(DirectTable *table, const DirectRow *row, LockTupleMode mode)
{
	TM_FailureData failure;

	/* Others leave an uncommitted row alone, unless they locked its predecessor. */
	if (row->own_write && !TransactionIdIsValid(row->locker))
		return true;
	return table_tuple_lock(table->rel, &row->tuple->t_self, SnapshotAny, table->slot,
							command_for(row), mode, LockWaitSkip, 0, &failure) == TM_Ok;
}

static void
check_written(const DirectTable *table, TM_Result result)
{
	if (result != TM_Ok)
		elog(ERROR, "could not write a locked row of \"idem.%s\": result %d",
			 table->definition->name, (int) result);
}

static Contest
contest_of_successor(const DirectTable *table, const DirectRow *row)
{
	AttrNumber second_key = table->definition->second_key[0];

	return second_key != InvalidAttrNumber &&
				   heap_attisnull(row->tuple, second_key, RelationGetDescr(table->rel))
			   ? CONTEST_SECOND_KEY
			   : CONTEST_NONE;
}

/*
 * The caller has locked the row, and does not change its primary key.  Returns false if
 * the row gains a second key that a twin may have.  An update cannot be withdrawn, so
 * the caller must then raise an error.
 */
bool
direct_replace(DirectTable *table, const DirectRow *row, Datum *values, bool *nulls)
{
	TupleTableSlot *slot = form_row(table, values, nulls);
	TM_FailureData failure;
	LockTupleMode mode;
	TU_UpdateIndexes which;

	CheckCmdReplicaIdentity(table->rel, CMD_UPDATE);
	check_written(table,
				  table_tuple_update(table->rel, &row->tuple->t_self, slot,
									 command_for(row), SnapshotAny, InvalidSnapshot, true,
									 &failure, &mode, &which));
	return which == TU_None ||
		   direct_index_row(table, which, contest_of_successor(table, row));
}

/* The caller has locked the row exclusively. */
void
direct_delete(DirectTable *table, const DirectRow *row)
{
	TM_FailureData failure;

	CheckCmdReplicaIdentity(table->rel, CMD_DELETE);
	check_written(table, table_tuple_delete(table->rel, &row->tuple->t_self,
											command_for(row), SnapshotAny,
											InvalidSnapshot, true, &failure, false));
}
