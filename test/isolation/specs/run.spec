# A double click through idem_run makes one order.

setup
{
    CREATE TABLE orders (who text);
    CREATE FUNCTION place() RETURNS text LANGUAGE sql
    AS $$ INSERT INTO orders VALUES (current_setting('test.who')) RETURNING who $$;
}
teardown { DROP TABLE orders; DROP FUNCTION place; TRUNCATE idem.keys; }

session a
setup { SET test.who = 'a'; BEGIN; }
step a_click { SELECT * FROM idem_run('orders', 'k', 'place', NULL); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET test.who = 'b'; }
step b_click { SELECT * FROM idem_run('orders', 'k', 'place', NULL, wait => '3 min'); }
step orders { TABLE orders; }

permutation a_click b_click a_commit b_click orders
permutation a_click b_click a_rollback orders
