# Two connections insert an order with the same business key.

setup
{
    CREATE TABLE orders (order_no text PRIMARY KEY, user_id integer, sku text,
                         day date DEFAULT '2030-01-02', UNIQUE (user_id, sku, day));
}
teardown { DROP TABLE orders; }

session a
setup           { BEGIN; }
step a_insert   { SELECT inserted FROM idem_insert('orders', jsonb_build_object('order_no', 'A', 'user_id', 7, 'sku', 'tea'), ARRAY['user_id', 'sku', 'day']); }
step a_delete   { DELETE FROM orders; }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_insert   { SELECT inserted, stored->>'order_no' AS order_no, differs
                  FROM idem_insert('orders', jsonb_build_object('order_no', 'B', 'user_id', 7, 'sku', 'tea'), ARRAY['user_id', 'sku', 'day']); }
step b_read     { SELECT order_no FROM orders; }

permutation a_insert b_insert a_commit b_read
permutation a_insert b_insert a_rollback b_read
permutation b_insert a_delete b_insert a_commit b_read
