# Transfers and stock under contention.

setup
{
    CREATE TABLE accounts (id integer PRIMARY KEY, balance integer);
    CREATE TABLE entries (account integer REFERENCES accounts);
    INSERT INTO accounts VALUES (1, 100), (2, 100);
}
teardown
{
    DROP TABLE entries, accounts;
    SELECT FROM idem.keys, idem_forget(scope, key) WHERE scope = 'adjust';
}

session a
setup           { SET idempotency.wait = '5min'; BEGIN; }
step a_transfer { SELECT * FROM idem_transfer('adjust', 'same', 'accounts', 'balance', 1, 2, 100); }
step a_top_up   { SELECT * FROM idem_adjust('adjust', 'a', 'accounts', 'balance', 1, 50); }
step a_take_2   { SELECT * FROM idem_adjust('adjust', 'a2', 'accounts', 'balance', 2, -1); }
step a_refer    { INSERT INTO entries VALUES (1), (2); }
step a_lock_all { LOCK TABLE accounts; }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup           { SET idempotency.wait = '5min'; }
step b_repeat   { SELECT * FROM idem_transfer('adjust', 'same', 'accounts', 'balance', 1, 2, 100); }
step b_take_1   { SELECT * FROM idem_adjust('adjust', 'b', 'accounts', 'balance', 1, -1); }
step b_take_150 { SELECT * FROM idem_adjust('adjust', 'b', 'accounts', 'balance', 1, -150); }
step b_basket   { SELECT * FROM idem_adjust_many('adjust', 'b', 'accounts', 'balance', ARRAY[2, 1], ARRAY[-2, -1]); }
step b_back     { SELECT * FROM idem_transfer('adjust', 'b', 'accounts', 'balance', 2, 1, 10); }
step b_hurry    { SELECT * FROM idem_adjust('adjust', 'b', 'accounts', 'balance', 1, -1, wait => '10ms'); }
step b_meddle
{
    CREATE FUNCTION pg_temp.meddle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN SET LOCAL lock_timeout = 0; RETURN NULL; END';
    CREATE TRIGGER meddle AFTER UPDATE ON accounts EXECUTE FUNCTION pg_temp.meddle();
}
step b_hurry_2  { SELECT * FROM idem_transfer('adjust', 'b', 'accounts', 'balance', 1, 2, 1, wait => '10ms'); }
step b_read     { SELECT * FROM accounts ORDER BY id; }
step b_nothing  { }

# A retry that overtakes the first try's commit moves nothing, unless that rolls back.
permutation a_transfer b_repeat a_commit b_read
permutation a_transfer b_repeat a_rollback b_read

# The last unit is sold once, and a top-up in flight is waited for.
permutation a_transfer b_take_1 a_commit b_read
permutation a_top_up b_take_150 a_commit b_read

# b names row 2 first, but does not hold it while it waits for row 1: no deadlock.
permutation a_top_up b_basket a_take_2 a_commit b_read
permutation a_top_up b_back a_take_2 a_commit b_read

# A foreign key's check does not hold up a transfer.
permutation a_refer b_back a_commit

# The wait for a row or for the table is bounded, and leaves the key unused.
permutation a_top_up b_hurry(*) b_read a_commit b_take_1
permutation a_lock_all b_hurry(*) b_nothing a_commit b_take_1

# A trigger that turns lock_timeout off for one row does not unbound the wait for the next.
permutation b_meddle a_take_2 b_hurry_2(*) b_nothing a_commit
