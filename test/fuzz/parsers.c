/*
 * parsers.c
 *		libFuzzer targets for the text that arrives from outside.
 *
 * idem_fuzz() runs libFuzzer inside a single-user backend, so that the targets call
 * the real SQL functions.  Each input gets a subtransaction that is rolled back.  A
 * broken rule, or an error other than a refusal, aborts, and libFuzzer saves the input.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "common/args.h"
#include "keys/ticket.h"

extern int LLVMFuzzerRunDriver(int *argc, char ***argv,
							   int (*callback)(const uint8 *data, size_t size));

PG_FUNCTION_INFO_V1(idem_fuzz);

static void (*target)(Bytes input);
static Oid function;
static Bytes genuine; /* the ticket or token that was really issued */

static void
require(bool holds, const char *rule)
{
	if (holds)
		return;
	fprintf(stderr, "broken rule: %s\n", rule);
	abort();
}

/* In a chunk of its exact size, so that reading past the end is caught. */
static Datum
text_of(Bytes string)
{
	text *copy = palloc(VARHDRSZ + string.len);

	SET_VARSIZE(copy, VARHDRSZ + string.len);
	memcpy(VARDATA(copy), string.data, string.len);
	return PointerGetDatum(copy);
}

static void
fuzz_ticket(Bytes input)
{
	LOCAL_FCINFO(fcinfo, 1);
	text *again;

	InitFunctionCallInfoData(*fcinfo, NULL, 1, InvalidOid, NULL, NULL);
	fcinfo->args[0] = (NullableDatum){text_of(input), false};
	again = ticket_to_text(arg_ticket(fcinfo, 0));
	require(bytes_equal(input, bytes_of_datum(PointerGetDatum(again))),
			"a ticket has one spelling");
	require(DatumGetBool(OidFunctionCall1(function, text_of(input))) ==
				bytes_equal(input, genuine),
			"the genuine ticket releases, and no other");
}

/* Adds the checksum, which would otherwise stop nearly every input. */
static void
fuzz_ticket_fields(Bytes input)
{
	char *sealed = palloc(input.len + sizeof(pg_crc32c));
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, input.data, input.len);
	FIN_CRC32C(crc);
	crc = pg_hton32(crc);
	memcpy(sealed, input.data, input.len);
	memcpy(sealed + input.len, &crc, sizeof(crc));
	fuzz_ticket(
		bytes_of_datum(PointerGetDatum(bytes_to_hex(sealed, input.len + sizeof(crc)))));
}

static void
fuzz_token(Bytes input)
{
	Datum outcome = OidFunctionCall3(function, CStringGetTextDatum("fuzz"),
									 text_of(input), CStringGetTextDatum(""));

	require(strcmp(TextDatumGetCString(outcome),
				   bytes_equal(input, genuine) ? "consumed" : "invalid") == 0,
			"the genuine token is consumed, and any other is invalid");
}

static void
fuzz_header(Bytes input)
{
	Bytes key = bytes_of_datum(OidFunctionCall1(function, text_of(input)));
	StringInfoData quoted;

	require(key.len > 0 && key.len <= MAX_KEY_BYTES, "a key is within the limits");
	initStringInfo(&quoted);
	appendStringInfoChar(&quoted, '"');
	for (int i = 0; i < key.len; i++)
	{
		require(key.data[i] >= ' ' && key.data[i] <= '~', "a key is printable");
		if (key.data[i] == '"' || key.data[i] == '\\')
			appendStringInfoChar(&quoted, '\\');
		appendStringInfoChar(&quoted, key.data[i]);
	}
	appendStringInfoChar(&quoted, '"');
	input = (Bytes){quoted.data, quoted.len};
	require(bytes_equal(key, bytes_of_datum(OidFunctionCall1(function, text_of(input)))),
			"quoting a key gives the same key");
}

/* A bad token is an outcome, so nothing may be raised about one. */
static bool
is_refusal(int sqlstate)
{
	return target != fuzz_token && (sqlstate == ERRCODE_INVALID_PARAMETER_VALUE ||
									sqlstate == ERRCODE_PROGRAM_LIMIT_EXCEEDED);
}

static int
run_one_input(const uint8 *data, size_t size)
{
	Bytes input = {(const char *) data, (int) size};
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	MemoryContext scratch;

	/* The server lets no other text reach a function. */
	if (target != fuzz_ticket_fields && !pg_verifymbstr(input.data, input.len, true))
		return 0;

	scratch = AllocSetContextCreate(caller, "fuzz input", ALLOCSET_DEFAULT_SIZES);
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(scratch);
	PG_TRY();
	{
		target(input);
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(scratch);
		error = CopyErrorData();
		FlushErrorState();
		require(is_refusal(error->sqlerrcode), error->message);
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	MemoryContextDelete(scratch);
	return 0;
}

/* idem_fuzz(target text, function regproc, genuine text, libfuzzer_options text) */
Datum
idem_fuzz(PG_FUNCTION_ARGS)
{
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(0));
	char *options = text_to_cstring(PG_GETARG_TEXT_PP(3));
	char *words[32] = {name};
	char **argv = words;
	int argc = 1;

	if (strcmp(name, "ticket") == 0)
		target = fuzz_ticket;
	else if (strcmp(name, "ticket_fields") == 0)
		target = fuzz_ticket_fields;
	else if (strcmp(name, "token") == 0)
		target = fuzz_token;
	else if (strcmp(name, "header") == 0)
		target = fuzz_header;
	else
		elog(ERROR, "unknown fuzz target \"%s\"", name);
	function = PG_GETARG_OID(1);
	genuine = bytes_of_datum(PG_GETARG_DATUM(2));

	while (options != NULL && argc < (int) lengthof(words) - 1)
		words[argc++] = strsep(&options, " ");

	/* This ends the process. */
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&argc, &argv, run_one_input));
}
