/*
 * spelling.c
 *		Values as text, with equal numbers and padded strings spelled alike.
 *
 * What spell_for_storage() returns is hashed into keys and stored with payments, so
 * it must never change.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "common/spelling.h"

static char *
spell_integer(int64 value)
{
	char *digits = palloc(MAXINT8LEN + 1);

	pg_lltoa(value, digits);
	return digits;
}

/* Follows the session's settings, as the type's input function will. */
char *
spell_for_session(Datum value, Oid type)
{
	Oid output;
	bool is_varlena;

	switch (type)
	{
		case INT4OID:
			return spell_integer(DatumGetInt32(value));
		case INT8OID:
			return spell_integer(DatumGetInt64(value));
		case TEXTOID:
		case VARCHAROID:
			return TextDatumGetCString(value);
		case BPCHAROID:
			return TextDatumGetCString(DirectFunctionCall1(rtrim1, value));
		case NUMERICOID:
			return numeric_normalize(DatumGetNumeric(value));
		default:
			getTypeOutputInfo(type, &output, &is_varlena);
			return OidOutputFunctionCall(output, value);
	}
}

static bool
ignores_settings(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID ||
		   type == TEXTOID || type == VARCHAROID || type == BPCHAROID ||
		   type == UUIDOID || type_is_enum(type);
}

/* The same under any settings. */
char *
spell_for_storage(Datum value, Oid type)
{
	static const char *const settings[][2] = {
		{"DateStyle", "ISO, YMD"},	   {"IntervalStyle", "postgres"},
		{"TimeZone", "UTC"},		   {"bytea_output", "hex"},
		{"extra_float_digits", "1"},   {"lc_monetary", "C"},
		{"search_path", "pg_catalog"}, {"quote_all_identifiers", "off"},
	};
	char *spelling;
	int level;

	if (ignores_settings(type))
		return spell_for_session(value, type);

	level = NewGUCNestLevel();
	for (size_t i = 0; i < lengthof(settings); i++)
		(void) set_config_option(settings[i][0], settings[i][1], PGC_USERSET,
								 PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	spelling = spell_for_session(value, type);
	AtEOXact_GUC(true, level);
	return spelling;
}
