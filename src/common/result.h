/*
 * result.h
 *		Forming the results of functions declared RETURNS TABLE.
 */
#ifndef IDEM_RESULT_H
#define IDEM_RESULT_H

#include "fmgr.h"

#define SQL_NULL ((NullableDatum){.isnull = true})

static inline NullableDatum
not_null(Datum value)
{
	return (NullableDatum){.value = value};
}

static inline NullableDatum
null_unless(bool present, Datum value)
{
	return (NullableDatum){.value = value, .isnull = !present};
}

static inline Datum
result_value(FunctionCallInfo fcinfo, NullableDatum value)
{
	fcinfo->isnull = value.isnull;
	return value.value;
}

/* Exactly one row: return what this returns. */
extern Datum result_row(FunctionCallInfo fcinfo, const NullableDatum *columns, int count);

/* Any number of rows: begin, add each, and return (Datum) 0. */
extern void result_set_begin(FunctionCallInfo fcinfo);
extern void result_set_add(FunctionCallInfo fcinfo, const NullableDatum *columns,
						   int count);

#endif
