/*
 * ticket.c
 *		The text that proves who holds a claim or a lock.
 *
 * A stored format, specified in docs/formats.md.  A ticket names its record, so any
 * connection can use it, and repeats the record's random holder, so it cannot be
 * guessed.  The checksum tells a damaged ticket from one that has lost its claim.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "port/pg_crc32c.h"

#include "common/args.h"
#include "keys/ticket.h"

#define TICKET_VERSION 1
#define HEADER_BYTES (1 + 1 + 8) /* version, kind, holder */
#define CHECKSUM_BYTES 4
#define MAX_TICKET_BYTES                                                                 \
	(HEADER_BYTES + (2 * MAX_NAME_BYTES + MAX_KEY_BYTES) * MAX_CONVERSION_GROWTH + 3 +   \
	 CHECKSUM_BYTES)

static uint32
checksum(const char *data, int len)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, data, len);
	FIN_CRC32C(crc);
	return pg_hton32(crc);
}

static void
append_name(StringInfo buffer, Bytes name)
{
	name = bytes_to_utf8(name);
	appendBinaryStringInfo(buffer, name.data, name.len);
	appendStringInfoCharMacro(buffer, '\0');
}

text *
ticket_to_text(Ticket ticket)
{
	StringInfoData buffer;
	uint32 crc;

	initStringInfo(&buffer);
	pq_sendbyte(&buffer, TICKET_VERSION);
	pq_sendbyte(&buffer, ticket.id.kind);
	pq_sendint64(&buffer, ticket.holder);
	append_name(&buffer, ticket.id.scope);
	append_name(&buffer, ticket.id.tenant);
	append_name(&buffer, ticket.id.key);
	crc = checksum(buffer.data, buffer.len);
	appendBinaryStringInfo(&buffer, (const char *) &crc, CHECKSUM_BYTES);
	return bytes_to_hex(buffer.data, buffer.len);
}

static bool
read_name(StringInfo buffer, Bytes *name)
{
	const char *start = buffer->data + buffer->cursor;
	const char *end = memchr(start, '\0', buffer->len - buffer->cursor);

	if (end == NULL)
		return false;
	*name = (Bytes){start, (int) (end - start)};
	buffer->cursor += name->len + 1;
	if (GetDatabaseEncoding() != PG_SQL_ASCII &&
		!pg_verify_mbstr(PG_UTF8, name->data, name->len, true))
		return false;
	*name = bytes_from_utf8(*name);
	return true;
}

static bool
parse_ticket(Bytes hex, Ticket *ticket)
{
	StringInfoData buffer = {.data = palloc(hex.len / 2),
							 .len = hex.len / 2 - CHECKSUM_BYTES};
	uint32 crc;

	if (buffer.len < HEADER_BYTES || !bytes_from_hex(hex, buffer.data))
		return false;
	crc = checksum(buffer.data, buffer.len);
	if (memcmp(&crc, buffer.data + buffer.len, CHECKSUM_BYTES) != 0 ||
		pq_getmsgbyte(&buffer) != TICKET_VERSION)
		return false;

	ticket->id.kind = (RecordKind) pq_getmsgbyte(&buffer);
	ticket->holder = pq_getmsgint64(&buffer);
	return (ticket->id.kind == KIND_KEY || ticket->id.kind == KIND_LOCK) &&
		   ticket->holder != NO_HOLDER && read_name(&buffer, &ticket->id.scope) &&
		   read_name(&buffer, &ticket->id.tenant) &&
		   read_name(&buffer, &ticket->id.key) && buffer.cursor == buffer.len;
}

Ticket
arg_ticket(FunctionCallInfo fcinfo, int n)
{
	Ticket ticket;
	Bytes hex;

	if (PG_ARGISNULL(n))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("ticket must not be null"),
				errhint("Only a call that returned acquired = true has a ticket."));
	if (!arg_untrusted_text(fcinfo, n, 2 * MAX_TICKET_BYTES, &hex) ||
		!parse_ticket(hex, &ticket))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("ticket is damaged"),
			errhint(
				"Pass the ticket exactly as idem_claim() or idem_lock() returned it."));
	return ticket;
}
