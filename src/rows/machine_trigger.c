/*
 * machine_trigger.c
 *		The trigger that binds a table to its machine.
 *
 * It fires AFTER every INSERT and UPDATE, so it sees what BEFORE triggers did.  A row
 * that moves to another partition would look to it like a new one, so a partitioned
 * table has a second trigger, BEFORE UPDATE OR DELETE, which refuses the move.  Each
 * keeps its state in fn_extra, which lasts for one statement on one table.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "common/errors.h"
#include "rows/machine.h"
#include "rows/value.h"

PG_FUNCTION_INFO_V1(idem_machine_check);

typedef struct Binding
{
	const Table *table;
	const Column *column;
	const Machine *machine; /* found when a status first changes */
} Binding;

typedef struct ParsedMachine
{
	const char *edges;
	const char *initial;
	Machine machine;
} ParsedMachine;

/* Parsing costs more than a statement that changes one row, so the table keeps it. */
static const Machine *
parsed_machine(const Table *table, const Trigger *trigger)
{
	const char *edges = trigger->tgargs[MACHINE_ARG_EDGES];
	const char *initial = trigger->tgargs[MACHINE_ARG_INITIAL];
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext own;
	ParsedMachine *parsed;
	ListCell *cell;

	foreach(cell, *table->parsed_machines)
	{
		parsed = lfirst(cell);
		if (strcmp(parsed->edges, edges) == 0 && strcmp(parsed->initial, initial) == 0)
			return &parsed->machine;
	}

	/* It begins in the caller's memory, so that an error leaves nothing behind. */
	own = AllocSetContextCreate(caller, "idempotency machine", ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(own);
	parsed = palloc(sizeof(ParsedMachine));
	*parsed =
		(ParsedMachine){pstrdup(edges), pstrdup(initial), machine_of_trigger(trigger)};

	MemoryContextSetParent(own, table->memory);
	MemoryContextSwitchTo(table->memory);
	*table->parsed_machines = lappend(*table->parsed_machines, parsed);
	MemoryContextSwitchTo(caller);
	return &parsed->machine;
}

static Binding *
bind_to_table(const TriggerData *event)
{
	Relation relation = event->tg_relation;
	const char *name = event->tg_trigger->tgargs[MACHINE_ARG_COLUMN];
	Binding *binding = palloc0(sizeof(Binding));

	if (relation->rd_rel->relispartition && !event->tg_trigger->tgisclone)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" became a partition after its machine was defined",
					   RelationGetRelationName(relation)),
				errhint("Drop that machine, and define one on the partitioned table."));
	if (get_attnum(RelationGetRelid(relation), name) == InvalidAttrNumber)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg(
				"column \"%s\" of table \"%s\" has a machine, but was renamed or dropped",
				name, RelationGetRelationName(relation)),
			errhint(
				"Call idem_machine_drop() with status_column => %s, and define the machine again.",
				quote_literal_cstr(name)));
	binding->table = table_resolve(RelationGetRelid(relation), RowExclusiveLock, NULL);
	binding->column = table_column(binding->table, name);
	return binding;
}

/* NULL for a null status. */
static const char *
status_in(TupleTableSlot *slot, const Column *column)
{
	bool isnull;
	Datum value = slot_getattr(slot, column->number, &isnull);

	return isnull ? NULL : value_text(column, value);
}

static const char *
shown(const char *status)
{
	return status != NULL ? psprintf("\"%s\"", status) : "null";
}

pg_noreturn static void
raise_not_allowed(const TriggerData *event, const Binding *binding, const char *from,
				  const char *to)
{
	Relation relation = event->tg_relation;
	bool is_insert = TRIGGER_FIRED_BY_INSERT(event->tg_event);
	const char *choices =
		is_insert || from != NULL ? machine_choices(binding->machine, from) : "";

	ereport(ERROR, errcode(ERRCODE_IDEM_WRONG_STATE),
			is_insert ? errmsg("column \"%s\" of table \"%s\" cannot start at %s",
							   binding->column->name, RelationGetRelationName(relation),
							   shown(to))
					  : errmsg("column \"%s\" of table \"%s\" cannot move from %s to %s",
							   binding->column->name, RelationGetRelationName(relation),
							   shown(from), shown(to)),
			*choices != '\0' ? errdetail("Its machine allows %s.", choices)
							 : errdetail("Its machine allows no move from there."),
			errhint("Use idem_machine_diagram() to see the machine."),
			errtablecol(relation, binding->column->number));
}

static void
check_status(FmgrInfo *function, const TriggerData *event)
{
	bool is_insert = TRIGGER_FIRED_BY_INSERT(event->tg_event);
	MemoryContext per_row = MemoryContextSwitchTo(function->fn_mcxt);
	Binding *binding;
	const char *from;
	const char *to;

	if (function->fn_extra == NULL)
		function->fn_extra = bind_to_table(event);
	binding = function->fn_extra;
	MemoryContextSwitchTo(per_row);

	from = is_insert ? NULL : status_in(event->tg_trigslot, binding->column);
	to = status_in(is_insert ? event->tg_trigslot : event->tg_newslot, binding->column);
	if (!is_insert && (from != NULL && to != NULL ? strcmp(from, to) == 0 : from == to))
		return;

	if (binding->machine == NULL)
		binding->machine = parsed_machine(binding->table, event->tg_trigger);
	if (to == NULL || (!is_insert && from == NULL) ||
		!machine_allows(binding->machine, from, to))
		raise_not_allowed(event, binding, from, to);
}

/* A move fires BEFORE UPDATE and then BEFORE DELETE for the same row version. */
static HeapTuple
refuse_partition_move(FmgrInfo *function, const TriggerData *event)
{
	ItemPointer being_updated;

	if (function->fn_extra == NULL)
		function->fn_extra =
			MemoryContextAllocZero(function->fn_mcxt, sizeof(ItemPointerData));
	being_updated = function->fn_extra;

	if (TRIGGER_FIRED_BY_UPDATE(event->tg_event))
	{
		*being_updated = event->tg_trigtuple->t_self;
		return event->tg_newtuple;
	}
	if (ItemPointerIsValid(being_updated) &&
		ItemPointerEquals(being_updated, &event->tg_trigtuple->t_self))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("row cannot move out of partition \"%s\", which has a machine",
					   RelationGetRelationName(event->tg_relation)),
				errdetail("The machine could not check its status on the way."),
				errhint("Leave the partition key as it is."));
	return event->tg_trigtuple;
}

Datum
idem_machine_check(PG_FUNCTION_ARGS)
{
	const TriggerData *event = (const TriggerData *) fcinfo->context;

	if (CALLED_AS_TRIGGER(fcinfo) && TRIGGER_FIRED_FOR_ROW(event->tg_event))
	{
		int arguments = event->tg_trigger->tgnargs;

		if (TRIGGER_FIRED_BEFORE(event->tg_event) && arguments == 1 &&
			!TRIGGER_FIRED_BY_INSERT(event->tg_event))
			return PointerGetDatum(refuse_partition_move(fcinfo->flinfo, event));
		if (TRIGGER_FIRED_AFTER(event->tg_event) && arguments == MACHINE_ARG_COUNT &&
			!TRIGGER_FIRED_BY_DELETE(event->tg_event))
		{
			check_status(fcinfo->flinfo, event);
			return PointerGetDatum(NULL);
		}
	}
	ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
			errmsg("%s() was not called by the trigger of a machine", MACHINE_FUNCTION),
			errhint("Use idem_machine_define()."));
}
