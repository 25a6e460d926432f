/*
 * direct_scan.c
 *		Finding rows by the leading text columns of any index, and locking with a wait.
 *
 * As in direct_read.c, a writer sees the latest rows and takes no predicate locks.
 * If one of them is newer than a REPEATABLE READ snapshot it raises 40001, so that
 * what it decides agrees with what the rest of its transaction can see.
 *
 * Rows are copied into the current memory context.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/direct_scan.h"

void
raise_concurrent_change(const DirectTable *table)
{
	ereport(
		ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
		errmsg("could not serialize access due to concurrent update"),
		errdetail("Another transaction wrote to \"idem.%s\".", table->definition->name),
		errhint("Retry the transaction."));
}

static void
check_snapshot(const DirectTable *table, const DirectRow *row)
{
	if (direct_row_is_after_snapshot(row))
		raise_concurrent_change(table);
}

/* By name each time, since REINDEX CONCURRENTLY hands the name to a new index. */
static Relation
open_index(DirectTable *table, const char *name)
{
	Oid oid = get_relname_relid(name, RelationGetNamespace(table->rel));
	Relation index = OidIsValid(oid) ? index_open(oid, table->lock_mode) : NULL;

	if (index == NULL || !index->rd_index->indisvalid ||
		index->rd_index->indrelid != RelationGetRelid(table->rel))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot use table \"idem.%s\" without its index \"%s\"",
					   table->definition->name, name),
				errhint("Make the index again, as the extension's script does."));
	return index;
}

static List *
scan(DirectTable *table, const DirectSearch *search, Snapshot snapshot)
{
	Relation index =
		search->index ? open_index(table, search->index) : table->primary_key;
	ScanKeyData keys[DIRECT_MAX_KEY_COLUMNS];
	IndexScanDesc index_scan;
	List *rows = NIL;
	int count = 0;

	for (int i = 0; i < search->key_count; i++)
	{
		Bytes key = search->key[i];

		if (key.data != NULL)
			ScanKeyInit(&keys[count++], (AttrNumber) (i + 1), BTEqualStrategyNumber,
						F_TEXTEQ,
						PointerGetDatum(cstring_to_text_with_len(key.data, key.len)));
	}

	index_scan = index_beginscan(table->rel, index, snapshot, NULL, count, 0);
	index_rescan(index_scan, keys, count, NULL, 0);
	while (index_getnext_slot(index_scan, ForwardScanDirection, table->slot))
	{
		if (snapshot == &table->dirty && direct_outwait_speculation(table))
		{
			index_rescan(index_scan, keys, count, NULL, 0);
			rows = NIL;
			continue;
		}
		rows = lappend(rows, palloc(sizeof(DirectRow)));
		direct_copy_row(table, snapshot, llast(rows));
		if (search->first_only)
			break;
		CHECK_FOR_INTERRUPTS();
	}
	ExecClearTuple(table->slot);
	index_endscan(index_scan);
	if (search->index != NULL)
		index_close(index, NoLock);
	return rows;
}

static List *
scan_in_snapshot(DirectTable *table, const DirectSearch *search,
				 Snapshot (*get_snapshot)(void))
{
	Snapshot snapshot;
	List *rows;

	CommandCounterIncrement();
	snapshot = RegisterSnapshot(get_snapshot());
	rows = scan(table, search, snapshot);
	UnregisterSnapshot(snapshot);
	return rows;
}

/* Finds what a SELECT would find now. */
List *
direct_scan_visible(DirectTable *table, const DirectSearch *search)
{
	return scan_in_snapshot(table, search, GetTransactionSnapshot);
}

/* Finds the latest rows.  It is exact only under a lock that keeps their writers out. */
List *
direct_scan_guarded(DirectTable *table, const DirectSearch *search)
{
	List *rows = scan(table, search, SnapshotSelf);
	ListCell *cell;

	foreach(cell, rows)
		check_snapshot(table, lfirst(cell));
	return rows;
}

/*
 * Finds a committed row, or one of our own, after waiting if need be for
 * whoever is inserting it.  Unless the row is "expected" this can miss one that is
 * being updated, so the caller must rely on the index to refuse a twin.
 */
DirectRow *
direct_await_committed(DirectTable *table, const DirectSearch *search, bool expected,
					   WaitBudget *budget, WaitSubject subject)
{
	for (;;)
	{
		List *rows = scan(table, search, &table->dirty);
		ListCell *cell;

		if (rows == NIL && expected)
			rows = scan_in_snapshot(table, search, GetLatestSnapshot);
		if (rows == NIL)
			return NULL;
		foreach(cell, rows)
		{
			if (!((DirectRow *) lfirst(cell))->uncommitted)
				return lfirst(cell);
		}
		direct_end_scan(table);
		wait_for_transaction(budget, subject, ((DirectRow *) linitial(rows))->writer);
	}
}

/* Finds a row by its primary key and locks it for an update, or returns false. */
bool
direct_await_lock(DirectTable *table, const Datum *key, DirectRow *row,
				  WaitBudget *budget, WaitSubject subject)
{
	while (direct_find_surely(table, key, row))
	{
		TransactionId rival =
			TransactionIdIsValid(row->writer) ? row->writer : row->locker;

		if (TransactionIdIsValid(rival))
		{
			direct_end_scan(table);
			wait_for_transaction(budget, subject, rival);
		}
		else if (direct_try_lock(table, row, LockTupleNoKeyExclusive))
		{
			check_snapshot(table, row);
			return true;
		}
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}
