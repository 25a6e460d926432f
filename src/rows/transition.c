/*
 * transition.c
 *		Updating a row only if it has the expected status, version, or both.
 *
 * Success is one UPDATE.  When that finds nothing, a read says why, and takes no
 * lock, so a duplicate writes nothing.  Only if the row qualifies after all is it
 * locked and tried once more, which settles the matter.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "common/errors.h"
#include "common/result.h"
#include "rows/transition.h"

/* The status and the version, whichever the transition has, and their values. */
typedef struct Guards
{
	int count;
	const Column *columns[2];
	NullableDatum values[2];
} Guards;

const Column *
table_version_column(const Table *table, const char *name)
{
	const Column *column = table_column(table, name);

	if (!type_is_integer(column->type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of table \"%s\" cannot hold a version",
					   column->name, table->name),
				errdetail("Its type is %s.", format_type_be(column->declared_type)),
				errhint("Name an integer column in version_column."));
	return column;
}

static Guards
guards_of(const Transition *transition)
{
	Guards guards = {0};

	if (transition->status != NULL)
		guards.columns[guards.count++] = transition->status;
	if (transition->version != NULL)
		guards.columns[guards.count++] = transition->version;
	return guards;
}

static TransitionResult
result_of(const Transition *transition, TransitionOutcome outcome, const Guards *guards)
{
	TransitionResult result = {outcome, SQL_NULL, SQL_NULL};

	if (guards == NULL)
		return result;
	if (transition->status != NULL)
		result.status = guards->values[0];
	if (transition->version != NULL && !guards->values[guards->count - 1].isnull)
		result.version = not_null(Int64GetDatum(integer_value(
			transition->version->type, guards->values[guards->count - 1].value)));
	return result;
}

/* Parameters: the id, the changes, the target, the sources, the version. */
static void
write_update(StringInfo sql, const void *arg)
{
	const Transition *transition = arg;
	Guards guards = guards_of(transition);
	int param = transition->id.key->count;

	appendStringInfo(sql, "UPDATE %s t SET ", transition->id.table->sql_name);
	for (int i = 0; i < transition->changes.count; i++)
		appendStringInfo(sql, "%s = $%d, ",
						 quote_identifier(transition->changes.columns[i]->name), ++param);
	if (transition->status != NULL)
		appendStringInfo(sql, "%s = $%d%s", quote_identifier(transition->status->name),
						 ++param, transition->version != NULL ? ", " : "");
	if (transition->version != NULL)
		appendStringInfo(sql, "%s = COALESCE(%s, 0) OPERATOR(pg_catalog.+) 1",
						 quote_identifier(transition->version->name),
						 sql_column(transition->version));

	sql_where_id(sql, &transition->id);
	for (int i = 0; i < transition->from_count; i++)
	{
		appendStringInfoString(sql, i > 0 ? " OR " : " AND (");
		sql_equals_param(sql, transition->status, ++param);
	}
	if (transition->from_count > 0)
		appendStringInfoChar(sql, ')');
	if (transition->check_version)
		appendStringInfo(sql, " AND %s OPERATOR(pg_catalog.=) $%d",
						 sql_column(transition->version), ++param);

	for (int i = 0; transition->report && i < guards.count; i++)
		appendStringInfo(sql, "%s%s", i > 0 ? ", " : " RETURNING ",
						 sql_column(guards.columns[i]));
}

static bool
update_if_qualified(const Transition *transition, Guards *guards)
{
	const Assignments *changes = &transition->changes;
	Statement statement;

	statement_begin(&statement, transition->id.table,
					transition->id.key->count + changes->count + transition->from_count +
						2,
					write_update, transition);
	statement_note(&statement, changes->count);
	statement_note(&statement, transition->from_count);
	statement_note(&statement,
				   transition->version != NULL ? transition->version->number : 0);
	statement_note(&statement, transition->report);

	statement_bind_id(&statement, &transition->id);
	for (int i = 0; i < changes->count; i++)
		statement_bind(&statement, changes->columns[i], changes->values[i]);
	if (transition->status != NULL)
		statement_bind(&statement, transition->status, not_null(transition->target));
	for (int i = 0; i < transition->from_count; i++)
		statement_bind(&statement, transition->status, not_null(transition->from[i]));
	if (transition->check_version)
		statement_bind_as(&statement, INT8OID,
						  not_null(Int64GetDatum(transition->expected_version)));
	return statement_run(&statement, NULL, guards->values);
}

/* What the UPDATE would make of a row that stands so. */
static TransitionOutcome
judge(const Transition *transition, const TransitionResult *row)
{
	if (transition->check_version &&
		(row->version.isnull ||
		 DatumGetInt64(row->version.value) != transition->expected_version))
		return TRANSITION_STALE_VERSION;
	if (transition->status == NULL)
		return TRANSITION_APPLIED;
	if (row->status.isnull)
		return TRANSITION_WRONG_STATE;

	for (int i = 0; i < transition->from_count; i++)
		if (value_equal(transition->status, row->status.value, transition->from[i]))
			return TRANSITION_APPLIED;
	return value_equal(transition->status, row->status.value, transition->target)
			   ? TRANSITION_ALREADY
			   : TRANSITION_WRONG_STATE;
}

static TransitionResult
inspect(Transition *transition, bool lock)
{
	Guards guards = guards_of(transition);
	TransitionResult result;

	if (!(lock ? row_lock(&transition->id, guards.columns, guards.count, guards.values,
						  NULL)
			   : row_read(&transition->id, guards.columns, guards.count, guards.values)))
		return result_of(transition, TRANSITION_NOT_FOUND, NULL);

	result = result_of(transition, TRANSITION_APPLIED, &guards);
	result.outcome = judge(transition, &result);
	return result;
}

static void
refuse_setting_twice(const Transition *transition, const Guards *guards)
{
	if (transition->status == transition->version)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" cannot be both the status and the version",
					   transition->status->name),
				errhint("Check status_column and version_column."));
	for (int i = 0; i < guards->count; i++)
		if (assignments_find(&transition->changes, guards->columns[i]) >= 0)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("changes must not include column \"%s\"",
					   guards->columns[i]->name),
				errhint("The call sets that column itself. Leave it out of changes."));
}

TransitionResult
transition_try(Transition *transition)
{
	Guards guards = guards_of(transition);

	refuse_setting_twice(transition, &guards);
	if (!update_if_qualified(transition, &guards))
	{
		TransitionResult result = inspect(transition, false);

		if (result.outcome == TRANSITION_APPLIED)
			result = inspect(transition, true);
		if (result.outcome != TRANSITION_APPLIED)
			return result;
		if (!update_if_qualified(transition, &guards))
			raise_write_skipped(transition->id.table);
	}
	return result_of(transition, TRANSITION_APPLIED, transition->report ? &guards : NULL);
}

pg_noreturn static void
raise_wrong_state(const Transition *transition, NullableDatum status)
{
	const Column *column = transition->status;

	ereport(ERROR, errcode(ERRCODE_IDEM_WRONG_STATE),
			errmsg("row %s of table \"%s\" cannot move to \"%s\"",
				   row_id_text(&transition->id), transition->id.table->name,
				   value_text(column, transition->target)),
			errdetail("Its status is %s, and \"%s\" was expected.",
					  value_shown(column, status),
					  value_text(column, transition->from[0])),
			errhint("Use idem_try_transition() to get this outcome as a value."));
}

pg_noreturn static void
raise_stale_version(const Transition *transition, NullableDatum version)
{
	ereport(ERROR, errcode(ERRCODE_IDEM_STALE_VERSION),
			errmsg("row %s of table \"%s\" is not at version %lld",
				   row_id_text(&transition->id), transition->id.table->name,
				   (long long) transition->expected_version),
			version.isnull ? errdetail("Its version is null.")
						   : errdetail("Its version is %lld.",
									   (long long) DatumGetInt64(version.value)),
			errhint("Read the row again, and redo the change on what it now holds."));
}

TransitionResult
transition_apply(Transition *transition)
{
	TransitionResult result = transition_try(transition);

	if (result.outcome == TRANSITION_NOT_FOUND)
		raise_row_not_found(&transition->id);
	if (result.outcome == TRANSITION_WRONG_STATE)
		raise_wrong_state(transition, result.status);
	if (result.outcome == TRANSITION_STALE_VERSION)
		raise_stale_version(transition, result.version);
	return result;
}
