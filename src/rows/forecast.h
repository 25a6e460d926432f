/*
 * forecast.h
 *		The values that an INSERT will store, worked out before it runs.
 */
#ifndef IDEM_FORECAST_H
#define IDEM_FORECAST_H

#include "rows/value.h"

/* Rounds or pads as storing in the column does, and raises if it does not fit. */
extern NullableDatum forecast_stored(const Column *column, NullableDatum value);

/*
 * The value that the column gets when "data" is inserted, triggers aside.  Any default
 * that this takes is added to "data", so that the INSERT does not compute another.
 */
extern NullableDatum forecast_column(const Table *table, const Column *column,
									 Assignments *data);

#endif
