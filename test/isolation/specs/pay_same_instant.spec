# One reference reaches two orders in the same instant: b has looked, and stops just
# before it writes the reference to the index. It never pays the second order.

setup
{
	CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
	INSERT INTO orders (id) VALUES (1), (2);
	DO $$ BEGIN
		PERFORM idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID');
	END $$;

	CREATE FUNCTION pass_gate(ref text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		IF ref IS NOT NULL THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
		RETURN ref;
	END $$;
	CREATE INDEX payments_gate ON idem.payments (pass_gate(provider_ref));
	DROP INDEX idem.payments_provider_ref;
	CREATE UNIQUE INDEX payments_provider_ref ON idem.payments (provider_ref, flow);
}
teardown
{
	DROP INDEX idem.payments_gate;
	DROP FUNCTION pass_gate;
	DROP TABLE orders;
	TRUNCATE idem.flows, idem.payments;
}

session a
step a_shut_gate { BEGIN; SELECT pg_advisory_xact_lock(1); }
step a_confirm { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 100); }
step a_commit { COMMIT; }

session b
setup { SET idempotency.wait = '5min'; }
step b_begin { SELECT outcome FROM idem_pay_begin('shop', 2); }
step b_decline
{
	SELECT idem_pay_fail('shop', 2, payment_ref) FROM idem_pay_get('shop', '2');
}
step b_confirm { SELECT outcome FROM idem_pay_confirm('shop', 2, 'ref', 100); }
step b_look
{
	SELECT id, status, provider_ref, state
	FROM orders LEFT JOIN idem.payments ON order_ref = id::text ORDER BY id;
}

# A new row steps back and looks again. An open attempt cannot, and is told to retry.
permutation a_shut_gate b_confirm a_confirm a_commit b_look
permutation b_begin b_decline a_shut_gate b_confirm a_confirm a_commit b_look
permutation b_begin a_shut_gate b_confirm a_confirm a_commit b_confirm b_look
