-- Setting flows up, on tables as people have them.
\set VERBOSITY terse
CREATE SCHEMA "Flows; --";
SET search_path = "Flows; --", public;
CREATE TYPE state AS ENUM ('to pay', 'it''s paid', 'back');
CREATE DOMAIN fen AS bigint CHECK (VALUE >= 0);
CREATE TABLE "order" (
    id serial PRIMARY KEY, "Order No" uuid UNIQUE, "State" state DEFAULT 'to pay', "Total" fen DEFAULT 100,
    price float8, doc json);
INSERT INTO "order" ("Order No") VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');

-- Mistakes are found at once
SELECT idem_pay_setup('f', '"order"', 'to pay', 'it''s paid');
SELECT idem_pay_setup('f', '"order"', 'to pay', 'PAID', NULL, NULL, 'State', 'Total');
SELECT idem_pay_setup('f', '"order"', 'to pay', 'back', 'to pay', NULL, 'State', 'Total');
SELECT idem_pay_setup('f', '"order"', 'to pay', 'back', NULL, NULL, 'State', 'price');
SELECT idem_pay_setup('f', '"order"', 'to pay', 'back', NULL, 'Total', 'State', 'Total');
SELECT idem_pay_setup('f', '"order"', '1', '2', NULL, NULL, 'doc', 'Total');
SELECT idem_pay_setup('f', '"order"', 'to pay', NULL, NULL, NULL, 'State', 'Total');
CREATE TEMP TABLE scratch (id int PRIMARY KEY, status text, amount int);
SELECT idem_pay_setup('f', 'scratch', 'a', 'b');
SELECT count(*) FROM idem.flows;

-- Running it again is harmless, and keeps the ids; another flow has other ids
PREPARE setup(text, regclass, name) AS
SELECT idem_pay_setup($1, $2, 'to pay', 'it''s paid', 'back', $3, 'State', 'Total');
EXECUTE setup('f', '"order"', 'id');
EXECUTE setup('f', '"order"', 'Order No');
EXECUTE setup('g', '"order"', 'Order No');
SELECT payment_id AS first FROM idem_pay_begin('f', 'A0EEBC999C0B4EF8BB6D6BB9BD380A11', '1 microsecond') \gset
EXECUTE setup('f', '"order"', 'Order No');
SELECT :'first' ~ '^[0-9a-f]{32}$' AS is_hex, payment_id <> :'first' AS differs
FROM "order", idem_pay_begin('g', "Order No");

-- A flow with payments follows a rename, but cannot be turned to other orders
CREATE TABLE other (LIKE "order" INCLUDING ALL);
EXECUTE setup('f', 'other', 'Order No');
EXECUTE setup('f', '"order"', 'id');
ALTER TABLE "order" RENAME TO sale;
ALTER TABLE sale RENAME "Order No" TO no;
SELECT idem_pay_confirm('f', no, 'r', 100) FROM sale;
SELECT order_ref, state FROM idem_pay_get('f', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');
EXECUTE setup('f', 'sale', 'no');
SELECT outcome, payment_id = :'first' AS same_id FROM sale, idem_pay_begin('f', no);

-- The search path makes no difference
SET search_path = '';
SELECT * FROM public.idem_pay_confirm('f', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'r', 100);
SET search_path = "Flows; --", public;
SELECT "State" FROM sale;
SELECT idem_refund_confirm('f', refund_id) FROM idem_refund_begin('f', 'r', 'k', 100);
SELECT "State" FROM sale;

-- Partitions, an integer status, and a key whose spelling depends on settings
CREATE TABLE parted (no text, placed timestamptz, status smallint DEFAULT 0, amount numeric DEFAULT 5,
                     PRIMARY KEY (no, placed)) PARTITION BY RANGE (placed);
CREATE TABLE parted_all PARTITION OF parted DEFAULT;
INSERT INTO parted VALUES ('A1', '2027-01-01 00:00+00');
SELECT idem_pay_setup('parted', 'parted', '0', '1', '2');
SELECT * FROM idem_pay_confirm('parted', '{"no": "A1", "placed": "2027-01-01 00:00+00"}'::jsonb, 'r', 5);
SET timezone = 'Asia/Shanghai';
SELECT * FROM idem_pay_confirm('parted', '{"placed": "2027-01-01 08:00", "no": "A1"}', 'r', 5);
SELECT order_ref FROM idem_pay_get('parted', '{"placed": "2027-01-01 08:00", "no": "A1"}');
SELECT idem_refund_confirm('parted', refund_id) FROM idem_refund_begin('parted', 'r', 'k', 5);
SELECT status FROM parted;

-- A trigger may call back; one that skips the update must not leave a payment behind
CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 5, buyer name);
INSERT INTO orders (id, buyer) VALUES (1, NULL), (2, NULL), (3, 'regress_payer'), (4, NULL);
SELECT idem_pay_setup('h', 'orders', 'UNPAID', 'PAID');
CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'as %: %', CASE current_user WHEN session_user THEN 'owner' ELSE current_user END,
        (SELECT outcome FROM idem_pay_confirm('h', NEW.id, 'r' || NEW.id, 5));
    RETURN CASE WHEN NEW.id <> 2 THEN NEW END;
END $$;
CREATE TRIGGER watch BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION watch();
SELECT * FROM idem_pay_confirm('h', 1, 'r1', 5);
SET client_min_messages = warning;
SELECT * FROM idem_pay_confirm('h', 2, 'r2', 5);
RESET client_min_messages;
SELECT count(*) FROM idem_pay_get('h', '2');

-- The order table is reached with the caller's rights
CREATE ROLE regress_payer;
SELECT idem_grant('regress_payer');
GRANT USAGE ON SCHEMA "Flows; --" TO regress_payer;
SET ROLE regress_payer;
SELECT * FROM idem_pay_begin('h', 3);
SELECT idem_pay_setup('h', 'orders', 'UNPAID', 'PAID');
SELECT idem_pay_resolve('h', 'r1', 'note');
SELECT * FROM idem.attention;
RESET ROLE;
GRANT SELECT, UPDATE ON orders TO regress_payer;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (buyer = current_user);
SET ROLE regress_payer;
SELECT * FROM idem_pay_confirm('h', 3, 'r3', 5);
SELECT * FROM idem_pay_confirm('h', 4, 'r4', 5);
RESET ROLE;

-- Maintenance between two calls
REINDEX TABLE CONCURRENTLY idem.payments;
VACUUM FULL idem.payments, idem.flows;
SELECT idem_pay_confirm('h', 4, 'r1', 5);

-- An administrator's own unique index is reported by its name, and not as a rival
TRUNCATE idem.payments;
CREATE TABLE bills AS SELECT id, 'DUE' AS status, 5 AS amount FROM generate_series(1, 2) id;
ALTER TABLE bills ADD PRIMARY KEY (id);
CREATE UNIQUE INDEX one_for_all_flows ON idem.payments (provider_ref);
SELECT c.* FROM idem_pay_setup('i', 'bills', 'DUE', 'PAID') s, idem_pay_confirm('i', s::int, 'shared', 5) c;
SELECT c.* FROM idem_pay_setup('j', 'bills', 'DUE', 'PAID') s, idem_pay_confirm('j', s::int + 1, 'shared', 5) c;
DROP INDEX idem.one_for_all_flows;

SET client_min_messages = warning;
DROP SCHEMA "Flows; --" CASCADE;
DROP OWNED BY regress_payer;
DROP ROLE regress_payer;
TRUNCATE idem.flows, idem.payments, idem.refunds;
