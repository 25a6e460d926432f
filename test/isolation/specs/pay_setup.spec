# Two servers of an application set one flow up as they start. It gets one salt.

setup { CREATE TABLE orders (id integer PRIMARY KEY, status text, amount integer); }
teardown { DROP TABLE orders; TRUNCATE idem.flows; }

session a
setup { BEGIN; }
step a_setup { SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET idempotency.wait = '5min'; }
step b_setup { SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID'); }

permutation a_setup b_setup a_commit
permutation a_setup b_setup a_rollback
