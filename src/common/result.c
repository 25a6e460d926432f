/*
 * result.c
 *		Forming the results of functions declared RETURNS TABLE.
 *
 * Deriving a row type from the catalog costs as much as a replay, and fn_extra
 * lasts for only one statement, so row types are kept for the life of the backend.
 * A function's result type cannot change without its OID changing.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "common/result.h"

#define MAX_RESULT_COLUMNS 8

typedef struct RowType
{
	Oid function;
	TupleDesc desc;
} RowType;

static HTAB *row_types;

static TupleDesc
row_type_of(FunctionCallInfo fcinfo)
{
	Oid function = fcinfo->flinfo->fn_oid;
	RowType *entry;
	TupleDesc desc;
	MemoryContext caller;

	if (row_types == NULL)
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(RowType)};

		row_types =
			hash_create("idempotency row types", 32, &control, HASH_ELEM | HASH_BLOBS);
	}
	entry = hash_search(row_types, &function, HASH_FIND, NULL);
	if (entry != NULL)
		return entry->desc;

	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	caller = MemoryContextSwitchTo(TopMemoryContext);
	desc = CreateTupleDescCopy(BlessTupleDesc(desc));
	MemoryContextSwitchTo(caller);

	entry = hash_search(row_types, &function, HASH_ENTER, NULL);
	entry->desc = desc;
	return desc;
}

static void
split_columns(TupleDesc desc, const NullableDatum *columns, int count, Datum *values,
			  bool *nulls)
{
	if (count != desc->natts || count > MAX_RESULT_COLUMNS)
		elog(ERROR, "incorrect number of output arguments");
	for (int i = 0; i < count; i++)
	{
		values[i] = columns[i].value;
		nulls[i] = columns[i].isnull;
	}
}

/* The executor takes a plain return from a set-returning function as a set of one. */
Datum
result_row(FunctionCallInfo fcinfo, const NullableDatum *columns, int count)
{
	TupleDesc desc = row_type_of(fcinfo);
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];

	split_columns(desc, columns, count, values, nulls);
	return HeapTupleGetDatum(heap_form_tuple(desc, values, nulls));
}

void
result_set_begin(FunctionCallInfo fcinfo)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	TupleDesc desc = row_type_of(fcinfo);
	MemoryContext caller;

	if (set == NULL || !IsA(set, ReturnSetInfo) ||
		!(set->allowedModes & SFRM_Materialize))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set-valued function called in context that cannot accept a set"));

	caller = MemoryContextSwitchTo(set->econtext->ecxt_per_query_memory);
	set->returnMode = SFRM_Materialize;
	set->setDesc = CreateTupleDescCopy(desc);
	set->setResult = tuplestore_begin_heap(
		(set->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
	MemoryContextSwitchTo(caller);
}

void
result_set_add(FunctionCallInfo fcinfo, const NullableDatum *columns, int count)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];

	split_columns(set->setDesc, columns, count, values, nulls);
	tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}
