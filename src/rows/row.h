/*
 * row.h
 *		One row of a user's table: naming it, reading it and locking it.
 */
#ifndef IDEM_ROW_H
#define IDEM_ROW_H

#include "rows/statement.h"
#include "rows/value.h"

typedef struct RowId
{
	const Table *table;
	const UniqueKey *key;
	Datum *values; /* one for each column of the key; never null */
} RowId;

/* From a value of any type.  A key of several columns takes JSON, as jsonb or text. */
extern RowId row_id(const Table *table, const UniqueKey *key, Datum value, Oid type);
extern RowId arg_row_id(FunctionCallInfo fcinfo, int n, const char *name,
						const Table *table, const UniqueKey *key);

/*
 * The id as text that no setting, spelling of a number or renamed column changes:
 * 42, or ["1", "A1"] for a key of several columns.  row_id() reads it back.
 */
extern char *row_id_text(const RowId *id);
extern int row_id_compare(const RowId *a, const RowId *b);

/*
 * These fill "values" with the columns, or return false if the caller can see no such
 * row.  They also respell the id as the row does, which matters for a type like
 * citext.  The lock is FOR NO KEY UPDATE, and the budget is as for statement_run().
 */
extern bool row_read(RowId *id, const Column *const *columns, int count,
					 NullableDatum *values);
extern bool row_lock(RowId *id, const Column *const *columns, int count,
					 NullableDatum *values, WaitBudget *budget);

pg_noreturn extern void raise_row_not_found(const RowId *id);
pg_noreturn extern void raise_write_skipped(const Table *table);

/* For other statements on the row.  The id must be their first parameters. */
extern void statement_bind_id(Statement *statement, const RowId *id);
extern void sql_where_id(StringInfo sql, const RowId *id);

#endif
