/*
 * make_key.c
 *		idem_key: a key in the shape of a UUID, made of business values.
 *
 * A stored format, specified in docs/formats.md.  Each part is hashed as its text,
 * so that its type does not matter, in a spelling that no setting can change.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "common/args.h"
#include "common/fingerprint.h"
#include "common/json_value.h"
#include "common/spelling.h"

PG_FUNCTION_INFO_V1(idem_key);

static void hash_part(Hasher *hasher, Datum value, Oid type);

static char *
plain_decimal(const char *number)
{
	return numeric_normalize(DatumGetNumeric(
		DirectFunctionCall3(numeric_in, CStringGetDatum(number),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1))));
}

static char *
spell_scalar(Datum value, Oid type)
{
	static const int utc = 0;

	switch (type)
	{
		case BOOLOID:
			return DatumGetBool(value) ? "true" : "false";
		case FLOAT4OID:
			return plain_decimal(float_to_shortest_decimal(DatumGetFloat4(value)));
		case FLOAT8OID:
			return plain_decimal(double_to_shortest_decimal(DatumGetFloat8(value)));
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return JsonEncodeDateTime(NULL, value, type, &utc);
		default:
			return spell_for_storage(value, type);
	}
}

/* Element by element, so that {1.0} and {1} agree as 1.0 and 1 do. */
static void
hash_elements(Hasher *hasher, ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Datum element;
	bool isnull;

	canonical_header(hasher, 'm', ARR_NDIM(array));
	for (int i = 0; i < ARR_NDIM(array); i++)
		canonical_header(hasher, 'a', ARR_DIMS(array)[i]);
	while (array_iterate(iterator, &element, &isnull))
	{
		if (isnull)
			canonical_header(hasher, 'n', 0);
		else
			hash_part(hasher, element, ARR_ELEMTYPE(array));
	}
}

static void
hash_part(Hasher *hasher, Datum value, Oid type)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	type = getBaseType(type);
	if (type == JSONOID)
	{
		value = JsonbPGetDatum(jsonb_of_cstring(TextDatumGetCString(value)));
		type = JSONBOID;
	}

	if (type == TEXTOID || type == VARCHAROID)
		canonical_text(hasher, bytes_of_datum(value));
	else if (type == JSONBOID)
		canonical_jsonb(hasher, DatumGetJsonbP(value));
	else if (type_is_array(type))
		hash_elements(hasher, DatumGetArrayTypeP(value));
	else
		canonical_text(hasher, bytes_of_cstring(spell_scalar(value, type)));
}

Datum
idem_key(PG_FUNCTION_ARGS)
{
	Datum *values;
	Oid *types;
	bool *nulls;
	int count = extract_variadic_args(fcinfo, 0, true, &values, &types, &nulls);
	Hasher hasher;
	pg_uuid_t uuid;

	if (count < 0)
		raise_null_argument("parts");
	if (count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a key needs at least one part"),
				errhint("Every caller that sent no parts would share one key."));

	hasher_begin(&hasher);
	canonical_header(&hasher, 'k', count);
	for (int i = 0; i < count; i++)
	{
		if (nulls[i])
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("part %d of the key must not be null", i + 1),
					errhint("Use coalesce() for a part that is optional."));
		hash_part(&hasher, values[i], types[i]);
	}

	/* Version 8 of RFC 9562, which is for UUIDs of one's own making. */
	memcpy(uuid.data, hasher_end(&hasher).bytes, UUID_LEN);
	uuid.data[6] = (uuid.data[6] & 0x0f) | 0x80;
	uuid.data[8] = (uuid.data[8] & 0x3f) | 0x80;
	PG_RETURN_TEXT_P(cstring_to_text(spell_for_storage(UUIDPGetDatum(&uuid), UUIDOID)));
}
