-- Tables as people really have them.
\pset null (null)
CREATE SCHEMA rows_tables;
SET search_path = rows_tables, public;

-- Names and values that need quoting stay names and values.
CREATE SCHEMA "My ""Shop""";
CREATE TABLE "My ""Shop"""."order" ("Order Id" text PRIMARY KEY, "st""; --" text, "select" integer, t numeric);
SELECT * FROM idem_insert('"My ""Shop"""."order"', '{"Order Id": "a''; --", "st\"; --": "it''s new", "select": 1, "t": 5}', '{Order Id}');
SELECT * FROM idem_try_transition('"My ""Shop"""."order"', 'a''; --', 'it''s new', '''); DROP TABLE x; --', '{"t": 6}',
                                  version => 1, status_column => 'st"; --', version_column => 'select');
SELECT * FROM idem_adjust('rows_tables', 'quoted', '"My ""Shop"""."order"', 't', 'a''; --', -2);
SELECT idem_update('"My ""Shop"""."order"', 'x', 1, '{}', id_column => 'order id');
DROP TABLE "My ""Shop"""."order";
DROP SCHEMA "My ""Shop""";

-- An id is compared as its column's type, and is never cut or rounded to fit.
CREATE TABLE typed (u uuid PRIMARY KEY, small smallint UNIQUE, i integer UNIQUE, code varchar(3) UNIQUE,
                    fixed char(4) UNIQUE, n numeric(4, 1) UNIQUE, day date UNIQUE, version bigint);
INSERT INTO typed VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 7, 7, '123', 'ab', 1.5, '2030-01-02', 1);
SELECT idem_update('typed', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', 1, '{}'),
       idem_update('typed', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, 2, '{}'),
       idem_update('typed', 7.0, 3, '{}', 'small'),
       idem_update('typed', 7::bigint, 4, '{}', 'i'),
       idem_update('typed', 123, 5, '{}', 'code'),
       idem_update('typed', 'ab', 6, '{}', 'fixed'),
       idem_update('typed', '1.50', 7, '{}', 'n'),
       idem_update('typed', date '2030-01-02', 8, '{}', 'day'),
       idem_update('typed', '{"i": 7}'::jsonb, 9, '{}', 'i') \gx
\set VERBOSITY terse
SELECT idem_update('typed', '1234', 10, '{}', 'code');
SELECT idem_update('typed', 1.54, 10, '{}', 'n');
SELECT idem_update('typed', 4294967303, 10, '{}', 'i');

-- A key of several columns.
CREATE TABLE lines (order_no text, shop integer, status text, PRIMARY KEY (shop, order_no));
INSERT INTO lines VALUES ('A1', 1, 'a'), ('A1', 2, 'a');
SELECT idem_transition('lines', '{"shop": 1, "order_no": "A1"}'::jsonb, 'a', 'b'),
       idem_transition('lines', '{"order_no": "A1", "shop": "1"}', 'b', 'c'),
       idem_transition('lines', '["A1", 1]', 'c', 'd');
SELECT idem_transition('lines', '{"shop": 3, "order_no": "A1"}', 'a', 'b');
SELECT idem_transition('lines', '{"shop": 1, "order_no": null}', 'a', 'b');
SELECT idem_transition('lines', '{"shop": 1, "no": "A1"}', 'a', 'b');
SELECT idem_transition('lines', '{"order_no": "A1"}', 'a', 'b');
SELECT idem_transition('lines', 'A1', 'a', 'b', id_column => 'order_no');
\set VERBOSITY default
SELECT idem_transition('lines', 1, 'a', 'b');
\set VERBOSITY terse
SELECT * FROM lines ORDER BY shop;

-- Whatever could match two rows is refused.
CREATE TABLE loose (a integer PRIMARY KEY DEFERRABLE, b integer, c text, d integer, status text);
CREATE UNIQUE INDEX ON loose (b) WHERE status = 'a';
CREATE UNIQUE INDEX ON loose (lower(c));
INSERT INTO loose VALUES (1, 1, 'x', 1, 'a'), (2, 1, 'y', 1, 'b');
CREATE UNIQUE INDEX CONCURRENTLY left_invalid ON loose (d);
SELECT idem_transition('loose', 1, 'a', 'b');
SELECT idem_transition('loose', 1, 'a', 'b', id_column => 'b');
SELECT idem_transition('loose', 'x', 'a', 'b', id_column => 'c');
SELECT idem_transition('loose', 1, 'a', 'b', id_column => 'd');
\echo :LAST_ERROR_SQLSTATE
CREATE VIEW a_view AS SELECT * FROM lines;
SELECT idem_transition('a_view', 1, 'a', 'b');
CREATE TABLE parent (id integer PRIMARY KEY, status text);
INSERT INTO parent VALUES (1, 'a');
SELECT idem_transition('parent', 1, 'a', 'b');
CREATE TABLE heir () INHERITS (parent);
SELECT idem_transition('parent', 1, 'b', 'c');
DROP TABLE heir;
SELECT idem_transition('parent', 1, 'b', 'c');

-- Enums, small integers and domains; dropped and generated columns; INCLUDE.
CREATE TYPE state AS ENUM ('new', 'paid', 'lost');
CREATE DOMAIN good_state AS state CHECK (VALUE <> 'lost');
CREATE DOMAIN positive AS integer NOT NULL CHECK (VALUE > 0);
CREATE TABLE odd (gone text, id positive, status state, good good_state, code smallint, version positive,
                  twice integer GENERATED ALWAYS AS (code * 2) STORED, PRIMARY KEY (id) INCLUDE (code));
ALTER TABLE odd DROP COLUMN gone;
INSERT INTO odd VALUES (1, 'new', 'new', 0, 1);
SELECT * FROM idem_try_transition('odd', 1::positive, 'new', 'paid', version => 1);
SELECT * FROM idem_try_transition('odd', 1, 'new', 'paid', status_column => 'good');
SELECT * FROM idem_try_transition('odd', 1, 'new', 'paid', status_column => 'good');
SELECT * FROM idem_try_transition('odd', 1, '0', '10', status_column => 'code');
SELECT * FROM idem_try_transition('odd', -1, 'new', 'paid');
SELECT idem_transition('odd', 1, 'paid', 'shipped');
SELECT idem_transition('odd', 1, 'paid', 'lost', status_column => 'good');
SELECT idem_update('odd', 1, 2, '{"twice": 1}');
SELECT idem_update('odd', 1, 2, '{"gone": 1}');
SELECT * FROM odd;
ALTER TYPE state RENAME TO phase;
DISCARD PLANS;
SELECT idem_transition('odd', 1, 'paid', 'new', status_column => 'good');

-- Partitions, one with its columns in another order.
CREATE TABLE parts (id integer PRIMARY KEY, status text, stock integer) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE parts_high (stock integer, status text, id integer NOT NULL);
ALTER TABLE parts ATTACH PARTITION parts_high FOR VALUES FROM (10) TO (20);
SELECT id, i.* FROM unnest('{1,11,11}'::integer[]) id,
     idem_insert('parts', jsonb_build_object('id', id, 'status', 'a', 'stock', 5), '{id}') i;
SELECT idem_transition('parts', 11, 'a', 'b'), idem_transition('parts_high', 11, 'b', 'c');
SELECT * FROM idem_transfer('rows_tables', 'parts', 'parts', 'stock', 11, 1, 2);

-- Triggers run, may change the row or skip it, and may call us.
CREATE TABLE watched (id integer PRIMARY KEY, status text, stock integer);
INSERT INTO watched VALUES (1, 'a', 5), (2, 'a', 5), (3, 'a', 5);
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.id = 3 THEN RETURN NULL; END IF;
    IF NEW.id = 1 THEN PERFORM idem_transition('watched', 2, 'a', 'nested'); END IF;
    NEW.status := upper(NEW.status);
    RETURN NEW;
END $$;
CREATE TRIGGER meddle BEFORE UPDATE ON watched FOR EACH ROW EXECUTE FUNCTION meddle();
SELECT * FROM idem_try_transition('watched', 1, 'a', 'b');
SELECT idem_transition('watched', 3, 'a', 'b');
SELECT idem_adjust('rows_tables', 'skipped', 'watched', 'stock', 3, 1);
SELECT * FROM watched ORDER BY id;

-- DDL between two calls.
CREATE TABLE moving (id integer PRIMARY KEY, status text);
INSERT INTO moving VALUES (1, '1');
SELECT idem_transition('moving', 1, '1', '2');
ALTER TABLE moving RENAME TO moved;
CREATE TABLE moving (LIKE moved INCLUDING ALL);
SELECT idem_transition('moved', 1, '2', '3');
ALTER TABLE moved ALTER id TYPE text, ALTER status TYPE smallint USING status::smallint;
SELECT idem_transition('moved', 1, '3', '4');
ALTER SCHEMA rows_tables RENAME TO rows_renamed;
SELECT idem_transition('rows_renamed.moved', 1, '4', '5');
ALTER SCHEMA rows_renamed RENAME TO rows_tables;
BEGIN;
ALTER TABLE moved RENAME status TO state;
SELECT idem_transition('moved', 1, '5', '6', status_column => 'state');
SELECT idem_transition('moved', 1, '6', '7');
ROLLBACK;
SELECT idem_transition('moved', 1, '5', '6');
ALTER TABLE moved DROP CONSTRAINT moving_pkey;
SELECT idem_transition('moved', 1, '6', '7');

-- No search path, temporary table or operator changes the result.
CREATE FUNCTION never(text, text) RETURNS boolean LANGUAGE sql RETURN false;
CREATE FUNCTION zero(numeric, numeric) RETURNS numeric LANGUAGE sql RETURN 0;
CREATE OPERATOR = (FUNCTION = never, LEFTARG = text, RIGHTARG = text);
CREATE OPERATOR + (FUNCTION = zero, LEFTARG = numeric, RIGHTARG = numeric);
CREATE TEMP TABLE parts (id integer PRIMARY KEY, status text);
INSERT INTO parts VALUES (1, 'a');
SET search_path = rows_tables, pg_catalog;
SELECT public.idem_transition('rows_tables.parts', 1, 'a', 'b'), public.idem_transition('parts', 1, 'a', 'temp');
SELECT * FROM public.idem_adjust('rows_tables', 'path', 'rows_tables.parts', 'stock', 1, 1);
SET search_path = '';
SELECT public.idem_transition('rows_tables.parts', 1, 'b', 'c');
DROP TABLE pg_temp.parts;
SET search_path = rows_tables, public;

-- Privileges and row security are the caller's, also with a plan that another role made.
CREATE ROLE regress_rows_clerk;
SELECT idem_grant('regress_rows_clerk');
GRANT USAGE ON SCHEMA rows_tables TO regress_rows_clerk;
CREATE TABLE guarded (id integer PRIMARY KEY, access text, status text, stock integer);
INSERT INTO guarded VALUES (1, 'write', 'a', 5), (2, 'read', 'a', 5), (3, 'none', 'a', 5);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY reads ON guarded FOR SELECT USING (access <> 'none');
CREATE POLICY writes ON guarded FOR UPDATE USING (access = 'write');
CREATE POLICY adds ON guarded FOR INSERT WITH CHECK (true);
SELECT idem_transition('guarded', 3, 'a', 'a');
SET ROLE regress_rows_clerk;
SELECT idem_transition('guarded', 1, 'a', 'b');
RESET ROLE;
GRANT SELECT, INSERT, UPDATE (status, stock) ON guarded TO regress_rows_clerk;
SET ROLE regress_rows_clerk;
SELECT id, t.* FROM generate_series(1, 3) id, idem_try_transition('guarded', id, 'a', 'b') t;
SELECT idem_transition('guarded', 1, 'b', 'c', '{"access": "none"}');
SELECT idem_transfer('rows_tables', 'hidden', 'guarded', 'stock', 1, 2, 1);
SELECT idem_insert('guarded', '{"id": 3, "access": "write"}', '{id}');
SELECT idem_machine_define('guarded', '{"a": ["b"]}');
SELECT idem_machine_drop('guarded');
RESET ROLE;
SELECT * FROM guarded ORDER BY id;

-- The caches are bounded, and a call survives their turning over beneath it.
DO $$
BEGIN
    FOR i IN 1..300 LOOP
        EXECUTE format('CREATE TABLE many_%s (id integer PRIMARY KEY, stock integer)', i);
        EXECUTE format('INSERT INTO many_%s VALUES (1, 0)', i);
    END LOOP;
END $$;
CREATE FUNCTION touch_many() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM idem_update(format('many_%s', i)::regclass, 1, NEW.id - 1, '{}', version_column => 'stock')
    FROM generate_series(1, 300) i;
    RETURN NEW;
END $$;
CREATE TRIGGER touch_many BEFORE UPDATE ON guarded FOR EACH ROW EXECUTE FUNCTION touch_many();
SELECT * FROM idem_transfer('rows_tables', 'many', 'guarded', 'stock', 1, 2, 1);
SELECT * FROM many_300;
SELECT count(*) FILTER (WHERE name = 'idempotency table') AS tables,
       count(*) FILTER (WHERE name = 'CachedPlanSource' AND ident LIKE 'UPDATE rows_tables.% t SET %') AS plans
FROM pg_backend_memory_contexts;

SELECT count(idem_forget('rows_tables', key)) FROM idem.keys WHERE scope = 'rows_tables';
SET client_min_messages = warning;
DROP SCHEMA rows_tables CASCADE;
SELECT idem_revoke('regress_rows_clerk');
DROP ROLE regress_rows_clerk;
