# Refunds at once never add up to more than the payment.

setup
{
	CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
	INSERT INTO orders (id) VALUES (1), (2);
	DO $$ BEGIN
		PERFORM idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED');
		UPDATE idem.flows SET salt = 'fixed';
		PERFORM idem_pay_confirm('shop', 1, 'ref', 100);
		PERFORM idem_refund_begin('shop', 'ref', 'small', 10);
	END $$;
}
teardown { DROP TABLE orders; TRUNCATE idem.flows, idem.payments, idem.refunds; }

session a
setup { BEGIN; }
step a_refund { SELECT outcome, refundable FROM idem_refund_begin('shop', 'ref', 'a', 60); }
step a_confirm { SELECT idem_refund_confirm('shop', refund_id) FROM idem.refunds WHERE key = 'small'; }
step a_fail { SELECT idem_refund_fail('shop', refund_id) FROM idem.refunds WHERE key = 'small'; }
step a_confirm_rest
{
	SELECT idem_refund_confirm('shop', refund_id) FROM idem_refund_begin('shop', 'ref', 'rest', 90);
}
step a_delete { DELETE FROM orders; COMMIT; BEGIN; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; }
step b_start { BEGIN; SELECT refundable FROM idem_pay_get('shop', '1'); }
step b_refund { SELECT outcome, refundable FROM idem_refund_begin('shop', 'ref', 'b', 60); }
step b_same_key { SELECT outcome FROM idem_refund_begin('shop', 'ref', 'a', 60); }
step b_confirm { SELECT idem_refund_confirm('shop', refund_id) FROM idem.refunds WHERE key = 'small'; }
step b_fail { SELECT idem_refund_fail('shop', refund_id) FROM idem.refunds WHERE key = 'small'; }
step b_commit { COMMIT; }
step b_look { SELECT status, reserved, refunded FROM idem.payments LEFT JOIN orders ON order_ref = id::text; }

# Two refunds of 60: queued, from an old snapshot, and with no order to queue on.
permutation a_refund b_refund a_commit b_look
permutation a_refund b_refund a_rollback b_look
permutation b_start a_refund a_commit b_refund b_commit b_look
permutation a_delete a_refund b_refund a_commit b_look
# One key is reserved once.
permutation a_refund b_same_key a_commit b_look
# Notices at once: each counts once, and failure never undoes success.
permutation a_confirm b_confirm a_commit b_look
permutation a_confirm b_fail a_commit b_look
permutation a_fail b_confirm a_commit b_look
# Whichever confirm completes the amount moves the order.
permutation a_confirm_rest b_confirm a_commit b_confirm b_look
