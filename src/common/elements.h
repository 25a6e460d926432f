/*
 * elements.h
 *		Reading an array argument that may hold no nulls.
 */
#ifndef IDEM_ELEMENTS_H
#define IDEM_ELEMENTS_H

#include "fmgr.h"

typedef struct Elements
{
	Oid type;
	int count;
	Datum *values;
} Elements;

extern Elements arg_elements(FunctionCallInfo fcinfo, int n, const char *name,
							 int max_count);

#endif
