/*
 * value.h
 *		Values of a user's columns.  Each has the column's base type, Column.type.
 */
#ifndef IDEM_VALUE_H
#define IDEM_VALUE_H

#include "executor/tuptable.h"
#include "utils/jsonb.h"
#include "utils/numeric.h"

#include "rows/table.h"

/* Values for some columns of a row. */
typedef struct Assignments
{
	int count;
	const Column **columns;
	NullableDatum *values;
} Assignments;

/* None of these rounds or truncates to the column's declared length or scale. */
extern Datum value_from_text(const Column *column, Datum text_value);
extern Datum value_from_type(const Column *column, Datum value, Oid type);
extern Assignments assignments_from_json(const Table *table, Jsonb *object,
										 const char *argument);
extern int assignments_find(const Assignments *assignments, const Column *column);

/* A copy, with no toast, of the slot's column with this number. */
extern NullableDatum value_in_slot(TupleTableSlot *slot, int number);

/* The same text under any settings, and for 7 and 7.0.  value_from_text() reads it. */
extern char *value_text(const Column *column, Datum value);
extern bool value_equal(const Column *column, Datum a, Datum b);

/* For messages: in double quotes, or the word null. */
extern const char *value_shown(const Column *column, NullableDatum value);

extern bool type_is_integer(Oid type);
extern int64 integer_value(Oid type, Datum value);

#endif
