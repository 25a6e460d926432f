/*
 * table.h
 *		What we know about a user's table: its columns and its unique keys.
 *
 * A Table and all that it points to last as long as the memory context in which it was
 * resolved.  DDL makes them stale, so resolve the table again in each call.
 */
#ifndef IDEM_TABLE_H
#define IDEM_TABLE_H

#include "fmgr.h"
#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

#include "common/bytes.h"
#include "common/wait.h"

typedef struct Column
{
	const char *name;
	AttrNumber number;
	Oid declared_type;
	Oid type;	  /* under any domains: the type of the values that we pass around */
	int32 typmod; /* of the column, or of its domain */
	Oid collation;
	Oid equality; /* the type's = operator, if it has one */
	bool is_enum;
} Column;

/* A valid unique index on plain columns, checked at once, that agrees with their =. */
typedef struct UniqueKey
{
	Oid index;
	bool primary;
	bool partial;
	int count;
	const Column *columns[INDEX_MAX_KEYS]; /* in the table's order */
} UniqueKey;

typedef struct Table
{
	Oid oid;
	uint64 serial; /* new each time that the table is described; plans hang on it */
	const char *schema;
	const char *name;
	const char *sql_name; /* qualified and quoted */
	bool partitioned;
	bool may_have_heirs; /* by INHERITS, which no unique index spans */
	bool has_deferrable_index;
	bool names_types; /* its statements may spell out the name of an enum */
	int column_count;
	Column *columns;
	List *keys;

	/* The description's own memory, and what machine_trigger.c keeps in it. */
	MemoryContext memory;
	List **parsed_machines;
} Table;

/*
 * Both lock the table until the transaction ends; RowExclusiveLock suits a caller that
 * may write.  With a budget the wait ends in ID001, and with NULL it is unbounded.
 * Privileges are checked when a statement runs, not here.
 */
extern void table_lock(Oid oid, LOCKMODE mode, WaitBudget *budget);
extern const Table *table_resolve(Oid oid, LOCKMODE mode, WaitBudget *budget);

/* Only table_cache.c, which has the two above, calls this. */
extern Table table_describe(Oid oid);

/* Names are exact, as in the catalog.  A missing column raises 42703. */
extern const Column *table_column(const Table *table, const char *name);
extern const Column *table_column_named(const Table *table, Bytes name);

/* The key of that one column, or the primary key for NULL.  Raises 22023 if none. */
extern const UniqueKey *table_key(const Table *table, const char *id_column);
extern void table_refuse_heirs(const Table *table);

extern WaitSubject table_wait_subject(const Table *table);

#endif
