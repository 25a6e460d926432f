/*
 * statement.h
 *		Statements on a user's table, run as the caller from kept plans.
 *
 * A caller binds values and notes whatever else decides the statement's text.
 * Together these are the statement's shape.  The writer, which produces the text,
 * is called only for a shape that has no plan yet.
 */
#ifndef IDEM_STATEMENT_H
#define IDEM_STATEMENT_H

#include "lib/stringinfo.h"
#include "nodes/params.h"

#include "rows/table.h"

typedef void (*StatementWriter)(StringInfo sql, const void *arg);

typedef struct Statement
{
	const Table *table;
	StatementWriter writer;
	const void *writer_arg;
	StringInfoData shape;
	ParamListInfo params;
} Statement;

extern void statement_begin(Statement *statement, const Table *table, int max_params,
							StatementWriter writer, const void *writer_arg);
extern void statement_bind(Statement *statement, const Column *column,
						   NullableDatum value);
extern void statement_bind_as(Statement *statement, Oid type, NullableDatum value);
extern void statement_note(Statement *statement, int32 fact);
extern void statement_note_text(Statement *statement, const char *fact);

/*
 * Returns whether the statement found or changed a row, and copies the columns that
 * it returned into "row", in the caller's memory.  With a budget, a wait for a lock
 * ends in ID001; with NULL it is as long as in plain SQL.
 */
extern bool statement_run(Statement *statement, WaitBudget *budget, NullableDatum *row);

/* For writers.  They call the table "t", and number parameters in the order bound. */
extern const char *sql_column(const Column *column);
extern void sql_equals(StringInfo sql, const Column *column, const char *other);
extern void sql_equals_param(StringInfo sql, const Column *column, int param);

#endif
