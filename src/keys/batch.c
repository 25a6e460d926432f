/*
 * batch.c
 *		Claiming many keys at once.
 *
 * Keys are claimed in byte order, so that overlapping batches queue instead of
 * deadlocking, and so that neighbours in the index are visited together.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "keys/batch.h"

/*
 * After this many new keys in a row, the next is inserted without a look.  That saves
 * a descent of the index, and the streak bounds the dead rows that wrong guesses leave.
 */
#define NEW_KEYS_TO_EXPECT_MORE 8

typedef struct SortKey
{
	uint64 prefix; /* settles most comparisons without touching the key */
	const Bytes *key;
} SortKey;

/* Equal keys keep their input order, so that the first of them is the new one. */
static inline int
compare_keys(const SortKey *a, const SortKey *b)
{
	int order;

	if (a->prefix != b->prefix)
		return a->prefix < b->prefix ? -1 : 1;
	order = bytes_compare(*a->key, *b->key);
	return order != 0 ? order : (int) (a->key - b->key);
}

#define ST_SORT sort_keys
#define ST_ELEMENT_TYPE SortKey
#define ST_COMPARE(a, b) compare_keys(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static SortKey *
sorted(const Bytes *keys, int count)
{
	SortKey *order = palloc(count * sizeof(SortKey));

	for (int i = 0; i < count; i++)
	{
		uint64 prefix = 0;

		memcpy(&prefix, keys[i].data, Min(keys[i].len, (int) sizeof(prefix)));
		order[i] = (SortKey){pg_ntoh64(prefix), &keys[i]};
	}
	sort_keys(order, count);
	return order;
}

bool *
batch_claim(Claim claim, const Bytes *keys, int count, WaitBudget *budget)
{
	SortKey *order = sorted(keys, count);
	bool *is_new = palloc0(count * sizeof(bool));
	MemoryContext per_key = AllocSetContextCreate(
		CurrentMemoryContext, "idempotency batch key", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	Store store;
	int new_streak = 0;

	store_open(&store, true);
	caller = MemoryContextSwitchTo(per_key);
	for (int i = 0; i < count; i++)
	{
		ClaimResult result;

		if (i > 0 && bytes_equal(*order[i].key, *order[i - 1].key))
			continue;
		claim.id.key = *order[i].key;
		claim.expect_new = new_streak >= NEW_KEYS_TO_EXPECT_MORE;
		claim_acquire_in(&store, &claim, budget, &result);
		new_streak = claim_acquired(&result) ? new_streak + 1 : 0;
		is_new[order[i].key - keys] = claim_acquired(&result);
		MemoryContextReset(per_key);
	}
	MemoryContextSwitchTo(caller);
	store_close(&store);

	MemoryContextDelete(per_key);
	pfree(order);
	return is_new;
}
