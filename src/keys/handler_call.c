/*
 * handler_call.c
 *		Calling a handler, and turning its result into jsonb.
 *
 * The call is evaluated as an expression, which honours STRICT, SECURITY DEFINER and
 * SET clauses as a query would, without the cost of starting one.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"

#include "common/args.h"
#include "common/result.h"
#include "keys/handler.h"

static NullableDatum
to_jsonb_of(NullableDatum value, Oid type)
{
	FmgrInfo convert;

	if (value.isnull || type == JSONBOID)
		return value;

	/* to_jsonb() learns its argument's type from the calling expression. */
	fmgr_info(F_TO_JSONB, &convert);
	fmgr_info_set_expr(
		(Node *) makeFuncExpr(F_TO_JSONB, JSONBOID,
							  list_make1(makeNullConst(type, -1, InvalidOid)), InvalidOid,
							  InvalidOid, COERCE_EXPLICIT_CALL),
		&convert);
	return not_null(FunctionCall1(&convert, value.value));
}

static NullableDatum
call_for_value(FuncExpr *call, ExprContext *context)
{
	NullableDatum result;

	result.value =
		ExecEvalExpr(ExecInitExpr((Expr *) call, NULL), context, &result.isnull);
	return to_jsonb_of(result, call->funcresulttype);
}

/* The element must outlive the row, because the array being built points into it. */
static Size
append_element(JsonbParseState **array, NullableDatum element)
{
	JsonbValue value = {.type = jbvNull};
	Size size = sizeof(JEntry);

	if (!element.isnull)
	{
		Jsonb *copy = DatumGetJsonbPCopy(element.value);

		JsonbToJsonbValue(copy, &value);
		size = VARSIZE(copy) - VARHDRSZ;
	}
	pushJsonbValue(array, WJB_ELEM, &value);
	return size;
}

static NullableDatum
call_for_set(FuncExpr *call, ExprContext *context)
{
	SetExprState *set = ExecInitFunctionResultSet((Expr *) call, context, NULL);
	MemoryContext caller = CurrentMemoryContext;
	JsonbParseState *array = NULL;
	ExprDoneCond done = ExprMultipleResult;
	Size size = 0;

	pushJsonbValue(&array, WJB_BEGIN_ARRAY, NULL);
	while (done == ExprMultipleResult)
	{
		NullableDatum row;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(context);
		MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
		row.value = ExecMakeFunctionResultSet(set, context, caller, &row.isnull, &done);
		if (done != ExprEndResult)
			row = to_jsonb_of(row, call->funcresulttype);
		MemoryContextSwitchTo(caller);

		if (done != ExprEndResult)
			size += append_element(&array, row);

		/* Stops an endless set before memory runs out.  The exact check comes later. */
		if (size > 2 * (Size) MAX_PAYLOAD_BYTES)
			check_payload_bytes(size, "response");
	}
	return not_null(
		JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&array, WJB_END_ARRAY, NULL))));
}

NullableDatum
handler_call(FuncExpr *call)
{
	ExprContext *context = CreateStandaloneExprContext();
	NullableDatum response =
		call->funcretset ? call_for_set(call, context) : call_for_value(call, context);

	if (!response.isnull)
	{
		check_payload_size(response.value, "response");

		/* It may point into the context, or at toast that the handler has deleted. */
		response.value = JsonbPGetDatum(DatumGetJsonbPCopy(response.value));
	}
	FreeExprContext(context, true);
	return response;
}
