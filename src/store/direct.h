/*
 * direct.h
 *		Reading and writing the extension's own tables without the executor.
 */
#ifndef IDEM_DIRECT_H
#define IDEM_DIRECT_H

#include "access/htup.h"
#include "utils/snapshot.h"

#include "common/compat.h"

#define DIRECT_MAX_COLUMNS 20
#define DIRECT_MAX_KEY_COLUMNS 4

typedef struct DirectColumn
{
	const char *name;
	Oid type;
} DirectColumn;

/* A table in schema idem, as the install script made it.  Give it static storage. */
typedef struct DirectDefinition
{
	const char *name;
	const DirectColumn *columns;
	int column_count;
	AttrNumber second_key[2]; /* of another unique index in which rivals may meet */

	/* Learned when the table is opened, and forgotten when it is invalidated. */
	bool registered;
	Oid relid;
	uint64 invalidations;
	int key_count;
	AttrNumber key_columns[DIRECT_MAX_KEY_COLUMNS];
	ScanKeyData key_template[DIRECT_MAX_KEY_COLUMNS];

	/* Row types of the first n columns, each made when it is first needed. */
	TupleDesc leading_columns[DIRECT_MAX_COLUMNS + 1];

	/* The last row written, if TransactionIdIsCurrentTransactionId(last_writer). */
	TransactionId last_writer;
	ItemPointerData last_written;
} DirectDefinition;

typedef struct DirectIndex DirectIndex;

/* An open table.  It lives for one call, and never across a user's code. */
typedef struct DirectTable
{
	DirectDefinition *definition;
	MemoryContext context;
	LOCKMODE lock_mode;
	Relation rel;
	Relation primary_key;
	TupleTableSlot *slot;
	SnapshotData dirty;

	/* Each is made when it is first needed. */
	IndexScanDesc scan;
	TupleTableSlot *write_slot;
	DirectIndex *indexes;
	int index_count;
	EState *estate;
} DirectTable;

/* A copy of a row, and who had an interest in it when it was read. */
typedef struct DirectRow
{
	HeapTuple tuple;
	bool uncommitted;	  /* another's insert: never detoast its columns */
	bool own_write;		  /* this transaction wrote this version */
	bool own_lock;		  /* this transaction has locked it */
	TransactionId writer; /* another transaction inserting, updating or deleting it */
	TransactionId locker; /* another transaction that has locked it */
	TransactionId strong_locker; /* one whose lock is more than a key-share lock */
} DirectRow;

/* The keys in which a row may meet a twin, which is then reported and not awaited. */
typedef enum Contest
{
	CONTEST_NONE,
	CONTEST_SECOND_KEY,
	CONTEST_BOTH_KEYS
} Contest;

/* direct_open.c */
extern Oid direct_table_oid(const DirectDefinition *definition);
extern void direct_open(DirectTable *table, DirectDefinition *definition, bool for_write);
extern void direct_close(DirectTable *table);

/* direct_read.c; "key" has the primary key's values, in its order */
extern bool direct_find(DirectTable *table, const Datum *key, DirectRow *row);
extern bool direct_find_surely(DirectTable *table, const Datum *key, DirectRow *row);
extern bool direct_find_visible(DirectTable *table, const Datum *key, DirectRow *row);
extern bool direct_find_last_written(DirectTable *table, DirectRow *row);
extern bool direct_outwait_speculation(DirectTable *table);
extern void direct_copy_row(DirectTable *table, Snapshot snapshot, DirectRow *row);
extern bool direct_row_is_after_snapshot(const DirectRow *row);
extern void direct_end_scan(DirectTable *table);

/* direct_write.c */
extern bool direct_insert_if_absent(DirectTable *table, Datum *values, bool *nulls);
extern bool direct_try_lock(DirectTable *table, const DirectRow *row, LockTupleMode mode);
extern bool direct_replace(DirectTable *table, const DirectRow *row, Datum *values,
						   bool *nulls);
extern void direct_delete(DirectTable *table, const DirectRow *row);

/* direct_index.c */
extern bool direct_index_row(DirectTable *table, TU_UpdateIndexes which, Contest contest);
extern void direct_close_indexes(DirectTable *table);

#endif
