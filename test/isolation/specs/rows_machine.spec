# A machine judges the row as it stands after any wait.

setup
{
    CREATE TABLE orders (id integer PRIMARY KEY, status text);
    INSERT INTO orders VALUES (1, 'UNPAID');
    SELECT FROM idem_machine_define('orders', jsonb_build_object('UNPAID', ARRAY['PAID', 'CLOSED']));
}
teardown { DROP TABLE orders; }

session a
setup           { BEGIN; }
step a_pay      { UPDATE orders SET status = 'PAID'; }
step a_redefine { SELECT idem_machine_define('orders', jsonb_build_object('UNPAID', ARRAY['PAID'])); }
step a_commit   { COMMIT; }

session b
step b_close    { UPDATE orders SET status = 'CLOSED'; }
step b_read     { SELECT status FROM orders; }

permutation a_pay b_close a_commit b_read
permutation a_redefine b_close a_commit b_read
