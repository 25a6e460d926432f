/*
 * durability.h
 *		Making the commit of an open claim durable.
 */
#ifndef IDEM_DURABILITY_H
#define IDEM_DURABILITY_H

#include "store/record.h"

extern void durability_init(void);

/* Either record is NULL for an insert or a delete. */
extern void durability_note_write(const Record *before, const Record *after);

/* For anything else that the caller will act on outside the database. */
extern void durability_require(void);

#endif
