-- idem_adjust, idem_adjust_many and idem_transfer
\pset null (null)
CREATE SCHEMA adjust;
SET search_path = adjust, public;
CREATE DOMAIN cents AS numeric(8, 2);
CREATE TABLE accounts (id bigint PRIMARY KEY, login text UNIQUE, balance cents, points integer CHECK (points >= 0),
                       free numeric, rough float8);
INSERT INTO accounts VALUES (1, 'a', 500, 5, 0), (2, 'b', 10, 5, 'NaN'), (10, 'c', 0, NULL, 0);

-- A transfer of 100, retried, moves once, and the repeat gets the first balances.
SELECT * FROM idem_transfer('adjust', 't1', 'accounts', 'balance', 1, 10, 100);
SELECT * FROM idem_adjust('adjust', 'a1', 'accounts', 'balance', 1, -0.5);
BEGIN;
SELECT *, pg_current_xact_id_if_assigned() FROM idem_transfer('adjust', 't1', 'accounts', 'balance', '1', '10', 100.00);
COMMIT;
SELECT state, response, expires_at FROM idem_get('adjust', 't1');

-- Take 50 from 10, top up, and retry with the same key.
SELECT * FROM idem_adjust('adjust', 'a2', 'accounts', 'balance', 2, -50);
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM idem_adjust('adjust', 'top-up', 'accounts', 'balance', 'b', 40, id_column => 'login');
SELECT * FROM idem_adjust('adjust', 'a2', 'accounts', 'balance', 2, -50);
SELECT * FROM idem_adjust('adjust', 'a2', 'accounts', 'balance', 2, -50);

-- The minimum binds decreases only.
SELECT * FROM idem_adjust('adjust', 'm1', 'accounts', 'balance', 2, -20, minimum => -20);
SELECT * FROM idem_adjust('adjust', 'm2', 'accounts', 'balance', 2, -80, minimum => '-Infinity');
SELECT * FROM idem_adjust('adjust', 'm3', 'accounts', 'balance', 2, 1);

-- Lines on one row are summed, so their order and their split do not count.
SELECT * FROM idem_adjust_many('adjust', 'basket', 'accounts', 'points', ARRAY[2, 1, 2], '{-7, -1, 3}');
SELECT * FROM idem_adjust_many('adjust', 'basket', 'accounts', 'points', '{1, 2}'::text[], '{-1, -4.0}');
SELECT * FROM idem_adjust_many('adjust', 'even', 'accounts', 'points', '{1, 1}', '{-9, 9}');

-- Tenants are apart, and a ttl is honoured.
SELECT * FROM idem_adjust('adjust', 'a1', 'accounts', 'free', 1, 1e-9, tenant => 'other', ttl => '1 hour');
SELECT expires_at < now() + '2 hours' AS expires FROM idem_get('adjust', 'a1', 'other');

-- Failures change nothing and store nothing.
CREATE TABLE copies (LIKE accounts INCLUDING ALL);
CREATE FUNCTION error_of(call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT ' || call;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
\pset format unaligned
SELECT error_of(call) FROM (VALUES
    ($$idem_transfer('adjust', 't1', 'accounts', 'balance', 1, 10, 101)$$),
    ($$idem_transfer('adjust', 't1', 'accounts', 'balance', 10, 1, 100)$$),
    ($$idem_transfer('adjust', 't1', 'accounts', 'balance', 1, 2, 100)$$),
    ($$idem_transfer('adjust', 't1', 'accounts', 'free', 1, 10, 100)$$),
    ($$idem_transfer('adjust', 't1', 'copies', 'balance', 1, 10, 100)$$),
    ($$idem_transfer('adjust', 't1', 'accounts', 'balance', 1, 10, 100, id_column => 'login')$$),
    ($$idem_claim('adjust', 't1')$$),
    ($$idem_transfer('adjust', 'x', 'accounts', 'balance', 10, 1, 100.01)$$),
    ($$idem_transfer('adjust', 'x', 'accounts', 'balance', 1, 99, 1)$$),
    ($$idem_transfer('adjust', 'x', 'accounts', 'balance', '1', '01', 1)$$),
    ($$idem_transfer('adjust', 'x', 'accounts', 'balance', 1, 2, -1)$$),
    ($$idem_transfer('adjust', 'x', 'accounts', 'balance', 1, 2, 0.001)$$),
    ($$idem_transfer('adjust', 'x', 'accounts', 'balance', 1, NULL, 1)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'balance', 1, 0)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'balance', 1, NULL)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'free', 1, 'NaN')$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'free', 1, '-Infinity')$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'balance', 1, 999999)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'balance', 1, -1, 'NaN')$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'balance', 1, -1, 'Infinity')$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'balance', 2, -1, NULL)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'points', 1, 1.5)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'points', 1, -5)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'points', 1, 3e9)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'points', 10, 1)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'points', 10, -1)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'free', 2, -1)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'rough', 1, 1)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'id', 1, 5)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', 'nope', 1, 1)$$),
    ($$idem_adjust('adjust', 'x', 'accounts', NULL, 1, 1)$$),
    ($$idem_adjust('adjust', '', 'accounts', 'balance', 1, 1)$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', '{1,2,2}', '{-1,-1,-1}')$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', '{1,1}', '{0.5,0.5}')$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', '{1,2}', '{1}')$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', '{}', '{}')$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', '{1,NULL}', '{1,1}')$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', '{1,2}', '{1,NULL}')$$),
    ($$idem_adjust_many('adjust', 'x', 'accounts', 'points', array_fill(1, '{100001}'), '{1}')$$)) v (call);
BEGIN READ ONLY;
SELECT error_of($$idem_transfer('adjust', 't1', 'accounts', 'balance', 1, 10, 100)$$);
COMMIT;
\pset format aligned
SELECT * FROM accounts ORDER BY id;
SELECT count(*) FROM idem_get('adjust', 'x');

-- A key of several columns; a repeat under other settings, after the row is gone.
CREATE TABLE seats (hall text, starts timestamptz, vacant smallint, PRIMARY KEY (hall, starts));
INSERT INTO seats VALUES ('A', '2030-01-02 12:00+00', 9);
SELECT * FROM idem_adjust('adjust', 'seat', 'seats', 'vacant', '{"hall": "A", "starts": "2030-01-02T12:00Z"}', -2);
DELETE FROM seats;
SET timezone = 'Asia/Shanghai';
SET datestyle = 'German';
SELECT * FROM idem_adjust_many('adjust', 'seat', 'seats', 'vacant', ARRAY['{"starts": "02.01.2030 20:00", "hall": "A"}'::jsonb], '{-2}');
SHOW timezone;

-- Many rows, each twice.
INSERT INTO copies (id, points) SELECT g, 3 FROM generate_series(1, 5000) g;
SELECT applied, cardinality(balances), 1 = ALL (balances) AS all_one
FROM idem_adjust_many('adjust', 'large', 'copies', 'points',
                      ARRAY(SELECT g % 5000 + 1 FROM generate_series(1, 10000) g), array_fill(-1, '{10000}'));

-- The fingerprint is a stored format.
SELECT key, fingerprint FROM idem.keys WHERE scope = 'adjust' AND key IN ('t1', 'seat') ORDER BY key;

SELECT count(idem_forget(scope, key, tenant)) FROM idem.keys WHERE scope = 'adjust';
SET client_min_messages = warning;
DROP SCHEMA adjust CASCADE;
