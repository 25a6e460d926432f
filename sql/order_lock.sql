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

SET client_min_messages = warning;
DROP FUNCTION begin_after;
DROP SCHEMA order_lock CASCADE;
DROP OWNED BY regress_locker;
DROP ROLE regress_locker;
TRUNCATE idem.flows, idem.payments;
