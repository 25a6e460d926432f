/*
 * adjust.c
 *		Changing balances or stock once per key, all or nothing.
 *
 * The key is claimed first, and then the rows are updated in the order of their ids, so
 * that two adjustments never deadlock.  Each UPDATE takes its row's lock itself, in the
 * mode of FOR NO KEY UPDATE.  Any failure is an error, which undoes the rows before it
 * and frees the key.
 *
 * The fingerprint and the response are stored formats.  Both list the rows by the text
 * of their ids, an order that no collation can change.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "common/errors.h"
#include "common/result.h"
#include "keys/holder.h"
#include "money/adjust.h"
#include "money/amount.h"

/* The sum of the lines on one row. */
typedef struct Entry
{
	RowId id;
	const char *id_text;
	Numeric delta;
	Numeric balance;
} Entry;

/* The entries in two orders, and the one that each line went into. */
typedef struct Sums
{
	int count;
	Entry **by_id;
	Entry **by_text;
	Entry **of_line;
} Sums;

typedef struct BalanceUpdate
{
	const RowId *id;
	const Column *column;
	Numeric floor; /* the least that the row must hold beforehand; NULL for anything */
} BalanceUpdate;

static int
compare_by_text(const void *a, const void *b)
{
	return strcmp((*(Entry *const *) a)->id_text, (*(Entry *const *) b)->id_text);
}

static int
compare_by_id(const void *a, const void *b)
{
	int order = row_id_compare(&(*(Entry *const *) a)->id, &(*(Entry *const *) b)->id);

	CHECK_FOR_INTERRUPTS();
	return order != 0 ? order : compare_by_text(a, b);
}

static Sums
sum_lines(const Column *column, const AdjustLine *lines, int count)
{
	Entry *entries = palloc(count * sizeof(Entry));
	Sums sums = {.by_id = palloc(count * sizeof(Entry *)),
				 .by_text = palloc(count * sizeof(Entry *)),
				 .of_line = palloc(count * sizeof(Entry *))};
	Entry *sum = NULL;

	for (int i = 0; i < count; i++)
	{
		refuse_rounding(column, lines[i].delta);
		entries[i] =
			(Entry){lines[i].id, row_id_text(&lines[i].id), lines[i].delta, NULL};
		sums.by_id[i] = &entries[i];
	}
	qsort(sums.by_id, count, sizeof(Entry *), compare_by_id);

	for (int i = 0; i < count; i++)
	{
		Entry *entry = sums.by_id[i];

		if (sum != NULL && row_id_compare(&sum->id, &entry->id) == 0)
			sum->delta = numeric_add_opt_error(sum->delta, entry->delta, NULL);
		else
			sum = sums.by_id[sums.count++] = entry;
		sums.of_line[entry - entries] = sum;
	}
	memcpy(sums.by_text, sums.by_id, sums.count * sizeof(Entry *));
	qsort(sums.by_text, sums.count, sizeof(Entry *), compare_by_text);
	return sums;
}

/* The table goes in by name, because a restore gives it another OID. */
static Fingerprint
fingerprint_of(const Adjustment *adjustment, const Sums *sums)
{
	Hasher hasher;

	hasher_begin(&hasher);
	canonical_header(&hasher, 'm', sums->count);
	canonical_text(&hasher, bytes_of_cstring(adjustment->table->schema));
	canonical_text(&hasher, bytes_of_cstring(adjustment->table->name));
	canonical_text(&hasher, bytes_of_cstring(adjustment->column->name));
	canonical_header(&hasher, 'k', adjustment->key->count);
	for (int i = 0; i < adjustment->key->count; i++)
		canonical_text(&hasher, bytes_of_cstring(adjustment->key->columns[i]->name));
	for (int i = 0; i < sums->count; i++)
	{
		canonical_text(&hasher, bytes_of_cstring(sums->by_text[i]->id_text));
		canonical_text(&hasher,
					   bytes_of_cstring(numeric_normalize(sums->by_text[i]->delta)));
	}
	return (Fingerprint){.present = true, .digest = hasher_end(&hasher)};
}

/* Parameters: the id, the delta, the floor. */
static void
write_update(StringInfo sql, const void *arg)
{
	const BalanceUpdate *update = arg;
	const char *balance = sql_column(update->column);
	int delta_param = update->id->key->count + 1;

	appendStringInfo(sql, "UPDATE %s t SET %s = %s OPERATOR(pg_catalog.+) $%d",
					 update->id->table->sql_name, quote_identifier(update->column->name),
					 balance, delta_param);
	sql_where_id(sql, update->id);
	if (update->floor != NULL)
		appendStringInfo(sql, " AND %s OPERATOR(pg_catalog.>=) $%d", balance,
						 delta_param + 1);
	appendStringInfo(sql, " RETURNING %s", balance);
}

static bool
update_if_covered(const BalanceUpdate *update, Numeric delta, WaitBudget *budget,
				  NullableDatum *balance)
{
	Statement statement;

	statement_begin(&statement, update->id->table, update->id->key->count + 2,
					write_update, update);
	statement_note(&statement, update->column->number);
	statement_bind_id(&statement, update->id);
	statement_bind_as(&statement, NUMERICOID, not_null(NumericGetDatum(delta)));
	if (update->floor != NULL)
		statement_bind_as(&statement, NUMERICOID,
						  not_null(NumericGetDatum(update->floor)));
	return statement_run(&statement, budget, balance);
}

static Numeric
finite_balance(const Entry *entry, const Column *column, NullableDatum value)
{
	Numeric balance = value.isnull ? NULL : amount_value(column, value.value);

	if (balance == NULL || numeric_is_nan(balance) || numeric_is_inf(balance))
		ereport(ERROR,
				errcode(balance == NULL ? ERRCODE_NULL_VALUE_NOT_ALLOWED
										: ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" of row %s in table \"%s\" is %s", column->name,
					   entry->id_text, entry->id.table->name,
					   balance == NULL ? "null" : numeric_normalize(balance)),
				errhint("Give the row a finite balance first."));
	return balance;
}

/* The UPDATE found nothing.  Waits for a top-up in flight, and raises unless one came. */
static void
lock_covered_row(Adjustment *adjustment, Entry *entry, Numeric floor)
{
	NullableDatum value;
	Numeric balance;

	if (!row_lock(&entry->id, &adjustment->column, 1, &value, &adjustment->budget))
		raise_row_not_found(&entry->id);
	balance = finite_balance(entry, adjustment->column, value);
	if (floor != NULL && compare_amounts(balance, floor) < 0)
		ereport(ERROR, errcode(ERRCODE_IDEM_INSUFFICIENT),
				errmsg("column \"%s\" of row %s in table \"%s\" is too low",
					   adjustment->column->name, entry->id_text, adjustment->table->name),
				errdetail("A change of %s would take it below %s.",
						  numeric_normalize(entry->delta),
						  numeric_normalize(adjustment->minimum)),
				errhint("Nothing was changed, and the key may be used again."));
}

static void
post(Adjustment *adjustment, Entry *entry)
{
	BalanceUpdate update = {&entry->id, adjustment->column, NULL};
	NullableDatum balance;

	if (sign_of(entry->delta) < 0)
		update.floor = numeric_sub_opt_error(adjustment->minimum, entry->delta, NULL);
	if (!update_if_covered(&update, entry->delta, &adjustment->budget, &balance))
	{
		lock_covered_row(adjustment, entry, update.floor);
		if (!update_if_covered(&update, entry->delta, &adjustment->budget, &balance))
			raise_write_skipped(adjustment->table);
	}
	entry->balance = finite_balance(entry, adjustment->column, balance);
}

static Datum
response_of(const Sums *sums)
{
	JsonbValue array = {.type = jbvArray,
						.val.array = {.nElems = sums->count,
									  .elems = palloc(sums->count * sizeof(JsonbValue))}};

	for (int i = 0; i < sums->count; i++)
		array.val.array.elems[i] =
			(JsonbValue){.type = jbvNumeric, .val.numeric = sums->by_text[i]->balance};
	return JsonbPGetDatum(JsonbValueToJsonb(&array));
}

static void
read_response(const Sums *sums, NullableDatum response)
{
	Jsonb *array = response.isnull ? NULL : DatumGetJsonbP(response.value);

	for (int i = 0; i < sums->count; i++)
	{
		JsonbValue *balance =
			array != NULL ? getIthJsonbValueFromContainer(&array->root, i) : NULL;

		if (balance == NULL || balance->type != jbvNumeric)
			ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
					errmsg("record of the adjustment has lost its balances"),
					errhint("Undo any change made to the tables in schema idem."));
		sums->by_text[i]->balance = balance->val.numeric;
	}
}

bool
adjustment_apply(Adjustment *adjustment, AdjustLine *lines, int count)
{
	Sums sums = sum_lines(adjustment->column, lines, count);
	ClaimResult claimed;

	adjustment->claim.fingerprint = fingerprint_of(adjustment, &sums);
	claim_acquire(&adjustment->claim, &adjustment->budget, &claimed);
	if (claim_acquired(&claimed))
	{
		for (int i = 0; i < sums.count; i++)
			post(adjustment, sums.by_id[i]);
		holder_finish(ticket_of(&claimed.record), not_null(response_of(&sums)), SQL_NULL);
	}
	else
		read_response(&sums, claimed.record.response);

	for (int i = 0; i < count; i++)
		lines[i].balance = sums.of_line[i]->balance;
	return claim_acquired(&claimed);
}
