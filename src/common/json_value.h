/*
 * json_value.h
 *		Turning a member of a JSON object into an argument or a column's value.
 */
#ifndef IDEM_JSON_VALUE_H
#define IDEM_JSON_VALUE_H

#include "utils/jsonb.h"

extern Jsonb *jsonb_of_cstring(const char *json);
extern NullableDatum json_value_as(JsonbValue *value, Oid type, int32 typmod);

#endif
