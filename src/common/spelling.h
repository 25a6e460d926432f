/*
 * spelling.h
 *		Values as text, with equal numbers and padded strings spelled alike.
 */
#ifndef IDEM_SPELLING_H
#define IDEM_SPELLING_H

/* "type" is not a domain. */
extern char *spell_for_session(Datum value, Oid type);
extern char *spell_for_storage(Datum value, Oid type);

#endif
