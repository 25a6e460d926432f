-- Declared machines
CREATE SCHEMA rows_machine;
SET search_path = rows_machine, public;
CREATE TABLE orders (id integer PRIMARY KEY, status text, note text);
INSERT INTO orders VALUES (8, 'LEGACY'), (9, NULL);
SELECT idem_machine_define('orders', '{"UNPAID": ["PAID", "CLOSED"], "PAID": ["SHIPPED"]}', '{UNPAID}');
SELECT idem_machine_diagram('orders') \g (format=unaligned tuples_only)

-- It binds plain SQL of every kind, and our own functions.
INSERT INTO orders VALUES (1, 'UNPAID'), (2, 'UNPAID');
INSERT INTO orders VALUES (3, 'PAID');
UPDATE orders SET status = 'SHIPPED' WHERE id = 1;
\echo :LAST_ERROR_SQLSTATE
UPDATE orders SET status = 'CLOSED' WHERE id = 2;
UPDATE orders SET status = 'PAID' WHERE id = 2;
\set VERBOSITY terse
INSERT INTO orders VALUES (3, NULL);
UPDATE orders SET status = NULL WHERE id = 1;
INSERT INTO orders VALUES (2, 'UNPAID') ON CONFLICT (id) DO UPDATE SET status = excluded.status;
COPY orders (id, status) FROM stdin;
3	SHIPPED
\.
SELECT idem_transition('orders', 1, 'UNPAID', 'SHIPPED');
SELECT idem_transition('orders', 1, 'UNPAID', 'PAID');

-- Rows from before the machine can be edited, but not moved.
UPDATE orders SET note = 'edited', status = status;
UPDATE orders SET status = 'PAID' WHERE id = 8;
UPDATE orders SET status = 'UNPAID' WHERE id = 9;

-- A BEFORE trigger's change is checked too.
CREATE FUNCTION reopen() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.status := 'UNPAID'; RETURN NEW; END $$;
CREATE TRIGGER zz_reopen BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION reopen();
UPDATE orders SET note = 'x' WHERE id = 2;
DROP TRIGGER zz_reopen ON orders;

-- Defining again replaces it.  Without initial, a row starts in any of its states.
SELECT idem_machine_define('orders', '{"CLOSED": ["UNPAID"]}');
UPDATE orders SET status = 'UNPAID' WHERE id = 2;
INSERT INTO orders VALUES (3, 'CLOSED');
INSERT INTO orders VALUES (4, 'PAID');

-- It follows a renamed table, and refuses writes when its column is gone.
ALTER TABLE orders RENAME TO sales;
UPDATE sales SET status = 'CLOSED' WHERE id = 2;
ALTER TABLE sales RENAME status TO state;
\set VERBOSITY default
UPDATE sales SET state = 'CLOSED' WHERE id = 2;
\set VERBOSITY terse
SELECT idem_machine_drop('sales'), idem_machine_drop('sales');
UPDATE sales SET state = 'CLOSED' WHERE id = 2;
SELECT idem_machine_diagram('sales');
SELECT * FROM sales ORDER BY id;

-- Several machines on one table: an enum, an integer, and names that need quoting.
CREATE TYPE payment AS ENUM ('due', 'paid');
CREATE TABLE mixed (status payment, code smallint, "it's" text);
SELECT idem_machine_define('mixed', '{"due": ["paid"]}'),
       idem_machine_define('mixed', '{"0": [10, "20", 10.0]}', '{0}', 'code'),
       idem_machine_define('mixed', '{"a''); --\\": ["\"x\" --> <b>\n%%", "已支付", "ON_HOLD", ""]}', status_column => 'it''s');
INSERT INTO mixed VALUES ('due', 0, 'a''); --\');
UPDATE mixed SET status = 'paid', code = 10, "it's" = '已支付';
UPDATE mixed SET status = 'due';
UPDATE mixed SET code = 20;
SELECT idem_machine_diagram('mixed', 'code') \g (format=unaligned tuples_only)
SELECT idem_machine_diagram('mixed', 'it''s') \g (format=unaligned tuples_only)

-- Bad definitions
SELECT idem_machine_define('mixed', '{"due": ["lost"]}');
SELECT idem_machine_define('mixed', '{"01": [2]}', status_column => 'code');
SELECT idem_machine_define('mixed', '{"due": ["paid"]}', '{DUE}');
SELECT idem_machine_define('mixed', '{"due": ["paid"]}', '{}');
SELECT idem_machine_define('mixed', '{"due": ["paid"]}', status_column => 'nope');
SELECT idem_machine_define('mixed', '{"due": "paid"}');
SELECT idem_machine_define('mixed', '{"due": [null]}');
SELECT idem_machine_define('mixed', '{"due": {"paid": 1}}');
SELECT idem_machine_define('mixed', '["due"]');
SELECT idem_machine_define('mixed', '{}');
SELECT idem_machine_define('mixed', NULL);
SELECT idem_machine_define('mixed', jsonb_build_object(repeat('x', 70000), '[]'::jsonb));
SELECT idem_machine_check();

-- Partitions, later ones too, are bound, and a row cannot slip from one to another.
CREATE TABLE parts (id integer, status text) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10);
SELECT idem_machine_define('parts', '{"a": ["b"]}'), idem_machine_define('parts', '{"a": ["b"]}', '{a}');
CREATE TABLE parts_high (status text, id integer);
ALTER TABLE parts ATTACH PARTITION parts_high FOR VALUES FROM (10) TO (20);
INSERT INTO parts VALUES (1, 'a'), (2, 'a'), (11, 'a');
UPDATE parts SET status = 'b', id = id + 1;
UPDATE parts_high SET status = 'a';
UPDATE parts SET status = 'a', id = 15 WHERE id = 2;
DELETE FROM parts WHERE id = 3;
SELECT * FROM parts ORDER BY id;
SELECT idem_machine_drop('parts');
UPDATE parts SET status = 'a', id = 15 WHERE id = 2;

-- Tables on which a machine could be bypassed
SELECT idem_machine_define('parts_low', '{"a": ["b"]}');
CREATE TABLE parts_by_status PARTITION OF parts FOR VALUES FROM (20) TO (30) PARTITION BY LIST (lower(status));
SELECT idem_machine_define('parts', '{"a": ["b"]}');
CREATE TABLE heir () INHERITS (sales);
SELECT idem_machine_define('sales', '{"a": ["b"]}', status_column => 'state');
CREATE TABLE latecomer (id integer, status text);
SELECT idem_machine_define('latecomer', '{"a": ["b"]}');
ALTER TABLE parts ATTACH PARTITION latecomer FOR VALUES FROM (30) TO (40);
INSERT INTO parts VALUES (30, 'a');

SET client_min_messages = warning;
DROP SCHEMA rows_machine CASCADE;
