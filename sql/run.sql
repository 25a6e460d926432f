-- idem_run
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA run;
SET search_path = run, public;
CREATE TABLE orders (id serial, user_id bigint, sku text, quantity int);
CREATE FUNCTION place(user_id bigint, sku text, quantity int = 1) RETURNS orders
LANGUAGE sql AS 'INSERT INTO orders (user_id, sku, quantity) VALUES (user_id, sku, quantity) RETURNING *';

-- once, then replayed however the request is spelled
SELECT * FROM idem_run('run', 'a', 'place', '{"sku": "A", "quantity": 2.0}', '{"user_id": 7}');
SELECT (idem_run('run', 'a', 'run.PLACE', '{"quantity": 2, "sku": "A"}', '{"user_id": 7}')).*;
SELECT * FROM idem_run('run', 'default', 'place(bigint, text, int)', '{"sku": "B"}', '{"user_id": "7"}');

-- both request and args are fingerprinted, and which is which
SELECT * FROM idem_run('run', 'default', 'place', '{"sku": "C"}', '{"user_id": "7"}');
SELECT * FROM idem_run('run', 'default', 'place', '{"sku": "B"}', '{"user_id": "8"}');
SELECT * FROM idem_run('run', 'default', 'place', '{"user_id": "7"}', '{"sku": "B"}');

-- members that are unknown, missing, in both, or of the wrong type
SELECT * FROM idem_run('run', 'b', 'place', '{"sku": "A", "price": 0}', '{"user_id": 7}');
SELECT * FROM idem_run('run', 'b', 'place', '{"sku": "A"}', '{"userId": 7}');
SELECT * FROM idem_run('run', 'b', 'place', '{"sku": "A"}');
SELECT * FROM idem_run('run', 'b', 'place', '{"sku": "A", "user_id": 8}', '{"user_id": 7}');
SELECT * FROM idem_run('run', 'b', 'place', '["A"]', '{"user_id": 7}');
SELECT * FROM idem_run('run', 'b', 'place', '{"sku": "A", "quantity": 1.5}', '{"user_id": 7}');

-- none of them used the key; a value is only ever a value
SELECT * FROM idem_run('run', 'b', 'place', '{"sku": "''); DROP TABLE orders; --"}', '{"user_id": 7}');
SELECT count(*) FROM orders;

-- the only jsonb argument left gets the whole request
CREATE FUNCTION whole(user_id bigint, body jsonb) RETURNS jsonb LANGUAGE sql AS 'SELECT jsonb_build_array(user_id, body)';
SELECT * FROM idem_run('run', 'whole', 'whole', '{"body": 1, "user_id": 8}', '{"user_id": 7}');
SELECT * FROM idem_run('run', 'whole null', 'whole', NULL, '{"user_id": 7}');
SELECT * FROM idem_run('run', 'by name', 'whole', '{"body": [1], "user_id": 8}');

-- arguments of many types
CREATE TYPE item AS (sku text, n int);
CREATE TYPE size AS ENUM ('S', 'L');
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE FUNCTION typed(lines item[], size size, n positive, flag bool, note json, "Day" date, VARIADIC tags text[] = '{}')
RETURNS text LANGUAGE sql AS $$ SELECT concat_ws(' ', lines, size, n, flag, note, to_char("Day", 'YYYY'), upper(tags::text)) $$;
\set request '{"lines": [{"sku": "A", "n": 2}], "size": "L", "flag": true, "note": "x", "Day": "2027-01-02", "tags": ["a"]}'
SELECT * FROM idem_run('run', 'typed', 'typed', :'request', '{"n": 0}');
SELECT * FROM idem_run('run', 'typed', 'typed', :'request', '{"n": null}');
SELECT * FROM idem_run('run', 'typed', 'typed', :'request', '{"n": 3}');

-- results of every shape, each stored and then replayed
CREATE FUNCTION nothing() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION sql_null(n int = NULL) RETURNS int STRICT LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION pair(OUT a int, OUT b text) LANGUAGE plpgsql AS 'BEGIN a := 1; END';
CREATE FUNCTION lines() RETURNS TABLE (sku text, n int) LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY VALUES ('A', 1), ('B', 2); END $$;
CREATE FUNCTION scalars(n int = 1 + 1) RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(1, n) UNION ALL SELECT NULL';
CREATE FUNCTION documents() RETURNS SETOF jsonb LANGUAGE sql AS $$ VALUES ('1'::jsonb), ('[2]'), ('{"a": 3}') $$;
CREATE FUNCTION "no (rows)"() RETURNS SETOF orders LANGUAGE sql AS 'SELECT * FROM orders WHERE false';
SELECT handler, r.*
FROM unnest(ARRAY['nothing', 'sql_null', 'pair', 'lines', 'scalars', 'documents', '"no (rows)"']) handler,
     generate_series(1, 2) twice, idem_run('run', handler, handler, NULL, wait => twice * interval '1 s') r
ORDER BY handler COLLATE "C", replayed;

-- a handler's error propagates, and nothing is stored
CREATE FUNCTION declines() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE 'declined'; END $$;
CREATE FUNCTION itself() RETURNS jsonb LANGUAGE sql AS $$ SELECT response FROM idem_run('run', 'c', 'itself', NULL) $$;
\set VERBOSITY terse
SELECT * FROM idem_run('run', 'c', 'declines', NULL);
SELECT * FROM idem_run('run', 'c', 'itself', NULL);
\set VERBOSITY default
SELECT count(*) FROM idem_get('run', 'c');

-- what cannot be a handler
CREATE FUNCTION pair(n int) RETURNS int LANGUAGE sql AS 'SELECT n';
CREATE PROCEDURE commits() LANGUAGE sql AS 'SELECT 1';
SELECT * FROM idem_run('run', 'c', 'missing', NULL);
SELECT * FROM idem_run('run', 'c', 'commits', NULL);
SELECT * FROM idem_run('run', 'c', 'int4recv', NULL);
SELECT * FROM idem_run('run', 'c', NULL, NULL);
\set VERBOSITY sqlstate
SELECT * FROM idem_run('run', 'c', 'pair', NULL);
SELECT * FROM idem_run('run', 'c', 'place; DROP TABLE orders', NULL);
SELECT * FROM idem_run('run', 'c', '0(', NULL);
\set VERBOSITY terse

-- the handler runs with the caller's rights, and a replay needs EXECUTE too
CREATE ROLE regress_runner;
GRANT USAGE ON SCHEMA run TO regress_runner;
SELECT idem_grant('regress_runner');
CREATE FUNCTION who() RETURNS text LANGUAGE sql AS 'SELECT current_user::text';
REVOKE EXECUTE ON FUNCTION lines FROM PUBLIC;
SET ROLE regress_runner;
SELECT * FROM idem_run('run', 'who', 'who', NULL);
SELECT * FROM idem_run('run', 'c', 'place', '{"sku": "A", "user_id": 7}');
SELECT * FROM idem_run('run', 'lines', 'lines', NULL);
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA run CASCADE;
DROP OWNED BY regress_runner;
DROP ROLE regress_runner;
