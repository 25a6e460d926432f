/*
 * holder.h
 *		What the holder of a ticket can do.
 */
#ifndef IDEM_HOLDER_H
#define IDEM_HOLDER_H

#include "keys/ticket.h"

/* All but release raise ID003 or ID004 if the ticket no longer holds its record. */
extern void holder_finish(Ticket ticket, NullableDatum response, NullableDatum body);
extern bool holder_release(Ticket ticket);
extern TimestampTz holder_extend(Ticket ticket, Duration lease);
extern Datum holder_checkpoint(Ticket ticket, Bytes step, NullableDatum data);
extern void holder_hold(Ticket ticket);

/* An administrator's release, which needs no ticket. */
extern bool record_forget(const RecordId *id);

extern Datum record_progress(const Record *record);

#endif
