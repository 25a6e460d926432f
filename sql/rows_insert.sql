-- idem_insert
\pset null (null)
CREATE SCHEMA rows_insert;
SET search_path = rows_insert, public;

-- One order per user, SKU and day: the second click gets the first order.
CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, user_id bigint, sku text,
                     day date DEFAULT '2030-01-02', quantity integer DEFAULT 1, order_no text UNIQUE,
                     UNIQUE (user_id, sku, day));
SELECT * FROM idem_insert('orders', '{"user_id": 7, "sku": "tea", "order_no": "A"}', '{user_id,sku,day}');
SELECT * FROM idem_insert('orders', '{"sku": "tea", "user_id": "7", "order_no": "A"}', '{day,sku,user_id}');
SELECT * FROM idem_insert('orders', '{"user_id": 7, "sku": "tea", "order_no": null, "quantity": 2}', '{user_id,sku,day}');
SELECT inserted FROM idem_insert('orders', '{"user_id": 7, "sku": "tea", "day": "2030-01-03"}', '{user_id,sku,day}');

-- Another unique index raises as usual.
\set VERBOSITY terse
SELECT idem_insert('orders', '{"user_id": 8, "sku": "tea", "order_no": "A"}', '{user_id,sku,day}');

-- Bad input
SELECT idem_insert('orders', '{"user_id": 8}', '{user_id,sku,day}');
SELECT idem_insert('orders', '{"user_id": 8, "sku": "tea", "day": null}', '{user_id,sku,day}');
\echo :LAST_ERROR_SQLSTATE
SELECT idem_insert('orders', '{"user_id": 8, "sku": "tea"}', '{user_id,sku}');
SELECT idem_insert('orders', '{"user_id": 8}', '{}');
SELECT idem_insert('orders', '{"user_id": 8}', '{id}');
SELECT idem_insert('orders', '{"id": 8}', '{id}');
SELECT idem_insert('orders', '{"user_id": 8}', '{nope}');
SELECT idem_insert('orders', '{"nope": 8}', '{order_no}');
SELECT idem_insert('orders', '7', '{order_no}');
SELECT idem_insert('orders', NULL, '{order_no}');
SELECT idem_insert('orders', '{}', NULL);
SELECT count(*) FROM orders;

-- Values are compared as the column stores them, with or without an = operator.
CREATE TABLE kinds (price numeric(5, 1) PRIMARY KEY, code char(3), doc json, spot point, tags text[], at timestamp(0));
SELECT inserted, differs FROM (VALUES
    ('{"price": 1.54, "code": "a", "doc": {"a": 1.0}, "spot": "(1,2)", "tags": ["x"], "at": "2030-01-02 03:04:05.1"}'),
    ('{"price": 1.46, "code": "a ", "doc": {"a": 1}, "spot": "(1.0, 2)", "tags": "{x}", "at": "2030-01-02T03:04:05"}'),
    ('{"price": 1.5, "code": "b", "doc": {"a": 2}, "spot": "(2,1)", "tags": [], "at": "2030-01-02"}')) v (data),
    idem_insert('kinds', data::jsonb, '{price}');

-- A default in the key is computed once, and a generated column from the rest.
CREATE SEQUENCE ticks;
CREATE TABLE computed (email text, tick bigint DEFAULT nextval('ticks'),
                       folded text GENERATED ALWAYS AS (lower(email)) STORED,
                       slot bigint GENERATED ALWAYS AS (tick / 3) STORED, UNIQUE (folded, slot));
SELECT i.* FROM unnest('{Ab,aB,AB}'::text[]) email,
     idem_insert('computed', jsonb_build_object('email', email), '{folded,slot}') i;
CREATE TABLE singleton (one integer DEFAULT 1, key integer GENERATED ALWAYS AS (1) STORED UNIQUE);
SELECT * FROM idem_insert('singleton', '{}', '{key}') UNION ALL SELECT * FROM idem_insert('singleton', '{}', '{key}');

-- A partial index: only the live row counts.  The table also has a deferrable constraint.
CREATE TABLE carts (id integer PRIMARY KEY DEFERRABLE, user_id integer, status text DEFAULT 'open');
CREATE UNIQUE INDEX ON carts (user_id) WHERE status = 'open';
SELECT i.* FROM (VALUES (1, 'closed'), (2, 'open'), (3, 'open'), (4, 'closed')) v (id, status),
     idem_insert('carts', jsonb_build_object('id', id, 'user_id', 7, 'status', status), '{user_id}') i;
CREATE UNIQUE INDEX ON carts (user_id) WHERE status = 'held';
SELECT idem_insert('carts', '{"id": 5, "user_id": 7}', '{user_id}');

-- A trigger that changes the key hides the duplicate: an error, never a second row.
CREATE TABLE users (email text PRIMARY KEY);
CREATE FUNCTION fold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.email := lower(NEW.email); RETURN NEW; END $$;
CREATE TRIGGER fold BEFORE INSERT ON users FOR EACH ROW EXECUTE FUNCTION fold();
SELECT * FROM idem_insert('users', '{"email": "A"}', '{email}');
SELECT * FROM idem_insert('users', '{"email": "A"}', '{email}');
\echo :LAST_ERROR_SQLSTATE

SET client_min_messages = warning;
DROP SCHEMA rows_insert CASCADE;
