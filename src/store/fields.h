/*
 * fields.h
 *		A row of one of the extension's tables, taken apart.
 *
 * A null text is NO_TEXT, a null time NO_TIME, a null numeric a null pointer, and a null
 * bigint zero.  What is read points into the row.
 */
#ifndef IDEM_FIELDS_H
#define IDEM_FIELDS_H

#include "common/clock.h"
#include "common/result.h"
#include "store/direct.h"

typedef struct Fields
{
	Datum values[DIRECT_MAX_COLUMNS];
	bool nulls[DIRECT_MAX_COLUMNS];
} Fields;

extern void fields_of_row(const DirectTable *table, const DirectRow *row, Fields *fields);
extern NullableDatum field(const Fields *fields, int column);
extern int64 field_bigint(const Fields *fields, int column);
extern Bytes field_text(const Fields *fields, int column);
extern Numeric field_numeric(const Fields *fields, int column);
extern TimestampTz field_time(const Fields *fields, int column);
extern int field_word(const Fields *fields, int column, const char *const *words,
					  int count);

extern void set_field(Fields *fields, int column, NullableDatum value);
extern void set_bigint(Fields *fields, int column, int64 value);
extern void set_text(Fields *fields, int column, Bytes value);
extern void set_cstring(Fields *fields, int column, const char *value);
extern void set_numeric(Fields *fields, int column, Numeric value);
extern void set_time(Fields *fields, int column, TimestampTz value);
extern void set_integer(Fields *fields, int column, int32 value);

/* Inserts if the row has no tuple, and otherwise replaces it.  False if a twin won. */
extern bool fields_try_write(DirectTable *table, const DirectRow *row, Fields *fields);
extern void fields_write(DirectTable *table, const DirectRow *row, Fields *fields);

#endif
