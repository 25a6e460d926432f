/*
 * fields.h
 *		A row taken apart, for the tables whose optional fields are pointers.
 *
 * A null text is Bytes with no data, a null numeric a null pointer, and a null time
 * NO_TIME.  What is read points into the row.
 */
#ifndef IDEM_FIELDS_H
#define IDEM_FIELDS_H

#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "common/bytes.h"
#include "store/direct.h"

#define MAX_FIELDS 20
#define NO_TEXT ((Bytes){NULL, 0})
#define NO_TIME DT_NOBEGIN

typedef struct Fields
{
	Datum values[MAX_FIELDS];
	bool nulls[MAX_FIELDS];
} Fields;

extern NullableDatum nullable_text(Bytes value);
extern NullableDatum nullable_numeric(Numeric value);

extern void fields_of_row(const DirectTable *table, const DirectRow *row, Fields *fields);
extern Bytes field_text(const Fields *fields, int column);
extern Numeric field_numeric(const Fields *fields, int column);
extern TimestampTz field_time(const Fields *fields, int column);
extern int field_word(const Fields *fields, int column, const char *const *words,
					  int count);

extern void set_text(Fields *fields, int column, Bytes value);
extern void set_cstring(Fields *fields, int column, const char *value);
extern void set_numeric(Fields *fields, int column, Numeric value);
extern void set_time(Fields *fields, int column, TimestampTz value);
extern void set_integer(Fields *fields, int column, int32 value);

/* Inserts if the row has no tuple, and otherwise replaces it. */
extern void fields_write(DirectTable *table, const DirectRow *row, Fields *fields);

#endif
