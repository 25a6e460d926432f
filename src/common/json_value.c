/*
 * json_value.c
 *		Turning a member of a JSON object into an argument or a column's value.
 *
 * The rules are those of jsonb_populate_record(), which does the work for arrays,
 * rows and JSON types.  Scalars go straight to the type's input function, which is
 * several times faster.  Domain checks run, as the caller.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "common/json_value.h"

Jsonb *
jsonb_of_cstring(const char *json)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
}

/* Calls jsonb_populate_record(ROW(NULL::type), {"v": value}) and returns column v. */
static NullableDatum
populate_column(JsonbValue *value, Oid type, int32 typmod)
{
	TupleDesc desc = CreateTemplateTupleDesc(1);
	JsonbPair member = {.key = {.type = jbvString, .val.string = {.len = 1, .val = "v"}},
						.value = *value};
	JsonbParseState *state = NULL;
	NullableDatum column = {.isnull = true};
	FmgrInfo populate;
	Datum row;

	TupleDescInitEntry(desc, 1, "v", type, typmod, 0);
	row = HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(desc), &column.value, &column.isnull));

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	pushJsonbValue(&state, WJB_KEY, &member.key);
	pushJsonbValue(&state, WJB_VALUE, &member.value);
	value = pushJsonbValue(&state, WJB_END_OBJECT, NULL);

	fmgr_info(F_JSONB_POPULATE_RECORD, &populate);
	fmgr_info_set_expr(
		(Node *) makeFuncExpr(F_JSONB_POPULATE_RECORD, RECORDOID,
							  list_make2(makeNullConst(RECORDOID, -1, InvalidOid),
										 makeNullConst(JSONBOID, -1, InvalidOid)),
							  InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
		&populate);
	row = FunctionCall2(&populate, row, JsonbPGetDatum(JsonbValueToJsonb(value)));
	column.value = GetAttributeByNum(DatumGetHeapTupleHeader(row), 1, &column.isnull);
	return column;
}

static char *
scalar_text(const JsonbValue *value, Oid base_type)
{
	switch (value->type)
	{
		case jbvString:
			return pnstrdup(value->val.string.val, value->val.string.len);
		case jbvBool:
			return pstrdup(value->val.boolean ? "true" : "false");
		case jbvNumeric:
			/* Some JSON writers spell the integer 2 as 2.0. */
			if (base_type == INT2OID || base_type == INT4OID || base_type == INT8OID)
				return numeric_normalize(value->val.numeric);
			return DatumGetCString(
				DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
		default:
			return NULL;
	}
}

/* JSON null becomes SQL NULL. */
NullableDatum
json_value_as(JsonbValue *value, Oid type, int32 typmod)
{
	Oid base_type = getBaseType(type);
	Oid input;
	Oid io_param;
	char *spelling;

	if (value->type == jbvBinary || base_type == JSONBOID || base_type == JSONOID)
		return populate_column(value, type, typmod);

	spelling = scalar_text(value, base_type);
	getTypeInputInfo(type, &input, &io_param);
	return (NullableDatum){OidInputFunctionCall(input, spelling, io_param, typmod),
						   spelling == NULL};
}
