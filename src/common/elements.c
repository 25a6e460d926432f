/*
 * elements.c
 *		Reading an array argument that may hold no nulls.
 *
 * The elements point into the argument, or into a copy in the caller's memory.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/lsyscache.h"

#include "common/args.h"
#include "common/elements.h"

Elements
arg_elements(FunctionCallInfo fcinfo, int n, const char *name, int max_count)
{
	ArrayType *array = DatumGetArrayTypeP(arg_required(fcinfo, n, name));
	Elements elements = {.type = ARR_ELEMTYPE(array),
						 .count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))};
	int16 len;
	bool by_value;
	char align;

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must have one dimension", name),
				errhint("Give a flat array."));
	if (elements.count > max_count)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s has too many elements", name),
				errdetail("It has %d, and the limit is %d.", elements.count, max_count),
				errhint("Give fewer in one call."));
	if (array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not contain nulls", name),
				errhint("Check where the values for \"%s\" come from.", name));

	get_typlenbyvalalign(elements.type, &len, &by_value, &align);
	deconstruct_array(array, elements.type, len, by_value, align, &elements.values, NULL,
					  &elements.count);
	return elements;
}
