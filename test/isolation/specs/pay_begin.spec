# Two callers want to charge for one order. At most one is told to at a time.

setup
{
	CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
	INSERT INTO orders (id) VALUES (1), (2);
	DO $$ BEGIN
		PERFORM idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED');
		UPDATE idem.flows SET salt = 'fixed';
	END $$;
}
teardown { DROP TABLE orders; TRUNCATE idem.flows, idem.payments, idem.refunds; }

session a
setup { BEGIN; }
step a_begin { SELECT outcome, payment_id FROM idem_pay_begin('shop', 1); }
step a_begin_briefly { SELECT outcome, payment_id FROM idem_pay_begin('shop', 1, '1 microsecond'); }
step a_confirm { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 100); }
step a_decline { SELECT idem_pay_fail('shop', 1, payment_ref) FROM idem_pay_get('shop', '1'); }
step a_close { UPDATE orders SET status = 'CLOSED' WHERE id = 1; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; }
step b_begin { SELECT outcome, payment_id FROM idem_pay_begin('shop', 1); }
step b_short_wait { SELECT outcome FROM idem_pay_begin('shop', 1, wait => '20 ms'); }
step b_other_order { SELECT outcome FROM idem_pay_begin('shop', 2); }

# The transaction is held across the charge: the second caller queues, and hears "paid".
permutation a_begin b_begin a_confirm a_commit
# A crash after the charge: the next caller has the same id.
permutation a_begin b_begin a_rollback
# The begin is committed first: live, lapsed, or declined.
permutation a_begin b_begin a_commit
permutation a_begin_briefly b_begin a_commit
permutation a_begin b_begin a_decline a_commit
# The order is closed while the caller waits.
permutation a_close b_begin a_commit
# The wait is bounded, and other orders do not wait at all.
permutation a_begin b_short_wait(*) b_other_order a_commit
