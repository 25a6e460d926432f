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

/* A name or value in a jsonb container. */
typedef struct Child
{
	JEntry entry;
	Bytes content;
} Child;

/* A place in a container.  JsonbIterator would take a fifth of a large replay. */
typedef struct Cursor
{
	const JEntry *entry;
	const char *contents;
	uint32 offset;
} Cursor;

typedef struct Member
{
	Bytes name;
	Child value;
} Member;

static void canonical_child(Hasher *hasher, Child child, int depth);

void
canonical_header(Hasher *hasher, char tag, uint32 count)
{
	uint32 big_endian = pg_hton32(count);

	hasher_add(hasher, &tag, 1);
	hasher_add(hasher, &big_endian, sizeof(big_endian));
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

/* An object holds all of its names, and then all of its values. */
static Cursor
cursor_at(const JsonbContainer *container, uint32 position)
{
	uint32 entries =
		JsonContainerSize(container) * (JsonContainerIsObject(container) + 1);

	return (Cursor){&container->children[position],
					(const char *) &container->children[entries],
					position > 0 ? getJsonbOffset(container, (int) position) : 0};
}

static inline Child
next_child(Cursor *cursor)
{
	JEntry entry = *cursor->entry++;
	uint32 start = JBE_ISNUMERIC(entry) || JBE_ISCONTAINER(entry)
					   ? INTALIGN(cursor->offset)
					   : cursor->offset;

	JBE_ADVANCE_OFFSET(cursor->offset, entry);
	return (Child){entry, {cursor->contents + start, (int) (cursor->offset - start)}};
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
canonical_converted_members(Hasher *hasher, Cursor names, Cursor values, uint32 count,
							int depth)
{
	Member *members = palloc(count * sizeof(Member));

	for (uint32 i = 0; i < count; i++)
		members[i] =
			(Member){bytes_to_utf8(next_child(&names).content), next_child(&values)};
	qsort(members, count, sizeof(Member), compare_members);
	for (uint32 i = 0; i < count; i++)
	{
		canonical_bytes(hasher, 's', members[i].name);
		canonical_child(hasher, members[i].value, depth);
	}
	pfree(members);
}

static void
canonical_container(Hasher *hasher, const JsonbContainer *container, int depth)
{
	bool is_object = JsonContainerIsObject(container);
	uint32 count = JsonContainerSize(container);
	Cursor names = cursor_at(container, 0);
	Cursor values = cursor_at(container, is_object ? count : 0);

	check_stack_depth();
	if (depth > MAX_JSON_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("JSON value is nested too deeply"),
				errdetail("The limit is %d levels.", MAX_JSON_DEPTH),
				errhint("Pass such a request as bytes, in request_body."));

	if (!JsonContainerIsScalar(container))
		canonical_header(hasher, is_object ? 'o' : 'a', count);
	if (is_object && database_needs_utf8_conversion())
	{
		canonical_converted_members(hasher, names, values, count, depth);
		return;
	}
	for (uint32 i = 0; i < count; i++)
	{
		if (is_object)
			canonical_bytes(hasher, 's', next_child(&names).content);
		canonical_child(hasher, next_child(&values), depth);
	}
}

static void
canonical_child(Hasher *hasher, Child child, int depth)
{
	CHECK_FOR_INTERRUPTS();
	if (JBE_ISSTRING(child.entry))
		canonical_text(hasher, child.content);
	else if (JBE_ISNUMERIC(child.entry))
		canonical_number(hasher, (Numeric) child.content.data);
	else if (JBE_ISCONTAINER(child.entry))
		canonical_container(hasher, (const JsonbContainer *) child.content.data,
							depth + 1);
	else if (JBE_ISNULL(child.entry))
		canonical_header(hasher, 'n', 0);
	else
		canonical_header(hasher, JBE_ISBOOL_TRUE(child.entry) ? 't' : 'f', 0);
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
