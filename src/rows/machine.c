/*
 * machine.c
 *		The states that a column may take, and the moves between them.
 *
 * States are compared as text, byte for byte.  Nothing here touches a table, and
 * everything is allocated in the caller's memory.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/qunique.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "common/compat.h"
#include "common/json_value.h"
#include "rows/machine.h"

#define MAX_MACHINE_BYTES 65536

static int
compare_names(const char *a, const char *b)
{
	return a != NULL && b != NULL ? strcmp(a, b) : (a != NULL) - (b != NULL);
}

static int
compare_edges(const void *a, const void *b)
{
	const Edge *left = a;
	const Edge *right = b;
	int order = compare_names(left->from, right->from);

	return order != 0 ? order : strcmp(left->to, right->to);
}

pg_noreturn static void
raise_malformed(void)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("edges must be a JSON object that gives each state an array of states"),
		errhint(
			"For example: {\"UNPAID\": [\"PAID\", \"CLOSED\"], \"PAID\": [\"SHIPPED\"]}."));
}

static const char *
add_state(Machine *machine, const JsonbValue *value)
{
	const char *name;

	if (value->type == jbvString)
		name = pnstrdup(value->val.string.val, value->val.string.len);
	else if (value->type == jbvNumeric)
		name = numeric_normalize(value->val.numeric);
	else
		raise_malformed();
	machine->states[machine->state_count++] = name;
	return name;
}

static void
add_edges(Machine *machine, const char *from, JsonbContainer *targets)
{
	if (!JsonContainerIsArray(targets) || JsonContainerIsScalar(targets))
		raise_malformed();
	for (uint32 i = 0; i < JsonContainerSize(targets); i++)
		machine->edges[machine->edge_count++] =
			(Edge){from, add_state(machine, getIthJsonbValueFromContainer(targets, i))};
}

static void
add_moves(Machine *machine, Jsonb *edges)
{
	JsonbIterator *iterator = JsonbIteratorInit(&edges->root);
	JsonbIteratorToken token;
	JsonbValue item;
	const char *from = NULL;

	if (!JB_ROOT_IS_OBJECT(edges) || JB_ROOT_COUNT(edges) == 0)
		raise_malformed();
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			from = add_state(machine, &item);
		else if (token == WJB_VALUE && item.type == jbvBinary)
			add_edges(machine, from, item.val.binary.data);
		else if (token == WJB_VALUE)
			raise_malformed();
	}
}

static int
sort_unique(void *items, int count, size_t size,
			int (*compare)(const void *, const void *))
{
	qsort(items, count, size, compare);
	return (int) qunique(items, count, size, compare);
}

/* The state's position, or -1. */
static int
find_state(const Machine *machine, const char *name)
{
	const char **found = bsearch(&name, machine->states, machine->state_count,
								 sizeof(char *), pg_qsort_strcmp);

	return found != NULL ? (int) (found - machine->states) : -1;
}

/* Comes last, when the states that the edges name are sorted. */
static void
add_initial(Machine *machine, Jsonb *initial)
{
	int known = machine->state_count;
	int first = machine->edge_count;

	add_edges(machine, NULL, &initial->root);
	machine->state_count = known;
	for (int i = first; i < machine->edge_count; i++)
		if (find_state(machine, machine->edges[i].to) < 0)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("initial state \"%s\" is not in edges", machine->edges[i].to),
				errhint(
					"Check its spelling. A state with no moves takes an empty array."));
}

Machine
machine_parse(const char *edges, const char *initial)
{
	size_t bytes = strlen(edges) + strlen(initial);
	Machine machine = {.starts_anywhere = strcmp(initial, "null") == 0};

	if (bytes > MAX_MACHINE_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("machine is too large"),
				errdetail("It has %zu bytes as JSON, and the limit is %d.", bytes,
						  MAX_MACHINE_BYTES),
				errhint("Use fewer states, or shorter names."));

	/* Each mention of a state takes at least two bytes. */
	machine.states = palloc(bytes / 2 * sizeof(char *));
	machine.edges = palloc(bytes / 2 * sizeof(Edge));
	add_moves(&machine, jsonb_of_cstring(edges));
	machine.state_count =
		sort_unique(machine.states, machine.state_count, sizeof(char *), pg_qsort_strcmp);
	if (!machine.starts_anywhere)
		add_initial(&machine, jsonb_of_cstring(initial));
	machine.edge_count =
		sort_unique(machine.edges, machine.edge_count, sizeof(Edge), compare_edges);
	return machine;
}

Machine
machine_of_trigger(const Trigger *trigger)
{
	return machine_parse(trigger->tgargs[MACHINE_ARG_EDGES],
						 trigger->tgargs[MACHINE_ARG_INITIAL]);
}

bool
machine_allows(const Machine *machine, const char *from, const char *to)
{
	Edge edge = {from, to};

	if (from == NULL && machine->starts_anywhere)
		return find_state(machine, to) >= 0;
	return bsearch(&edge, machine->edges, machine->edge_count, sizeof(Edge),
				   compare_edges) != NULL;
}

char *
machine_choices(const Machine *machine, const char *from)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < machine->state_count; i++)
		if (machine_allows(machine, from, machine->states[i]))
			appendStringInfo(&list, "%s\"%s\"", list.len > 0 ? ", " : "",
							 machine->states[i]);
	return list.data;
}

/*
 * Punctuation is written as Mermaid's entity codes.  So are spaces, since it reads
 * "direction LR" as a command even inside a label.
 */
static void
append_label(StringInfo out, const char *name)
{
	bool in_word = false;

	if (*name == '\0')
		appendStringInfoString(out, "#32;");
	for (const unsigned char *c = (const unsigned char *) name; *c != '\0'; c++)
	{
		/* Only an underscore that begins a word could start emphasis. */
		in_word = IS_HIGHBIT_SET(*c) || isalnum(*c) || (*c == '_' && in_word);
		if (in_word)
			appendStringInfoChar(out, (char) *c);
		else
			appendStringInfo(out, "#%d;", *c);
	}
}

char *
machine_diagram(const Machine *machine)
{
	bool *has_exit = palloc0(machine->state_count * sizeof(bool));
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoString(&out, "stateDiagram-v2");
	for (int i = 0; i < machine->state_count; i++)
	{
		appendStringInfoString(&out, "\n    state \"");
		append_label(&out, machine->states[i]);
		appendStringInfo(&out, "\" as s%d", i);
	}
	for (int i = 0; i < machine->edge_count; i++)
	{
		const Edge *edge = &machine->edges[i];
		int to = find_state(machine, edge->to);

		if (edge->from == NULL)
			appendStringInfo(&out, "\n    [*] --> s%d", to);
		else
		{
			int from = find_state(machine, edge->from);

			appendStringInfo(&out, "\n    s%d --> s%d", from, to);
			has_exit[from] = true;
		}
	}
	for (int i = 0; i < machine->state_count; i++)
		if (!has_exit[i])
			appendStringInfo(&out, "\n    s%d --> [*]", i);
	return out.data;
}
