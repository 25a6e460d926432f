-- idem_transition, idem_try_transition and idem_update on an ordinary table.
\pset null (null)
CREATE SCHEMA rows_transition;
SET search_path = rows_transition, public;
CREATE TABLE orders (id bigint PRIMARY KEY, order_no text UNIQUE, status text, version integer,
                     note varchar(5), price numeric(6, 2), tags text[], extra jsonb);
INSERT INTO orders (id, order_no, status, version) SELECT g, 'A' || g, 'UNPAID', 1 FROM generate_series(1, 5) g;

-- An order moves once, and the second caller's changes are not made.
SELECT idem_transition('orders', 1, 'UNPAID', 'PAID', '{"note": "first", "price": 9.9, "tags": ["a", "b"], "extra": {"x": 1}}');
SELECT idem_transition('orders', 1, 'UNPAID', 'PAID', '{"note": "again"}');
SELECT * FROM orders WHERE id = 1;
SELECT idem_transition('orders', 1, 'UNPAID', 'CLOSED');
\echo :LAST_ERROR_SQLSTATE
SELECT idem_transition('orders', 99, 'UNPAID', 'PAID');
\echo :LAST_ERROR_SQLSTATE

-- A duplicate neither writes nor locks.
BEGIN;
SELECT idem_transition('orders', 1, 'UNPAID', 'PAID'), pg_current_xact_id_if_assigned();
COMMIT;

-- Every outcome as a value; stale_version comes before already.
SELECT id, version, t.*
FROM (VALUES (2, 1), (2, 1), (2, 2), (1, NULL), (99, 1)) v (id, version),
     idem_try_transition('orders', id, 'UNPAID', 'CLOSED', version => version) t;
SELECT idem_transition('orders', 2, 'UNPAID', 'CLOSED', version => 1);
\echo :LAST_ERROR_SQLSTATE

-- version_column counts without checking; also_from; id_column; the same status as a mere guard.
SELECT * FROM idem_try_transition('orders', 3, 'UNPAID', 'PAID', version_column => 'version');
SELECT * FROM idem_try_transition('orders', 'A3', 'UNPAID', 'CLOSED', also_from => '{HELD,PAID}', id_column => 'order_no');
SELECT * FROM idem_try_transition('orders', 3, 'UNPAID', 'PAID', also_from => '{}');
SELECT * FROM idem_try_transition('orders', 3, 'CLOSED', 'CLOSED', '{"note": "why"}');

-- Null in the row.
UPDATE orders SET status = NULL WHERE id = 4;
UPDATE orders SET version = NULL WHERE id = 5;
SELECT idem_transition('orders', 4, 'UNPAID', 'PAID');
SELECT idem_update('orders', 5, 0, '{}');
SELECT * FROM idem_try_transition('orders', 5, 'UNPAID', 'PAID', version_column => 'version');

-- The optimistic lock alone.
SELECT idem_update('orders', 1, 1, '{"note": null, "price": "12.345"}');
SELECT idem_update('orders', 1, 1, '{"note": "lost"}');
SELECT idem_update('orders', 'A1', 2, '{}', id_column => 'order_no');

-- A rollback undoes it.
BEGIN;
SELECT idem_transition('orders', 1, 'PAID', 'SHIPPED');
ROLLBACK;

-- Parameters as a driver sends them.
PREPARE untyped AS SELECT idem_transition($1, $2, $3, $4, $5, $6);
EXECUTE untyped ('orders', '1', 'PAID', 'SHIPPED', '{}', '3');
DEALLOCATE untyped;

-- Bad input changes nothing.
CREATE FUNCTION error_of(call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT ' || call;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
\pset format unaligned
SELECT error_of(call) FROM (VALUES
    ($$idem_transition(NULL, 1, 'SHIPPED', 'X')$$),
    ($$idem_transition(0, 1, 'SHIPPED', 'X')$$),
    ($$idem_transition('orders', NULL, 'SHIPPED', 'X')$$),
    ($$idem_transition('orders', 'one', 'SHIPPED', 'X')$$),
    ($$idem_transition('orders', 1.4, 'SHIPPED', 'X')$$),
    ($$idem_transition('orders', 1, NULL, 'X')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', NULL)$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', '[]')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', '{"nope": 1}')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', '{"status": "Y"}')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', '{"note": "too long"}')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', also_from => '{A,NULL}')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', also_from => '{{A},{B}}')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', also_from => array_fill('A'::text, '{1001}'))$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', status_column => 'state')$$),
    ($$idem_transition('orders', 1, 'SHIPPED', 'X', version_column => 'note')$$),
    ($$idem_transition('orders', 1, '4', '5', status_column => 'version', version => 4)$$),
    ($$idem_transition('orders', 'x', 'SHIPPED', 'X', id_column => 'note')$$),
    ($$idem_update('orders', 1, NULL, '{}')$$),
    ($$idem_update('orders', 1, 4, NULL)$$),
    ($$idem_update('orders', 1, 4, '{"version": 9}')$$),
    ($$idem_update('orders', 99, 4, '{}')$$)) v (call);
BEGIN READ ONLY;
SELECT error_of($$idem_transition('orders', 1, 'PAID', 'SHIPPED')$$);
COMMIT;
\pset format aligned
SELECT * FROM orders ORDER BY id;

SET client_min_messages = warning;
DROP SCHEMA rows_transition CASCADE;
