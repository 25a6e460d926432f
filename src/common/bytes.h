/*
 * bytes.h
 *		Borrowed byte strings, and their portable spellings.
 */
#ifndef IDEM_BYTES_H
#define IDEM_BYTES_H

#include "common/compat.h"

/* Not terminated; print it with "%.*s". */
typedef struct Bytes
{
	const char *data;
	int len;
} Bytes;

#define NO_TEXT ((Bytes){NULL, 0})

static inline Bytes
bytes_of_cstring(const char *string)
{
	return (Bytes){string, (int) strlen(string)};
}

/* The contents of a text or bytea, detoasted if need be. */
static inline Bytes
bytes_of_datum(Datum datum)
{
	struct varlena *value = PG_DETOAST_DATUM_PACKED(datum);

	return (Bytes){VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value)};
}

static inline bool
bytes_equal(Bytes a, Bytes b)
{
	return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

/* Orders as COLLATE "C" does. */
static inline int
bytes_compare(Bytes a, Bytes b)
{
	int order = memcmp(a.data, b.data, Min(a.len, b.len));

	return order != 0 ? order : a.len - b.len;
}

extern Bytes bytes_trimmed(Bytes string);

extern bool database_needs_utf8_conversion(void);
extern Bytes bytes_to_utf8(Bytes string);
extern Bytes bytes_from_utf8(Bytes string);

extern text *bytes_to_hex(const void *data, int len);
extern bool bytes_from_hex(Bytes hex, void *out);

#endif
