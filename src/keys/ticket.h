/*
 * ticket.h
 *		The text that proves who holds a claim or a lock.
 */
#ifndef IDEM_TICKET_H
#define IDEM_TICKET_H

#include "store/record.h"

typedef struct Ticket
{
	RecordId id;
	int64 holder;
} Ticket;

static inline Ticket
ticket_of(const Record *record)
{
	return (Ticket){record->id, record->holder};
}

extern text *ticket_to_text(Ticket ticket);
extern Ticket arg_ticket(FunctionCallInfo fcinfo, int n);

#endif
