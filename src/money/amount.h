/*
 * amount.h
 *		Reading, comparing and checking amounts of money.
 */
#ifndef IDEM_AMOUNT_H
#define IDEM_AMOUNT_H

#include "rows/value.h"

/* Amounts live in numeric and integer columns; any other type raises 42804. */
extern const Column *table_amount_column(const Table *table, const char *name);
extern Numeric amount_value(const Column *column, Datum value);

extern int compare_amounts(Numeric a, Numeric b);
extern int sign_of(Numeric amount);

/* Both raise 22023. */
extern void check_positive_amount(Numeric amount, const char *name);
extern void refuse_rounding(const Column *column, Numeric amount);

#endif
