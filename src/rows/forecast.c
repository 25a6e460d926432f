/*
 * forecast.c
 *		The values that an INSERT will store, worked out before it runs.
 *
 * ON CONFLICT DO NOTHING does not say which row it met, so idem_insert() must know
 * the new row's key to find it.  Expressions run as the caller, under the lock that
 * table_resolve() took, and results are in the caller's memory.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "common/result.h"
#include "rows/forecast.h"

/* "inputs" holds the columns that the expression reads, if any. */
static NullableDatum
evaluate(const Column *column, Node *expression, TupleTableSlot *inputs)
{
	EState *estate = CreateExecutorState();
	ExprContext *context = GetPerTupleExprContext(estate);
	NullableDatum result;

	context->ecxt_scantuple = inputs;
	result.value = ExecEvalExprSwitchContext(ExecPrepareExpr((Expr *) expression, estate),
											 context, &result.isnull);
	if (!result.isnull)
		result.value =
			datumCopy(result.value, get_typbyval(column->type), get_typlen(column->type));
	FreeExecutorState(estate);
	return result;
}

NullableDatum
forecast_stored(const Column *column, NullableDatum value)
{
	Const *given;

	if (value.isnull || column->typmod < 0)
		return value;
	given = makeConst(column->type, -1, column->collation, get_typlen(column->type),
					  value.value, false, get_typbyval(column->type));
	return evaluate(column,
					coerce_to_target_type(NULL, (Node *) given, column->type,
										  column->type, column->typmod,
										  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1),
					NULL);
}

static NullableDatum
forecast_generated(const Table *table, TupleDesc desc, const Column *column,
				   Node *expression, Assignments *data)
{
	TupleTableSlot *inputs = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
	Bitmapset *read = NULL;
	NullableDatum result;

	pull_varattnos(expression, 1, &read);
	ExecStoreAllNullTuple(inputs);
	for (int i = 0; i < table->column_count; i++)
	{
		const Column *input = &table->columns[i];

		if (bms_is_member(input->number - FirstLowInvalidHeapAttributeNumber, read))
		{
			NullableDatum value = forecast_column(table, input, data);

			inputs->tts_values[input->number - 1] = value.value;
			inputs->tts_isnull[input->number - 1] = value.isnull;
		}
	}
	result = evaluate(column, expression, inputs);
	ExecDropSingleTupleTableSlot(inputs);
	return result;
}

NullableDatum
forecast_column(const Table *table, const Column *column, Assignments *data)
{
	int position = assignments_find(data, column);
	NullableDatum result = SQL_NULL;
	Form_pg_attribute attribute;
	Relation relation;
	Node *expression;

	if (position >= 0)
		return forecast_stored(column, data->values[position]);

	relation = relation_open(table->oid, NoLock);
	attribute = TupleDescAttr(RelationGetDescr(relation), column->number - 1);
	if (attribute->attidentity)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("identity column \"%s\" cannot tell a duplicate", column->name),
				errdetail("It gets a new value in every call."),
				errhint("Name the columns of a business key in unique_by."));

	expression = build_column_default(relation, column->number);
	if (attribute->attgenerated)
		result = forecast_generated(table, RelationGetDescr(relation), column, expression,
									data);
	else if (expression != NULL)
	{
		result = evaluate(column, expression, NULL);
		data->columns[data->count] = column;
		data->values[data->count++] = result;
	}
	relation_close(relation, NoLock);
	return result;
}
