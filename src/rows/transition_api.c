/*
 * transition_api.c
 *		SQL functions that update a row under a guard.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/args.h"
#include "common/elements.h"
#include "common/result.h"
#include "rows/transition.h"

#define MAX_ALSO_FROM 1000

PG_FUNCTION_INFO_V1(idem_transition);
PG_FUNCTION_INFO_V1(idem_try_transition);
PG_FUNCTION_INFO_V1(idem_update);

/* The table and the id come first. */
static RowId
arg_row(FunctionCallInfo fcinfo, int id_column)
{
	const Table *table = table_resolve(DatumGetObjectId(arg_required(fcinfo, 0, "tbl")),
									   RowExclusiveLock, NULL);

	return arg_row_id(fcinfo, 1, "id", table,
					  table_key(table, arg_name_or(fcinfo, id_column, NULL)));
}

static void
read_sources(Transition *transition, Datum expected, Elements others)
{
	Datum *from = palloc((others.count + 1) * sizeof(Datum));

	from[0] = value_from_text(transition->status, expected);
	for (int i = 0; i < others.count; i++)
		from[i + 1] = value_from_text(transition->status, others.values[i]);
	transition->from = from;
	transition->from_count = others.count + 1;
}

/*
 * (tbl, id, expected, target, changes, version, also_from, id_column, status_column,
 * version_column)
 */
static Transition
transition_from_args(FunctionCallInfo fcinfo)
{
	Transition transition = {.id = arg_row(fcinfo, 7)};
	const Table *table = transition.id.table;

	transition.status = table_column(table, arg_name_or(fcinfo, 8, "status"));
	read_sources(&transition, arg_required(fcinfo, 2, "expected"),
				 PG_ARGISNULL(6) ? (Elements){0}
								 : arg_elements(fcinfo, 6, "also_from", MAX_ALSO_FROM));
	transition.target =
		value_from_text(transition.status, arg_required(fcinfo, 3, "target"));
	if (!PG_ARGISNULL(4))
		transition.changes =
			assignments_from_json(table, PG_GETARG_JSONB_P(4), "changes");

	transition.check_version = !PG_ARGISNULL(5);
	if (transition.check_version)
		transition.expected_version = PG_GETARG_INT64(5);
	if (transition.check_version || !PG_ARGISNULL(9))
		transition.version =
			table_version_column(table, arg_name_or(fcinfo, 9, "version"));
	return transition;
}

Datum
idem_transition(PG_FUNCTION_ARGS)
{
	Transition transition;

	check_writable("idem_transition()");
	transition = transition_from_args(fcinfo);
	PG_RETURN_BOOL(transition_apply(&transition).outcome == TRANSITION_APPLIED);
}

static Datum
outcome_row(FunctionCallInfo fcinfo, const Column *status, TransitionResult result)
{
	static const char *const words[] = {[TRANSITION_APPLIED] = "applied",
										[TRANSITION_ALREADY] = "already",
										[TRANSITION_WRONG_STATE] = "wrong_state",
										[TRANSITION_STALE_VERSION] = "stale_version",
										[TRANSITION_NOT_FOUND] = "not_found"};
	NullableDatum columns[] = {
		not_null(BoolGetDatum(result.outcome == TRANSITION_APPLIED)),
		not_null(CStringGetTextDatum(words[result.outcome])),
		result.status.isnull
			? SQL_NULL
			: not_null(CStringGetTextDatum(value_text(status, result.status.value))),
		result.version};

	return result_row(fcinfo, columns, lengthof(columns));
}

Datum
idem_try_transition(PG_FUNCTION_ARGS)
{
	Transition transition;

	check_writable("idem_try_transition()");
	transition = transition_from_args(fcinfo);
	transition.report = true;
	return outcome_row(fcinfo, transition.status, transition_try(&transition));
}

/* (tbl, id, version, changes, id_column, version_column) */
Datum
idem_update(PG_FUNCTION_ARGS)
{
	Transition update = {.check_version = true, .report = true};

	check_writable("idem_update()");
	update.id = arg_row(fcinfo, 4);
	update.expected_version = DatumGetInt64(arg_required(fcinfo, 2, "version"));
	update.changes = assignments_from_json(
		update.id.table, DatumGetJsonbP(arg_required(fcinfo, 3, "changes")), "changes");
	update.version =
		table_version_column(update.id.table, arg_name_or(fcinfo, 5, "version"));
	return result_value(fcinfo, transition_apply(&update).version);
}
