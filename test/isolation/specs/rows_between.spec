# The row changes between the statement that failed to write it and the one that
# asks why.  A trigger holds b at that point until a opens the gate.

setup
{
    CREATE TABLE orders (id integer PRIMARY KEY, status text);
    INSERT INTO orders VALUES (1, 'HELD');
    CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE TRIGGER gate AFTER INSERT OR UPDATE ON orders EXECUTE FUNCTION wait_at_gate();
}
teardown { DROP TABLE orders; DROP FUNCTION wait_at_gate; }

session a
step a_close_gate { BEGIN; SELECT FROM pg_advisory_xact_lock(1); }
step a_unhold     { UPDATE orders SET status = 'UNPAID'; COMMIT; }
step a_delete     { DELETE FROM orders; COMMIT; }

session b
step b_pay        { SELECT * FROM idem_try_transition('orders', 1, 'UNPAID', 'PAID'); }
step b_insert     { SELECT * FROM idem_insert('orders', jsonb_build_object('id', 1, 'status', 'NEW'), ARRAY['id']); }
step b_read       { SELECT * FROM orders; }

permutation a_close_gate b_pay a_unhold b_read
permutation a_close_gate b_insert a_delete b_read
