/*
 * machine_api.c
 *		SQL functions that define, drop and draw the machine of a table.
 *
 * A machine is only its triggers, made by ordinary DDL as the caller, so it follows
 * the table through renames, dumps and drops, and new partitions inherit it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "common/args.h"
#include "common/elements.h"
#include "rows/machine.h"
#include "rows/row.h"

#define MAX_INITIAL_STATES 1000

PG_FUNCTION_INFO_V1(idem_machine_define);
PG_FUNCTION_INFO_V1(idem_machine_drop);
PG_FUNCTION_INFO_V1(idem_machine_diagram);

/* A column, which may be gone, and the triggers that it has so far. */
typedef struct Site
{
	const Table *table;
	const char *column_name;
	const char *function; /* qualified and quoted */
	const Trigger *check;
	const Trigger *move_guard;
} Site;

static Site
find_site(FunctionCallInfo fcinfo, Oid oid, LOCKMODE mode, int status_column)
{
	char *schema = get_namespace_name(get_func_namespace(fcinfo->flinfo->fn_oid));
	Oid function = LookupFuncName(
		list_make2(makeString(schema), makeString(MACHINE_FUNCTION)), 0, NULL, false);
	Site site = {.table = table_resolve(oid, mode, NULL),
				 .column_name = arg_name_or(fcinfo, status_column, "status"),
				 .function = quote_qualified_identifier(schema, MACHINE_FUNCTION)};
	Relation relation = relation_open(oid, NoLock);
	TriggerDesc *triggers = CopyTriggerDesc(relation->trigdesc);

	relation_close(relation, NoLock);
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgfoid != function || trigger->tgnargs == 0 ||
			strcmp(trigger->tgargs[MACHINE_ARG_COLUMN], site.column_name) != 0)
			continue;
		if (trigger->tgnargs == MACHINE_ARG_COUNT)
			site.check = trigger;
		else
			site.move_guard = trigger;
	}
	return site;
}

/* Checked before the table is locked, or anyone could hold up its writers. */
static Oid
arg_owned_table(FunctionCallInfo fcinfo)
{
	Oid oid = DatumGetObjectId(arg_required(fcinfo, 0, "tbl"));
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(oid));

	/* table_resolve() reports a table that is not there. */
	if (HeapTupleIsValid(tuple))
	{
		Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);

		if (!has_privs_of_role(GetUserId(), form->relowner))
			aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE, NameStr(form->relname));
		ReleaseSysCache(tuple);
	}
	return oid;
}

static char *
arg_initial_as_json(FunctionCallInfo fcinfo, int n)
{
	StringInfoData json;
	Elements states;

	if (PG_ARGISNULL(n))
		return "null";
	states = arg_elements(fcinfo, n, "initial", MAX_INITIAL_STATES);
	if (states.count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("initial must not be empty"),
				errhint("Leave it out to let a row start in any state."));

	initStringInfo(&json);
	for (int i = 0; i < states.count; i++)
	{
		appendStringInfoString(&json, i > 0 ? ", " : "[");
		escape_json(&json, TextDatumGetCString(states.values[i]));
	}
	appendStringInfoChar(&json, ']');
	return json.data;
}

/* The trigger compares text, so a state must be spelled as the column prints it. */
static void
check_states(const Machine *machine, const Column *column)
{
	for (int i = 0; i < machine->state_count; i++)
	{
		const char *state = machine->states[i];
		char *printed =
			value_text(column, value_from_text(column, CStringGetTextDatum(state)));

		if (strcmp(state, printed) != 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("state \"%s\" is not spelled as column \"%s\" prints it",
						   state, column->name),
					errhint("Write it as \"%s\".", printed));
	}
}

static void
refuse_partitioning_by(Oid oid, const char *column_name)
{
	Relation relation = relation_open(oid, NoLock);
	int number = get_attnum(oid, column_name) - FirstLowInvalidHeapAttributeNumber;

	if (has_partition_attrs(relation, bms_make_singleton(number), NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" is in the partition key of table \"%s\"",
					   column_name, RelationGetRelationName(relation)),
				errdetail("A machine cannot check a row that moves between partitions."),
				errhint("Guard this table's updates with idem_transition()."));
	relation_close(relation, NoLock);
}

static void
refuse_bypassable(const Site *site)
{
	ListCell *cell;

	table_refuse_heirs(site->table);
	if (get_rel_relispartition(site->table->oid))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table \"%s\" is a partition", site->table->name),
				errdetail("A row could leave it, change its status and come back."),
				errhint("Define the machine on the partitioned table."));
	foreach(cell, find_all_inheritors(site->table->oid, ShareRowExclusiveLock, NULL))
		refuse_partitioning_by(lfirst_oid(cell), site->column_name);
}

static void
run_ddl(const char *command)
{
	int status;

	SPI_connect();
	status = SPI_execute(command, false, 0);
	if (status != SPI_OK_UTILITY)
		elog(ERROR, "SPI_execute failed: %s", SPI_result_code_string(status));
	SPI_finish();
}

/* Replaces only a trigger known to be this column's: long names may be cut alike. */
static void
put_trigger(const Site *site, const Trigger *existing, const char *suffix,
			const char *events, const char *arguments)
{
	const char *name = existing != NULL
						   ? existing->tgname
						   : makeObjectName("idem_machine", site->column_name, suffix);

	run_ddl(psprintf("CREATE %sTRIGGER %s %s ON %s FOR EACH ROW EXECUTE FUNCTION %s(%s)",
					 existing != NULL ? "OR REPLACE " : "", quote_identifier(name),
					 events, site->table->sql_name, site->function, arguments));
}

static void
define_machine(const Site *site, const char *edges, const char *initial)
{
	const char *column = quote_literal_cstr(site->column_name);
	Machine machine = machine_parse(edges, initial);

	check_states(&machine, table_column(site->table, site->column_name));
	refuse_bypassable(site);
	put_trigger(site, site->check, NULL, "AFTER INSERT OR UPDATE",
				psprintf("%s, %s, %s", column, quote_literal_cstr(edges),
						 quote_literal_cstr(initial)));
	if (site->table->partitioned)
		put_trigger(site, site->move_guard, "stays", "BEFORE UPDATE OR DELETE", column);
}

/* (tbl, edges, initial, status_column) */
Datum
idem_machine_define(PG_FUNCTION_ARGS)
{
	Jsonb *edges;
	Site site;

	check_writable("idem_machine_define()");
	edges = DatumGetJsonbP(arg_required(fcinfo, 1, "edges"));
	site = find_site(fcinfo, arg_owned_table(fcinfo), ShareRowExclusiveLock, 3);
	define_machine(&site, JsonbToCString(NULL, &edges->root, (int) VARSIZE(edges)),
				   arg_initial_as_json(fcinfo, 2));
	PG_RETURN_BOOL(true);
}

static void
drop_trigger(const Site *site, const Trigger *trigger)
{
	if (trigger != NULL)
		run_ddl(psprintf("DROP TRIGGER %s ON %s", quote_identifier(trigger->tgname),
						 site->table->sql_name));
}

/* (tbl, status_column) */
Datum
idem_machine_drop(PG_FUNCTION_ARGS)
{
	Site site;

	check_writable("idem_machine_drop()");
	site = find_site(fcinfo, arg_owned_table(fcinfo), AccessExclusiveLock, 1);
	drop_trigger(&site, site.check);
	drop_trigger(&site, site.move_guard);
	PG_RETURN_BOOL(site.check != NULL);
}

/* (tbl, status_column) */
Datum
idem_machine_diagram(PG_FUNCTION_ARGS)
{
	Site site = find_site(fcinfo, DatumGetObjectId(arg_required(fcinfo, 0, "tbl")),
						  AccessShareLock, 1);
	Machine machine;

	if (site.check == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("column \"%s\" of table \"%s\" has no machine", site.column_name,
				   site.table->name),
			errhint(
				"Define one with idem_machine_define(), or name another status_column."));
	machine = machine_of_trigger(site.check);
	PG_RETURN_TEXT_P(cstring_to_text(machine_diagram(&machine)));
}
