/*
 * bytes.c
 *		Portable spellings of byte strings.
 *
 * Whatever is hashed, signed or handed out spells text in UTF-8, so that it
 * survives a dump into a database with another encoding.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "common/bytes.h"

static bool
is_padding(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Bytes
bytes_trimmed(Bytes string)
{
	while (string.len > 0 && is_padding(string.data[string.len - 1]))
		string.len--;
	while (string.len > 0 && is_padding(string.data[0]))
		string = (Bytes){string.data + 1, string.len - 1};
	return string;
}

/* SQL_ASCII declares no encoding, so its bytes are taken as they are. */
bool
database_needs_utf8_conversion(void)
{
	int encoding = GetDatabaseEncoding();

	return encoding != PG_UTF8 && encoding != PG_SQL_ASCII;
}

static Bytes
convert(Bytes string, char *(*conversion)(const char *, int, int) )
{
	const char *converted;

	if (!database_needs_utf8_conversion())
		return string;
	converted = conversion(string.data, string.len, PG_UTF8);
	return converted == string.data ? string : bytes_of_cstring(converted);
}

Bytes
bytes_to_utf8(Bytes string)
{
	return convert(string, pg_server_to_any);
}

Bytes
bytes_from_utf8(Bytes string)
{
	return convert(string, pg_any_to_server);
}

text *
bytes_to_hex(const void *data, int len)
{
	text *hex = palloc(VARHDRSZ + 2 * len);

	SET_VARSIZE(hex, VARHDRSZ + hex_encode(data, len, VARDATA(hex)));
	return hex;
}

/*
 * Decodes hex.len / 2 bytes.  Only the spelling that bytes_to_hex() makes is
 * accepted, where hex_decode() alone would take capitals and spaces, and raise.
 */
bool
bytes_from_hex(Bytes hex, void *out)
{
	bool valid = hex.len % 2 == 0;

	for (int i = 0; i < hex.len; i++)
		valid &= ((uint8) (hex.data[i] - '0') < 10) | ((uint8) (hex.data[i] - 'a') < 6);
	if (valid)
		hex_decode(hex.data, hex.len, out);
	return valid;
}
