# Callbacks at once. One is applied, and no money goes unrecorded.

setup
{
	CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
	INSERT INTO orders (id) VALUES (1), (2);
	DO $$ BEGIN
		PERFORM idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED');
	END $$;
}
teardown { DROP TABLE orders; TRUNCATE idem.flows, idem.payments, idem.refunds; }

session a
setup { BEGIN; }
step a_confirm { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 100); }
step a_wrong_amount { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 10000); }
step a_begin { SELECT outcome FROM idem_pay_begin('shop', 1); }
step a_close { UPDATE orders SET status = 'CLOSED' WHERE id = 1; }
step a_reopen { UPDATE orders SET status = 'UNPAID' WHERE id = 1; }
step a_reprice { UPDATE orders SET amount = 120 WHERE id = 1; }
step a_delete { DELETE FROM orders WHERE id = 1; }
step a_create { INSERT INTO orders (id) VALUES (3); }
step a_begin_created { SELECT outcome FROM idem_pay_begin('shop', 3); }
step a_block_writes { LOCK orders IN SHARE MODE; }
step a_next { COMMIT; BEGIN; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; }
step b_confirm { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 100); }
step b_other_tab { SELECT outcome FROM idem_pay_confirm('shop', 1, 'other', 100); }
step b_other_order { SELECT outcome FROM idem_pay_confirm('shop', 2, 'ref', 100); }
step b_confirm_created { SELECT outcome FROM idem_pay_confirm('shop', 3, 'ref', 100); }
step b_hurried { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 100, wait => '0'); }
step b_look
{
	SELECT id, status, provider_ref, state, attention
	FROM orders FULL JOIN idem.payments ON order_ref = id::text ORDER BY id, attempt;
}

# The same callback twice; two tabs.
permutation a_confirm b_confirm a_commit b_confirm b_look
permutation a_confirm b_confirm a_rollback b_look
permutation a_confirm b_other_tab a_commit b_other_tab b_look
permutation a_confirm a_reopen b_other_tab a_commit b_other_tab b_look
# It arrives while the attempt is being committed, or the order closed or repriced.
permutation a_begin b_confirm a_commit b_confirm b_look
permutation a_close b_confirm a_commit b_confirm b_look
permutation a_reprice b_confirm a_commit b_confirm b_look
# One reference for two orders pays one of them.
permutation a_confirm b_other_order a_commit b_look
permutation a_confirm b_other_order a_rollback b_look
permutation a_wrong_amount b_other_order a_commit b_other_order b_look
# A deleted order has no row to queue on.
permutation a_begin a_delete a_next a_confirm b_confirm a_commit b_confirm b_look
# A callback that overtakes its order's commit is refused or waits; it is never "wrong_state".
permutation a_create b_confirm_created a_commit b_confirm_created
permutation a_create a_begin_created b_confirm_created a_commit b_confirm_created b_look
# CREATE INDEX lets the order be locked, but not updated. That wait is bounded too.
permutation a_block_writes b_hurried(*) b_look a_commit
