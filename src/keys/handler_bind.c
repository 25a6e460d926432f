/*
 * handler_bind.c
 *		Matching the members of "args" and "request" to a handler's arguments.
 *
 * A client writes the request, so it may never supply what the server has decided in
 * args, and a member that matches nothing is an error, not silently dropped.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "common/bytes.h"
#include "common/json_value.h"
#include "keys/handler.h"

typedef struct Binding
{
	HeapTuple tuple;
	Form_pg_proc proc;
	char **names; /* of the input arguments; it or any of them may be NULL */
	Expr *values[FUNC_MAX_ARGS];
} Binding;

static void
check_callable(Form_pg_proc proc)
{
	Oid result = proc->prorettype;
	bool concrete =
		result == VOIDOID || result == RECORDOID || get_typtype(result) != TYPTYPE_PSEUDO;

	if (proc->prokind != PROKIND_FUNCTION)
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("handler %s is not a plain function", format_procedure(proc->oid)),
			errhint("Wrap it in a function. A procedure could commit half of its work."));

	/* Besides having no JSON form, an argument of type internal would be a pointer. */
	for (int i = 0; i < proc->pronargs; i++)
		concrete &= get_typtype(proc->proargtypes.values[i]) != TYPTYPE_PSEUDO;
	if (!concrete)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("handler %s takes or returns a pseudo-type",
					   format_procedure(proc->oid)),
				errhint("Wrap it in a function with concrete types."));
}

static char **
input_names(HeapTuple tuple)
{
	bool no_names;
	bool no_modes;
	Datum names = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargnames, &no_names);
	Datum modes = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargmodes, &no_modes);
	char **inputs;

	get_func_input_arg_names(no_names ? PointerGetDatum(NULL) : names,
							 no_modes ? PointerGetDatum(NULL) : modes, &inputs);
	return inputs;
}

static const char *
name_of(const Binding *binding, int i)
{
	return binding->names != NULL ? binding->names[i] : NULL;
}

static void
bind_value(Binding *binding, int i, NullableDatum value)
{
	Oid type = binding->proc->proargtypes.values[i];
	int16 len;
	bool by_value;

	get_typlenbyval(type, &len, &by_value);
	binding->values[i] = (Expr *) makeConst(type, -1, get_typcollation(type), len,
											value.value, value.isnull, by_value);
}

static int
position_of(const Binding *binding, Bytes member, const char *source)
{
	for (int i = 0; i < binding->proc->pronargs; i++)
	{
		if (name_of(binding, i) == NULL ||
			!bytes_equal(member, bytes_of_cstring(name_of(binding, i))))
			continue;
		if (binding->values[i] != NULL)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("member \"%s\" is in both request and args", name_of(binding, i)),
				errhint("A request cannot set what the server decides in args."));
		return i;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("member \"%.*s\" of %s is not an argument of handler %s",
				   pg_mbcliplen(member.data, member.len, NAMEDATALEN), member.data,
				   source, format_procedure(binding->proc->oid)),
			errhint("Members go to the arguments of exactly the same name."));
}

static void
bind_members(Binding *binding, NullableDatum object, const char *source)
{
	JsonbIterator *iterator;
	JsonbValue name;
	JsonbValue value;

	if (object.isnull)
		return;
	iterator = JsonbIteratorInit(&DatumGetJsonbP(object.value)->root);
	if (JsonbIteratorNext(&iterator, &name, true) != WJB_BEGIN_OBJECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be a JSON object", source),
				errhint("Its members go to the handler's arguments of the same name."));

	while (JsonbIteratorNext(&iterator, &name, true) == WJB_KEY)
	{
		int i = position_of(binding, (Bytes){name.val.string.val, name.val.string.len},
							source);

		JsonbIteratorNext(&iterator, &value, true);
		bind_value(binding, i,
				   json_value_as(&value, binding->proc->proargtypes.values[i], -1));
	}
}

/* Returns the only argument left, if it is a jsonb; otherwise -1. */
static int
whole_request_position(const Binding *binding)
{
	int only = -1;

	for (int i = 0; i < binding->proc->pronargs; i++)
	{
		if (binding->values[i] != NULL)
			continue;
		if (only >= 0 || binding->proc->proargtypes.values[i] != JSONBOID)
			return -1;
		only = i;
	}
	return only;
}

static Expr *
default_of(const Binding *binding, int i)
{
	int first = binding->proc->pronargs - binding->proc->pronargdefaults;
	bool isnull;
	Datum defaults;

	if (i < first)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("argument \"%s\" of handler %s is missing",
				   name_of(binding, i) ? name_of(binding, i) : psprintf("$%d", i + 1),
				   format_procedure(binding->proc->oid)),
			errhint(
				"An argument needs a member of its name in request or args, or a default."));

	defaults =
		SysCacheGetAttr(PROCOID, binding->tuple, Anum_pg_proc_proargdefaults, &isnull);
	return expression_planner(
		list_nth(stringToNode(TextDatumGetCString(defaults)), i - first));
}

static FuncExpr *
make_call(const Binding *binding)
{
	Form_pg_proc proc = binding->proc;
	FuncExpr *call = makeFuncExpr(proc->oid, proc->prorettype, NIL, InvalidOid,
								  InvalidOid, COERCE_EXPLICIT_CALL);

	call->funcretset = proc->proretset;
	call->funcvariadic = OidIsValid(proc->provariadic);
	for (int i = 0; i < proc->pronargs; i++)
	{
		call->args = lappend(call->args, binding->values[i] ? binding->values[i]
															: default_of(binding, i));

		/* As in the parser, a type's own collation beats the default one. */
		if (!OidIsValid(call->inputcollid) || call->inputcollid == DEFAULT_COLLATION_OID)
		{
			Oid collation = exprCollation(llast(call->args));

			if (OidIsValid(collation))
				call->inputcollid = collation;
		}
	}
	return call;
}

FuncExpr *
handler_bind(Oid function, NullableDatum request, NullableDatum args)
{
	Binding binding = {.tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function))};
	FuncExpr *call;
	int whole;

	if (!HeapTupleIsValid(binding.tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	binding.proc = (Form_pg_proc) GETSTRUCT(binding.tuple);
	check_callable(binding.proc);
	binding.names = input_names(binding.tuple);

	bind_members(&binding, args, "args");
	whole = whole_request_position(&binding);
	if (whole >= 0)
		bind_value(&binding, whole, request);
	else
		bind_members(&binding, request, "request");

	call = make_call(&binding);
	ReleaseSysCache(binding.tuple);
	return call;
}
