# A rival meets a row that is indexed but may still be withdrawn. It must wait for that
# insert alone: after a withdrawal, waiting for the whole transaction could deadlock.

setup
{
	CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
	INSERT INTO orders (id) VALUES (1), (2);
	DO $$ BEGIN
		PERFORM idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID');
	END $$;

	CREATE FUNCTION pass_gate(word text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(1);
		RETURN word;
	END $$;
	CREATE INDEX keys_gate ON idem.keys (pass_gate(key));
	CREATE INDEX payments_gate ON idem.payments (pass_gate(provider_ref));
}
teardown
{
	DROP INDEX idem.keys_gate, idem.payments_gate;
	DROP FUNCTION pass_gate;
	DROP TABLE orders;
	TRUNCATE idem.keys, idem.flows, idem.payments;
}

session gate
step shut { BEGIN; SELECT pg_advisory_xact_lock(1); }
step waits { SELECT locktype FROM pg_locks WHERE NOT granted ORDER BY 1; }
step open { COMMIT; }

session a
step a_once { SELECT idem_once('inbox', 'k'); }
step a_confirm { SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref', 100); }

session b
setup { SET idempotency.wait = '5min'; }
step b_once { SELECT idem_once('inbox', 'k'); }
step b_confirm { SELECT outcome FROM idem_pay_confirm('shop', 2, 'ref', 100); }

permutation shut a_once b_once(a_once) waits open
permutation shut a_confirm b_confirm(a_confirm) waits open
