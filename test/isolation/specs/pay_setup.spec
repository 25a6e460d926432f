# Two servers of an application set one flow up as they start. It gets one salt.
# A changed flow counts at once for a connection that has used the old one.

setup
{
	CREATE TABLE orders (id integer PRIMARY KEY, status text, amount integer, total integer);
	INSERT INTO orders VALUES (1, 'PAID', 100, 120);
}
teardown { DROP TABLE orders; TRUNCATE idem.flows; }

session a
setup { BEGIN; }
step a_setup { SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID'); }
step a_use_total { SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', amount_column => 'total'); }
step a_amount { SELECT amount FROM idem_pay_begin('shop', 1); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; }
step b_setup { SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID'); }
step b_begin { BEGIN; }
step b_amount { SELECT amount FROM idem_pay_begin('shop', 1); }
step b_commit { COMMIT; }

permutation a_setup b_setup a_commit
permutation a_setup b_setup a_rollback
permutation b_setup b_begin b_amount a_use_total b_amount a_commit b_amount b_commit
permutation b_setup a_amount a_use_total a_amount a_rollback a_amount
