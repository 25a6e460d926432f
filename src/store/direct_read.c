/*
 * direct_read.c
 *		Finding a row by its primary key.
 *
 * Writers look through a dirty snapshot.  It shows the latest version whatever the
 * isolation level, shows an uncommitted twin without waiting for it, and takes no
 * predicate locks, so that different keys never conflict under SERIALIZABLE.
 *
 * Rows are copied into the current memory context.  The calling statement's
 * snapshot keeps a version that we saw, and its toast, from being vacuumed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/multixact.h"
#include "access/relscan.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/snapmgr.h"

#include "store/direct.h"

static void
note_locker(DirectRow *row, TransactionId xid, bool key_share)
{
	if (TransactionIdIsCurrentTransactionId(xid))
		row->own_lock = true;
	else if (TransactionIdIsInProgress(xid))
	{
		row->locker = xid;
		if (!key_share)
			row->strong_locker = xid;
	}
}

/* No snapshot reports those who have only locked a row. */
static void
note_lockers(DirectRow *row)
{
	HeapTupleHeader header = row->tuple->t_data;
	uint16 infomask = header->t_infomask;
	MultiXactMember *members;
	int count;

	if ((infomask & HEAP_XMAX_INVALID) || HEAP_LOCKED_UPGRADED(infomask))
		return;
	if (!(infomask & HEAP_XMAX_IS_MULTI))
	{
		if (HEAP_XMAX_IS_LOCKED_ONLY(infomask))
			note_locker(row, HeapTupleHeaderGetRawXmax(header),
						HEAP_XMAX_IS_KEYSHR_LOCKED(infomask));
		return;
	}

	count = GetMultiXactIdMembers(HeapTupleHeaderGetRawXmax(header), &members, false,
								  HEAP_XMAX_IS_LOCKED_ONLY(infomask));
	for (int i = 0; i < count; i++)
	{
		if (!ISUPDATE_from_mxstatus(members[i].status))
			note_locker(row, members[i].xid,
						members[i].status == MultiXactStatusForKeyShare);
	}
}

/* Copies the slot's row under the buffer's lock, since others may change its header. */
void
direct_copy_row(DirectTable *table, Snapshot snapshot, DirectRow *row)
{
	BufferHeapTupleTableSlot *slot = (BufferHeapTupleTableSlot *) table->slot;

	LockBuffer(slot->buffer, BUFFER_LOCK_SHARE);
	*row = (DirectRow){.tuple = heap_copytuple(slot->base.tuple)};
	LockBuffer(slot->buffer, BUFFER_LOCK_UNLOCK);

	row->own_write =
		TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->tuple->t_data));
	if (!RecoveryInProgress())
		note_lockers(row);
	if (snapshot == &table->dirty)
	{
		row->uncommitted = TransactionIdIsValid(snapshot->xmin);
		row->writer = row->uncommitted ? snapshot->xmin : snapshot->xmax;
	}
}

static IndexScanDesc
begin_scan(DirectTable *table, Snapshot snapshot)
{
	return index_beginscan(table->rel, table->primary_key, snapshot, NULL,
						   table->definition->key_count, 0);
}

static void
aim_scan(DirectTable *table, IndexScanDesc scan, const Datum *key)
{
	DirectDefinition *definition = table->definition;

	/* index_rescan() copies the keys, so the template can carry the values. */
	for (int i = 0; i < definition->key_count; i++)
		definition->key_template[i].sk_argument = key[i];
	index_rescan(scan, definition->key_template, definition->key_count, NULL, 0);
	ItemPointerSetInvalid(&scan->xs_heaptid);
}

/* A B-tree scan allocates when it first meets a dead row, and keeps that to its end. */
static bool
advance_scan(DirectTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	bool found = index_getnext_slot(table->scan, ForwardScanDirection, table->slot);

	MemoryContextSwitchTo(caller);
	return found;
}

/* Drops the scan and its buffer pins, which would hold up VACUUM during a wait. */
void
direct_end_scan(DirectTable *table)
{
	ExecClearTuple(table->slot);
	if (table->scan != NULL)
		index_endscan(table->scan);
	table->scan = NULL;
}

/*
 * If the dirty snapshot has just shown a speculative row, waits for its inserter, who
 * confirms or withdraws it without waiting for us.  The scan must then start over.
 */
bool
direct_outwait_speculation(DirectTable *table)
{
	if (!TransactionIdIsValid(table->dirty.xmin) || table->dirty.speculativeToken == 0)
		return false;
	SpeculativeInsertionWait(table->dirty.xmin, table->dirty.speculativeToken);
	CHECK_FOR_INTERRUPTS();
	return true;
}

/*
 * Finds the latest version of a row, preferring a committed one to its uncommitted
 * successor.  It can miss a row whose update commits during the scan, which is
 * harmless to a caller that goes on to direct_insert_if_absent().
 */
bool
direct_find(DirectTable *table, const Datum *key, DirectRow *row)
{
	bool found = false;

	if (table->scan == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(table->context);

		table->scan = begin_scan(table, &table->dirty);
		MemoryContextSwitchTo(caller);
	}

	aim_scan(table, table->scan, key);
	while (advance_scan(table))
	{
		if (direct_outwait_speculation(table))
		{
			aim_scan(table, table->scan, key);
			found = false;
			continue;
		}
		direct_copy_row(table, &table->dirty, row);
		found = true;
		if (!row->uncommitted)
			break;
	}
	return found;
}

/*
 * Does a snapshot taken now see the row?  The scan is not given that snapshot, with
 * which it would take predicate locks.
 */
static bool
exists_now(DirectTable *table, const Datum *key)
{
	IndexScanDesc scan = begin_scan(table, SnapshotAny);
	Snapshot latest;
	bool found = false;

	CommandCounterIncrement();
	latest = RegisterSnapshot(GetLatestSnapshot());
	aim_scan(table, scan, key);
	while (!found && index_getnext_slot(scan, ForwardScanDirection, table->slot))
		found = table_tuple_satisfies_snapshot(table->rel, table->slot, latest);
	index_endscan(scan);
	UnregisterSnapshot(latest);
	return found;
}

/*
 * As direct_find(), but false means that the row is really not there.  A scan that
 * misses a row has at least met the index entry of its old version, which our snapshot
 * keeps in place, so one that met no entry needs no second look.
 */
bool
direct_find_surely(DirectTable *table, const Datum *key, DirectRow *row)
{
	while (!direct_find(table, key, row))
	{
		CHECK_FOR_INTERRUPTS();
		if (!ItemPointerIsValid(&table->scan->xs_heaptid) || !exists_now(table, key))
			return false;
	}
	return true;
}

/* Finds what a SELECT would find now. */
bool
direct_find_visible(DirectTable *table, const Datum *key, DirectRow *row)
{
	Snapshot snapshot;
	IndexScanDesc scan;
	bool found;

	/* Writers go past their snapshot, which then still shows an older version too. */
	if (IsolationUsesXactSnapshot() && TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		direct_find(table, key, row) && row->own_write)
		return true;

	CommandCounterIncrement();
	snapshot = RegisterSnapshot(GetTransactionSnapshot());
	scan = begin_scan(table, snapshot);
	aim_scan(table, scan, key);
	found = index_getnext_slot(scan, ForwardScanDirection, table->slot);
	if (found)
		direct_copy_row(table, snapshot, row);
	index_endscan(scan);
	UnregisterSnapshot(snapshot);
	return found;
}

/*
 * Finds the row that this transaction wrote last, without the index.  It is nearly
 * always the one that a finish wants; the caller checks.  Fetching as an index scan
 * does gives the page its chance to be pruned.
 */
bool
direct_find_last_written(DirectTable *table, DirectRow *row)
{
	ItemPointerData tid = table->definition->last_written;
	IndexFetchTableData *fetch;
	bool call_again = false;
	bool found;

	if (!TransactionIdIsCurrentTransactionId(table->definition->last_writer))
		return false;

	fetch = table_index_fetch_begin(table->rel);
	found = table_index_fetch_tuple(fetch, &tid, &table->dirty, table->slot, &call_again,
									NULL);
	if (found)
		direct_copy_row(table, &table->dirty, row);
	table_index_fetch_end(fetch);
	return found && row->own_write;
}

/* Did another transaction commit this version after a REPEATABLE READ snapshot? */
bool
direct_row_is_after_snapshot(const DirectRow *row)
{
	return IsolationUsesXactSnapshot() && !row->uncommitted && !row->own_write &&
		   XidInMVCCSnapshot(HeapTupleHeaderGetXmin(row->tuple->t_data),
							 GetTransactionSnapshot());
}
