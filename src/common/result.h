/*
 * result.h
 *		Forming the results of functions declared RETURNS TABLE.
 */
#ifndef IDEM_RESULT_H
#define IDEM_RESULT_H

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "common/bytes.h"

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

static inline NullableDatum
nullable_text(Bytes value)
{
	if (value.data == NULL)
		return SQL_NULL;
	return not_null(PointerGetDatum(cstring_to_text_with_len(value.data, value.len)));
}

static inline NullableDatum
nullable_numeric(Numeric value)
{
	return null_unless(value != NULL, NumericGetDatum(value));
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
