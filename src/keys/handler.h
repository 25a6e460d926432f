/*
 * handler.h
 *		Calling a user's function with the members of JSON objects as its arguments.
 */
#ifndef IDEM_HANDLER_H
#define IDEM_HANDLER_H

#include "nodes/primnodes.h"

/* handler_lookup.c: raises unless the caller may execute the function. */
extern Oid handler_find(const char *name);

/* handler_bind.c: "request" and "args" are jsonb. */
extern FuncExpr *handler_bind(Oid function, NullableDatum request, NullableDatum args);

/* handler_call.c: returns the result as jsonb. */
extern NullableDatum handler_call(FuncExpr *call);

#endif
