# Two connections move or edit one order.

setup
{
    CREATE TABLE orders (id integer PRIMARY KEY, status text, version integer, note text);
    INSERT INTO orders VALUES (1, 'UNPAID', 1);
}
teardown { DROP TABLE orders; }

session a
setup           { BEGIN; }
step a_pay      { SELECT idem_transition('orders', 1, 'UNPAID', 'PAID', jsonb_build_object('note', 'a')); }
step a_edit     { SELECT idem_update('orders', 1, 1, jsonb_build_object('note', 'a')); }
step a_delete   { DELETE FROM orders; }
step a_alter    { ALTER TABLE orders RENAME id TO order_id; }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_pay      { SELECT * FROM idem_try_transition('orders', 1, 'UNPAID', 'PAID', jsonb_build_object('note', 'b')); }
step b_close    { SELECT idem_transition('orders', 1, 'UNPAID', 'CLOSED'); }
step b_edit     { SELECT idem_update('orders', 1, 1, jsonb_build_object('note', 'b')); }
step b_reset    { UPDATE orders SET status = 'UNPAID'; }
step b_read     { SELECT * FROM orders; }

# The loser hears "already", or wins if the other rolls back.
permutation a_pay b_pay a_commit b_read
permutation a_pay b_pay a_rollback b_read

# A paid order is not closed, and no edit vanishes.
permutation a_pay b_close a_commit b_read
permutation a_edit b_edit a_commit b_read
permutation a_delete b_pay a_commit

# DDL commits while a call with a kept plan waits for the table.
permutation b_pay b_reset a_alter b_pay a_commit b_read
