/*
 * statement.c
 *		Statements on a user's table, run as the caller from kept plans.
 *
 * Plans belong to one description of a table, so after DDL they are never found
 * again and age out.  PostgreSQL's plan cache does the rest: it checks privileges at
 * each run, and plans again for another role or search path.  A plan that is running
 * is never freed, since its triggers may come back here.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "lib/ilist.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "rows/statement.h"
#include "rows/value.h"

#define MAX_KEPT_PLANS 256

typedef struct KeptPlan
{
	dlist_node node;
	uint64 table_serial;
	StatementWriter writer;
	SPIPlanPtr plan;
	int running;
	int shape_len;
	char shape[FLEXIBLE_ARRAY_MEMBER];
} KeptPlan;

/* Takes the place of SPI's tuple table, which would cost a memory context per run. */
typedef struct Execution
{
	DestReceiver receiver;
	Statement *statement;
	MemoryContext caller;
	NullableDatum *row;
	uint64 rows_returned;
	uint64 rows_changed;
} Execution;

/* The most recently used comes first. */
static dlist_head kept_plans = DLIST_STATIC_INIT(kept_plans);
static int kept_count;

void
statement_begin(Statement *statement, const Table *table, int max_params,
				StatementWriter writer, const void *writer_arg)
{
	statement->table = table;
	statement->writer = writer;
	statement->writer_arg = writer_arg;
	initStringInfo(&statement->shape);
	statement->params = makeParamList(max_params);
	statement->params->numParams = 0;
}

void
statement_note(Statement *statement, int32 fact)
{
	appendBinaryStringInfo(&statement->shape, (const char *) &fact, sizeof(fact));
}

void
statement_note_text(Statement *statement, const char *fact)
{
	appendBinaryStringInfo(&statement->shape, fact, (int) strlen(fact) + 1);
}

void
statement_bind_as(Statement *statement, Oid type, NullableDatum value)
{
	statement->params->params[statement->params->numParams++] =
		(ParamExternData){.value = value.value,
						  .isnull = value.isnull,
						  .pflags = PARAM_FLAG_CONST,
						  .ptype = type};
	statement_note(statement, (int32) type);
}

void
statement_bind(Statement *statement, const Column *column, NullableDatum value)
{
	statement_bind_as(statement, column->type, value);
	statement_note(statement, column->number);
}

static KeptPlan *
find_plan(const Statement *statement)
{
	dlist_iter iter;

	dlist_foreach(iter, &kept_plans)
	{
		KeptPlan *kept = dlist_container(KeptPlan, node, iter.cur);

		if (kept->table_serial == statement->table->serial &&
			kept->writer == statement->writer &&
			kept->shape_len == statement->shape.len &&
			memcmp(kept->shape, statement->shape.data, kept->shape_len) == 0)
		{
			dlist_move_head(&kept_plans, &kept->node);
			return kept;
		}
	}
	return NULL;
}

static void
forget_oldest_plan(void)
{
	dlist_iter iter;

	dlist_reverse_foreach(iter, &kept_plans)
	{
		KeptPlan *kept = dlist_container(KeptPlan, node, iter.cur);

		if (kept->running == 0)
		{
			dlist_delete(&kept->node);
			kept_count--;
			SPI_freeplan(kept->plan);
			pfree(kept);
			return;
		}
	}
}

static KeptPlan *
make_plan(const Statement *statement)
{
	int count = statement->params->numParams;
	Oid *types = palloc(count * sizeof(Oid));
	StringInfoData sql;
	SPIPlanPtr plan;
	KeptPlan *kept;

	for (int i = 0; i < count; i++)
		types[i] = statement->params->params[i].ptype;
	initStringInfo(&sql);
	statement->writer(&sql, statement->writer_arg);

	/* One plan suits every value of a unique key, but it would lock every partition. */
	plan =
		SPI_prepare_cursor(sql.data, count, types,
						   statement->table->partitioned ? 0 : CURSOR_OPT_GENERIC_PLAN);
	if (plan == NULL)
		elog(ERROR, "SPI_prepare failed: %s", SPI_result_code_string(SPI_result));

	if (kept_count >= MAX_KEPT_PLANS)
		forget_oldest_plan();
	kept = MemoryContextAllocZero(CacheMemoryContext,
								  offsetof(KeptPlan, shape) + statement->shape.len);
	SPI_keepplan(plan);
	kept->plan = plan;
	kept->table_serial = statement->table->serial;
	kept->writer = statement->writer;
	kept->shape_len = statement->shape.len;
	memcpy(kept->shape, statement->shape.data, statement->shape.len);
	dlist_push_head(&kept_plans, &kept->node);
	kept_count++;
	return kept;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	Execution *execution = (Execution *) receiver;
	MemoryContext executor = MemoryContextSwitchTo(execution->caller);

	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
		execution->row[i] = value_in_slot(slot, i + 1);
	MemoryContextSwitchTo(executor);
	execution->rows_returned++;
	return true;
}

static void
start_receiving(DestReceiver *receiver, int operation, TupleDesc desc)
{
}

static void
stop_receiving(DestReceiver *receiver)
{
}

static void
execute(void *arg)
{
	Execution *execution = arg;
	SPIExecuteOptions options = {.params = execution->statement->params,
								 .dest = &execution->receiver};
	KeptPlan *volatile kept = find_plan(execution->statement);

	SPI_connect();
	if (kept == NULL)
		kept = make_plan(execution->statement);

	kept->running++;
	PG_TRY();
	{
		int status = SPI_execute_plan_extended(kept->plan, &options);

		if (status < 0)
			elog(ERROR, "SPI_execute_plan failed: %s", SPI_result_code_string(status));
	}
	PG_FINALLY();
	{
		kept->running--;
	}
	PG_END_TRY();
	execution->rows_changed = SPI_processed;
	SPI_finish();
}

bool
statement_run(Statement *statement, WaitBudget *budget, NullableDatum *row)
{
	Execution execution = {.receiver = {.receiveSlot = receive_row,
										.rStartup = start_receiving,
										.rShutdown = stop_receiving,
										.rDestroy = stop_receiving,
										.mydest = DestTuplestore},
						   .statement = statement,
						   .caller = CurrentMemoryContext,
						   .row = row};
	uint64 rows;

	if (budget != NULL)
		with_lock_timeout(budget, table_wait_subject(statement->table), execute,
						  &execution);
	else
		execute(&execution);
	pfree(statement->shape.data);
	pfree(statement->params);

	/* An old snapshot can show a key's deleted row beside the one that we inserted. */
	rows = Max(execution.rows_returned, execution.rows_changed);
	if (rows > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("key matches more than one row of table \"%s\"",
					   statement->table->name),
				errhint("Retry the transaction, and check the table's unique index."));
	return rows == 1;
}

const char *
sql_column(const Column *column)
{
	return psprintf("t.%s", quote_identifier(column->name));
}

/* Names the operator so that no search path can put another in its place. */
void
sql_equals(StringInfo sql, const Column *column, const char *other)
{
	if (!OidIsValid(column->equality))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("values of column \"%s\" cannot be compared", column->name),
			errdetail("Type %s has no equality operator.", format_type_be(column->type)),
			errhint("Check that this is the column that you meant."));

	/* The operator of enums does not accept a domain over one. */
	if (column->is_enum && column->declared_type != column->type)
	{
		const char *type = format_type_be_qualified(column->type);

		appendStringInfo(sql, "%s::%s OPERATOR(pg_catalog.=) %s::%s", sql_column(column),
						 type, other, type);
	}
	else
		generate_operator_clause(sql, sql_column(column), column->declared_type,
								 column->equality, other, column->type);
}

void
sql_equals_param(StringInfo sql, const Column *column, int param)
{
	sql_equals(sql, column, psprintf("$%d", param));
}
