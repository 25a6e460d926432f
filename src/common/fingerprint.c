/*
 * fingerprint.c
 *		The canonical hash of a request.
 *
 * This is a stored format, specified in docs/formats.md: any change turns the
 * replays of existing keys into mismatches.  Every item is a tag, a count and that
 * many bytes or items, so that no two requests share a spelling.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/fmgrprotos.h"

#include "common/fingerprint.h"

#define MAX_JSON_DEPTH 1000

/* Where numeric_send() puts the display scale, which is only spelling. */
#define NUMERIC_SCALE_OFFSET 6

typedef struct Member
{
	Bytes name;
	JsonbValue value;
} Member;

static void canonical_value(Hasher *hasher, const JsonbValue *value, int depth);

void
canonical_header(Hasher *hasher, char tag, uint32 count)
{
	uint32 big_endian = pg_hton32(count);
	char header[1 + sizeof(big_endian)] = {tag};

	memcpy(header + 1, &big_endian, sizeof(big_endian));
	hasher_add(hasher, header, sizeof(header));
}

static void
canonical_bytes(Hasher *hasher, char tag, Bytes bytes)
{
	canonical_header(hasher, tag, bytes.len);
	hasher_add(hasher, bytes.data, bytes.len);
}

void
canonical_text(Hasher *hasher, Bytes string)
{
	canonical_bytes(hasher, 's', bytes_to_utf8(string));
}

/* The wire form has no leading or trailing zeros, and keeps 1e100000 short. */
static void
canonical_number(Hasher *hasher, Numeric number)
{
	bytea *wire =
		DatumGetByteaP(DirectFunctionCall1(numeric_send, NumericGetDatum(number)));

	memset(VARDATA(wire) + NUMERIC_SCALE_OFFSET, 0, sizeof(int16));
	canonical_bytes(hasher, 'd', bytes_of_datum(PointerGetDatum(wire)));
	pfree(wire);
}

static Bytes
string_of(const JsonbValue *value)
{
	return (Bytes){value->val.string.val, value->val.string.len};
}

static int
compare_members(const void *a, const void *b)
{
	Bytes left = ((const Member *) a)->name;
	Bytes right = ((const Member *) b)->name;

	return left.len != right.len ? left.len - right.len : bytes_compare(left, right);
}

/* jsonb orders members by their names in the database's encoding; we want UTF-8's. */
static void
canonical_converted_object(Hasher *hasher, JsonbContainer *object, int depth)
{
	JsonbIterator *iterator = JsonbIteratorInit(object);
	Member *members = palloc(JsonContainerSize(object) * sizeof(Member));
	JsonbIteratorToken token;
	JsonbValue item;
	int count = 0;

	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			members[count].name = bytes_to_utf8(string_of(&item));
		else if (token == WJB_VALUE)
			members[count++].value = item;
	}
	qsort(members, count, sizeof(Member), compare_members);
	for (int i = 0; i < count; i++)
	{
		canonical_bytes(hasher, 's', members[i].name);
		canonical_value(hasher, &members[i].value, depth);
	}
	pfree(members);
}

static void
canonical_container(Hasher *hasher, JsonbContainer *container, int depth)
{
	bool is_object = JsonContainerIsObject(container);
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue item;

	check_stack_depth();
	if (depth > MAX_JSON_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("JSON value is nested too deeply"),
				errdetail("The limit is %d levels.", MAX_JSON_DEPTH),
				errhint("Pass such a request as bytes, in request_body."));

	if (!JsonContainerIsScalar(container))
		canonical_header(hasher, is_object ? 'o' : 'a', JsonContainerSize(container));
	if (is_object && database_needs_utf8_conversion())
	{
		canonical_converted_object(hasher, container, depth);
		return;
	}

	iterator = JsonbIteratorInit(container);
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM)
			canonical_value(hasher, &item, depth);
	}
}

static void
canonical_value(Hasher *hasher, const JsonbValue *value, int depth)
{
	CHECK_FOR_INTERRUPTS();
	switch (value->type)
	{
		case jbvNull:
			canonical_header(hasher, 'n', 0);
			break;
		case jbvBool:
			canonical_header(hasher, value->val.boolean ? 't' : 'f', 0);
			break;
		case jbvNumeric:
			canonical_number(hasher, value->val.numeric);
			break;
		case jbvString:
			canonical_text(hasher, string_of(value));
			break;
		case jbvBinary:
			canonical_container(hasher, value->val.binary.data, depth + 1);
			break;
		default:
			elog(ERROR, "unexpected jsonb value type %d", (int) value->type);
	}
}

/* Counts as one item, distinct from any text. */
void
canonical_jsonb(Hasher *hasher, Jsonb *jsonb)
{
	canonical_header(hasher, 'j', 1);
	canonical_container(hasher, &jsonb->root, 1);
}

/* "request" and "args" are jsonb, "body" is bytea. */
Fingerprint
fingerprint_request(NullableDatum request, NullableDatum body, NullableDatum args)
{
	Hasher hasher;

	if (request.isnull && body.isnull && args.isnull)
		return (Fingerprint){.present = false};

	hasher_begin(&hasher);
	if (!request.isnull)
		canonical_jsonb(&hasher, DatumGetJsonbP(request.value));
	if (!body.isnull)
		canonical_bytes(&hasher, 'b', bytes_of_datum(body.value));
	if (!args.isnull)
	{
		canonical_header(&hasher, 'g', 1);
		canonical_jsonb(&hasher, DatumGetJsonbP(args.value));
	}
	return (Fingerprint){.present = true, .digest = hasher_end(&hasher)};
}

bool
fingerprint_equal(const Fingerprint *a, const Fingerprint *b)
{
	return a->present == b->present &&
		   (!a->present || digest_equal(&a->digest, &b->digest));
}
