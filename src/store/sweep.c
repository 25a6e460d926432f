/*
 * sweep.c
 *		One pass over a table, deleting the rows whose time has come.
 *
 * There is no index on time, so a pass reads every block, through a ring of buffers
 * that leaves the cache alone.  It reads pages itself and not through a table scan,
 * to test visibility only for the few rows that are due, and to take no predicate
 * locks.
 *
 * It never waits for a row.  One that anybody is writing or has locked, or that this
 * transaction wrote, is left for a later pass.
 *
 * A pass begins where the last one stopped and wraps around, so that passes which
 * are cut short still cover the table between them.  The server's hint for
 * synchronized scans remembers the place; any place would be correct.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/syncscan.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/sweep.h"

/* What stays the same from one pause to the next. */
typedef struct Stretch
{
	Relation rel;
	Snapshot snapshot;
	AttrNumber time_column;
	TimestampTz cutoff;
	TimestampTz pause_at;
} Stretch;

typedef struct DueRow
{
	ItemPointerData tid;
	bool toasted;
} DueRow;

/* The current memory context must outlive the pass. */
void
sweep_begin(Sweep *sweep, int64 max_rows)
{
	*sweep = (Sweep){.max_rows = max_rows,
					 .block_count = InvalidBlockNumber,
					 .strategy = GetAccessStrategy(BAS_BULKREAD)};
}

/* Locks the table for this transaction, for a caller that must neither wait nor fail. */
SweepAccess
sweep_reserve(const DirectDefinition *definition)
{
	Oid relid = direct_table_oid(definition);

	if (!OidIsValid(relid))
		return SWEEP_TABLE_GONE;
	if (!ConditionalLockRelationOid(relid, RowExclusiveLock))
		return SWEEP_TABLE_BUSY;

	/* It may have been dropped just now, or be a user's table of the same name. */
	return OidIsValid(getExtensionOfObject(RelationRelationId, relid)) ? SWEEP_RESERVED
																	   : SWEEP_TABLE_GONE;
}

static bool
is_due(const Stretch *stretch, HeapTuple tuple, Buffer buffer)
{
	bool isnull;
	Datum time = heap_getattr(tuple, stretch->time_column, RelationGetDescr(stretch->rel),
							  &isnull);

	return !isnull && DatumGetTimestampTz(time) <= stretch->cutoff &&
		   HeapTupleSatisfiesVisibility(tuple, stretch->snapshot, buffer) &&
		   !TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data));
}

static int
find_due_rows(const Stretch *stretch, Buffer buffer, DueRow *due)
{
	Page page = BufferGetPage(buffer);
	BlockNumber block = BufferGetBlockNumber(buffer);
	HeapTupleData tuple = {.t_tableOid = RelationGetRelid(stretch->rel)};
	OffsetNumber last;
	int count = 0;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	last = PageGetMaxOffsetNumber(page);
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (!ItemIdIsNormal(item))
			continue;
		tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
		tuple.t_len = ItemIdGetLength(item);
		ItemPointerSet(&tuple.t_self, block, offset);
		if (is_due(stretch, &tuple, buffer))
			due[count++] = (DueRow){tuple.t_self, HeapTupleHasExternal(&tuple)};
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return count;
}

/* Fails if the version was replaced or deleted meanwhile, or is locked, even by us. */
static bool
try_delete(const Stretch *stretch, ItemPointer tid)
{
	TM_FailureData failure;

	return table_tuple_delete(stretch->rel, tid, GetCurrentCommandId(true),
							  stretch->snapshot, InvalidSnapshot, false, &failure,
							  false) == TM_Ok;
}

static bool
must_pause(const Stretch *stretch)
{
	return GetCurrentTimestamp() >= stretch->pause_at;
}

/* Returns false if it stopped before the end of the block. */
static bool
sweep_block(Sweep *sweep, const Stretch *stretch, BlockNumber block)
{
	Buffer buffer = ReadBufferExtended(stretch->rel, MAIN_FORKNUM, block, RBM_NORMAL,
									   sweep->strategy);
	DueRow due[MaxHeapTuplesPerPage];
	int count = find_due_rows(stretch, buffer, due);
	int tried = 0;

	/* The pin keeps the page from being pruned, so each TID still means the same row. */
	while (tried < count && sweep->deleted < sweep->max_rows)
	{
		DueRow *row = &due[tried++];

		if (!try_delete(stretch, &row->tid))
			continue;
		sweep->deleted++;

		/* One toasted value can be thousands of rows. */
		if (row->toasted && must_pause(stretch))
			break;
	}
	ReleaseBuffer(buffer);
	return tried == count;
}

/*
 * Deletes rows whose time_column is at or before the cutoff, until the pass is done
 * or the clock reaches pause_at.  The caller holds RowExclusiveLock.
 */
void
sweep_continue(Sweep *sweep, Relation rel, AttrNumber time_column, TimestampTz cutoff,
			   TimestampTz pause_at)
{
	Stretch stretch = {rel, RegisterSnapshot(GetLatestSnapshot()), time_column, cutoff,
					   pause_at};
	BlockNumber blocks_now = RelationGetNumberOfBlocks(rel);

	CheckCmdReplicaIdentity(rel, CMD_DELETE);
	if (sweep->block_count == InvalidBlockNumber)
	{
		sweep->block_count = blocks_now;
		sweep->first_block = ss_get_location(rel, blocks_now);
	}

	for (;;)
	{
		BlockNumber block;

		sweep->done = sweep->blocks_swept == sweep->block_count ||
					  sweep->deleted == sweep->max_rows;
		if (sweep->done)
			break;

		CHECK_FOR_INTERRUPTS();
		block = ((uint64) sweep->first_block + sweep->blocks_swept) % sweep->block_count;
		ss_report_location(rel, block);

		/* The table may have shrunk during a pause. */
		if (block >= blocks_now || sweep_block(sweep, &stretch, block))
			sweep->blocks_swept++;
		if (must_pause(&stretch))
			break;
	}
	UnregisterSnapshot(stretch.snapshot);
}
