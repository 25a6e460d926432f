/*
 * handler_lookup.c
 *		Finding a handler by its name or signature.
 *
 * Nothing is cached, so the caller's search path and privileges count afresh.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "keys/handler.h"

/* A parenthesis inside double quotes is part of the name. */
static bool
is_signature(const char *name)
{
	bool quoted = false;

	for (; *name != '\0'; name++)
	{
		if (*name == '"')
			quoted = !quoted;
		else if (*name == '(' && !quoted)
			return true;
	}
	return false;
}

static Oid
find_by_name(const char *name)
{
	FuncCandidateList candidates = FuncnameGetCandidates(
		stringToQualifiedNameList(name, NULL), -1, NIL, false, false, false, true);

	if (candidates == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
			errmsg("handler \"%s\" does not exist", name),
			errhint(
				"Spell it as in SQL: with its schema if that is not on the search path, and in double quotes if it has capitals."));
	if (candidates->next != NULL || !OidIsValid(candidates->oid))
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
				errmsg("more than one function is named \"%s\"", name),
				errhint("Give the handler's signature, such as '%s'.",
						format_procedure(candidates->oid)));
	return candidates->oid;
}

Oid
handler_find(const char *name)
{
	Oid function =
		is_signature(name)
			? DatumGetObjectId(DirectFunctionCall1(regprocedurein, CStringGetDatum(name)))
			: find_by_name(name);
	AclResult permission = function_aclcheck(function, GetUserId(), ACL_EXECUTE);

	if (permission != ACLCHECK_OK)
		aclcheck_error(permission, OBJECT_FUNCTION, get_func_name(function));
	return function;
}
