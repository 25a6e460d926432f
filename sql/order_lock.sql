-- A free row of a plain table is locked without the executor. That must agree with SELECT ... FOR NO KEY UPDATE.
\set VERBOSITY terse
CREATE SCHEMA order_lock;
SET search_path = order_lock, public;
CREATE TABLE orders (
    shop integer, order_no varchar(20), status text DEFAULT 'UNPAID', amount numeric, buyer name DEFAULT 'nobody',
    PRIMARY KEY (order_no, shop));
INSERT INTO orders (shop, order_no, amount) SELECT s, n, 10 * s + n FROM generate_series(1, 2) s, generate_series(1, 9) n;
SELECT idem_pay_setup('f', 'orders', 'UNPAID', 'PAID');

-- The index has the key's columns in another order than the table
BEGIN;
SELECT outcome, amount FROM idem_pay_begin('f', '{"shop": 2, "order_no": "1"}'::jsonb);
SELECT shop, order_no FROM orders WHERE xmax = pg_current_xact_id()::xid;
ROLLBACK;

-- It sees what the same statement did before, and a column added since the row was written
ALTER TABLE orders ADD currency text DEFAULT 'CNY';
SELECT idem_pay_setup('f', 'orders', 'UNPAID', 'PAID', currency_column => 'currency');
SELECT n, c.outcome FROM generate_series(1, 2) n, idem_pay_confirm('f', '[1, 1]'::jsonb, 'ref' || n, 11, 'cny') c;
SELECT currency FROM idem_pay_begin('f', '[1, 2]'::jsonb);

-- Under SERIALIZABLE the order counts as read
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT outcome FROM idem_pay_begin('f', '[1, 3]'::jsonb);
SELECT count(*) > 0 AS has_predicate_lock FROM pg_locks
WHERE mode = 'SIReadLock' AND relation IN ('orders'::regclass, 'orders_pkey'::regclass) AND pid = pg_backend_pid();
ROLLBACK;

-- Each privilege that the statement needs is needed, and those on columns are enough
CREATE ROLE regress_locker;
SELECT idem_grant('regress_locker');
CREATE FUNCTION public.begin_after(ddl text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE ddl;
    SET LOCAL ROLE regress_locker;
    RAISE '%', (SELECT outcome FROM idem_pay_begin('f', '[1, 4]'::jsonb));
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END $$;
SELECT begin_after('GRANT SELECT, UPDATE ON orders TO regress_locker');
GRANT USAGE ON SCHEMA order_lock TO regress_locker;
SELECT begin_after('GRANT SELECT ON orders TO regress_locker');
SELECT begin_after('GRANT UPDATE ON orders TO regress_locker');
SELECT begin_after('GRANT SELECT (shop, order_no, status, amount, currency), UPDATE (status) ON orders TO regress_locker');
GRANT SELECT, UPDATE ON orders TO regress_locker;
SELECT begin_after('SELECT');

-- Row security hides the row
SELECT begin_after('ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON orders USING (buyer = current_user)');

-- A generated amount is computed, even where the table does not store it
CREATE TABLE carts (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', items integer);
SELECT CASE WHEN current_setting('server_version_num')::integer < 180000 THEN 'STORED' ELSE 'VIRTUAL' END AS kind \gset
ALTER TABLE carts ADD amount numeric GENERATED ALWAYS AS (items * 2.50) :kind;
INSERT INTO carts (id, items) VALUES (1, 3);
SELECT idem_pay_setup('carts', 'carts', 'UNPAID', 'PAID');
SELECT amount FROM idem_pay_begin('carts', 1);

-- A TRUNCATE trigger may mean that the rows are on other servers, which only the statement reaches
CREATE TABLE remote (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount numeric DEFAULT 5);
INSERT INTO remote (id) VALUES (1), (2);
SELECT idem_pay_setup('remote', 'remote', 'UNPAID', 'PAID');
CREATE VIEW plans AS SELECT count(*) > 0 AS used_statement FROM pg_backend_memory_contexts
WHERE name = 'CachedPlanSource' AND ident LIKE '%order_lock.remote t%FOR NO KEY UPDATE';
SELECT amount FROM idem_pay_begin('remote', 1);
TABLE plans;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER marker AFTER TRUNCATE ON remote EXECUTE FUNCTION nothing();
SELECT amount FROM idem_pay_begin('remote', 2);
TABLE plans;

SET client_min_messages = warning;
DROP FUNCTION begin_after;
DROP SCHEMA order_lock CASCADE;
DROP OWNED BY regress_locker;
DROP ROLE regress_locker;
TRUNCATE idem.flows, idem.payments;
