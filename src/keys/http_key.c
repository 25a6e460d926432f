/*
 * http_key.c
 *		idem_http_key: the key in an Idempotency-Key header.
 *
 * The IETF draft makes the value a structured-field string (RFC 8941); most clients
 * follow Stripe and send it bare.  Both spellings of a key give the same result.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/args.h"

/* Every byte of the longest key escaped, and as much again for padding and parameters. */
#define MAX_HEADER_BYTES (4 * MAX_KEY_BYTES)

PG_FUNCTION_INFO_V1(idem_http_key);

pg_noreturn static void
refuse_header(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("malformed Idempotency-Key header"), errdetail_internal("%s", detail),
			errhint("Send one key of printable ASCII, bare or in double quotes."));
}

/* Removes the quotes and escapes in place. */
static void
unquote(char *value)
{
	const char *in = value + 1;
	char *out = value;

	for (; *in != '"'; in++)
	{
		if (*in == '\0')
			refuse_header("The closing quote is missing.");
		if (*in == '\\')
		{
			in++;
			if (*in != '"' && *in != '\\')
				refuse_header("A backslash may only escape a quote or a backslash.");
		}
		*out++ = *in;
	}

	/* Parameters may follow, and mean nothing to us. */
	in++;
	if (strchr(in, ',') != NULL)
		refuse_header("It holds more than one key.");
	if (*in != '\0' && *in != ';')
		refuse_header("There is text after the closing quote.");
	*out = '\0';
}

Datum
idem_http_key(PG_FUNCTION_ARGS)
{
	Bytes header;
	char *value;

	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("Idempotency-Key header is missing"),
				errhint("Answer such a request with status 400."));
	header = bytes_trimmed(arg_identifier(fcinfo, 0, "header", MAX_HEADER_BYTES));
	value = pnstrdup(header.data, header.len);

	for (const char *c = value; *c != '\0'; c++)
	{
		if (*c < ' ' || *c > '~')
			refuse_header("It has a character that is not printable ASCII.");
	}

	/* Servers join repeated headers with a comma and a space. */
	if (value[0] == '"')
		unquote(value);
	else if (strstr(value, ", ") != NULL)
		refuse_header("It holds more than one key.");
	else if (strchr(value, '"') != NULL)
		refuse_header("A bare key cannot contain a quote.");

	check_identifier(bytes_of_cstring(value), "key", MAX_KEY_BYTES);
	PG_RETURN_TEXT_P(cstring_to_text(value));
}
