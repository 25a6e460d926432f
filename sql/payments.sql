-- Taking payments: every cell of the rules for orders.
\set VERBOSITY terse
CREATE SCHEMA payments;
CREATE TABLE payments.orders (
    id bigint PRIMARY KEY, status text DEFAULT 'UNPAID', amount numeric(12, 2) DEFAULT 99.90,
    currency char(3) DEFAULT 'CNY', version integer DEFAULT 0, channel text);
INSERT INTO payments.orders (id) SELECT generate_series(1, 30);
SELECT idem_pay_setup('shop', 'payments.orders', 'UNPAID', 'PAID', 'REFUNDED',
                      currency_column => 'currency', version_column => 'version');
-- A known salt makes the ids below test vectors. They must never change.
UPDATE idem.flows SET salt = 'a salt for test vectors' WHERE flow = 'shop';
CREATE VIEW payments.attention AS
SELECT order_ref, provider_ref, reason, amount FROM idem.attention WHERE flow = 'shop' ORDER BY 2;

-- Begin, confirm, and their repeats
SELECT * FROM idem_pay_begin('shop', 1);
SELECT * FROM idem_pay_begin('shop', 1);
\echo :SQLSTATE
SELECT * FROM idem_pay_confirm('shop', 1, 'wx1', 99.9, 'cny', '{"channel": "wechat"}');
SELECT * FROM idem_pay_confirm('shop', '1', 'wx1', 99.900, ' CNY ', '{"channel": "again"}');
SELECT * FROM idem_pay_begin('shop', 1);
SELECT * FROM payments.orders WHERE id = 1;
SELECT * FROM idem_pay_get('shop', '1');

-- Paid stays paid: shipped, or put back to unpaid by mistake
UPDATE payments.orders SET status = 'SHIPPED' WHERE id = 1;
SELECT outcome FROM idem_pay_begin('shop', 1);
UPDATE payments.orders SET status = 'UNPAID' WHERE id = 1;
SELECT outcome FROM idem_pay_begin('shop', 1);
SELECT * FROM idem_pay_confirm('shop', 1, 'wx1', 99.90, 'CNY');
SELECT * FROM idem_pay_confirm('shop', 1, 'other tab', 99.90, 'CNY');

-- A confirm needs no begin, and is undone with its transaction
BEGIN;
SELECT * FROM idem_pay_confirm('shop', 2, 'wx2', 99.90, 'CNY');
ROLLBACK;
SELECT * FROM idem_pay_confirm('shop', 2, 'wx2', 99.90, 'CNY');
SELECT * FROM idem_pay_get('shop', '02');

-- A crash between charge and commit: the retry has the same id
BEGIN;
SELECT payment_id AS lost FROM idem_pay_begin('shop', 3) \gset
ROLLBACK;
SELECT outcome, payment_id = :'lost' AS same_id FROM idem_pay_begin('shop', 3, '1 microsecond');

-- So has the recovery of a lapsed attempt, unless the price changed under it
SELECT kind, order_ref, id = :'lost' AS same_id, amount FROM idem.unsettled WHERE flow = 'shop';
UPDATE payments.orders SET amount = 120 WHERE id = 3;
SELECT * FROM idem_pay_begin('shop', 3);
\echo :SQLSTATE
UPDATE payments.orders SET amount = 99.90 WHERE id = 3;
SELECT acquired, outcome, payment_id = :'lost' AS same_id FROM idem_pay_begin('shop', 3);
SELECT count(*) FROM idem.unsettled WHERE flow = 'shop';

-- A decline gives the next attempt a new id; failure, then success, is paid
SELECT idem_pay_fail('shop', 3, :'lost', 'card declined'), idem_pay_fail('shop', 3, :'lost');
SELECT outcome, payment_id AS second FROM idem_pay_begin('shop', 3) \gset
SELECT :'outcome' AS outcome, idem_pay_fail('shop', 3, :'lost') AS older_id;
SELECT idem_pay_fail('shop', 3, :'second');
SELECT * FROM idem_pay_confirm('shop', 3, 'wx3', 99.90, 'CNY');
SELECT * FROM idem_pay_get('shop', '3');
SELECT order_ref, state FROM idem_pay_get('shop', payment_id => :'lost');
SELECT count(*) FROM idem_pay_get('shop', '4', :'lost');
SELECT note FROM idem.payments WHERE payment_id = :'lost';

-- A decline whose begin rolled back; an id of another order
BEGIN;
SELECT payment_id AS lost FROM idem_pay_begin('shop', 4) \gset
ROLLBACK;
SELECT idem_pay_fail('shop', 5, :'lost');
\echo :SQLSTATE
SELECT idem_pay_fail('shop', 4, :'lost');
SELECT payment_id <> :'lost' AS new_id FROM idem_pay_begin('shop', 4);

-- Success, then a late failure notice, whether or not the begin was committed
SELECT payment_id AS committed FROM idem_pay_begin('shop', 5) \gset
BEGIN;
SELECT payment_id AS lost FROM idem_pay_begin('shop', 6) \gset
ROLLBACK;
SELECT outcome FROM generate_series(5, 6) id, idem_pay_confirm('shop', id, 'wx' || id, 99.90, 'CNY');
SELECT idem_pay_fail('shop', 5, :'committed'), idem_pay_fail('shop', 6, :'lost');
SELECT id, status FROM payments.orders WHERE id IN (5, 6) ORDER BY id;

-- Closed, deleted after a begin, paid outside the flow, and never seen
SELECT outcome FROM generate_series(7, 9) id, idem_pay_begin('shop', id);
UPDATE payments.orders SET status = 'CLOSED' WHERE id = 7;
DELETE FROM payments.orders WHERE id = 8;
UPDATE payments.orders SET status = 'PAID' WHERE id = 9;
SELECT * FROM idem_pay_begin('shop', 7);
\echo :SQLSTATE
SELECT * FROM idem_pay_begin('shop', 8);
\echo :SQLSTATE
SELECT * FROM idem_pay_begin('shop', 9);
SELECT id, c.* FROM generate_series(7, 9) id, idem_pay_confirm('shop', id, 'wx' || id, 99.90, 'CNY') c;
SELECT * FROM idem_pay_confirm('shop', 8, 'wx8', 99.90, 'CNY');
SELECT id, status, version FROM payments.orders WHERE id BETWEEN 7 AND 9 ORDER BY id;
SELECT * FROM idem_pay_confirm('shop', 404, 'early', 99.90, 'CNY');
\echo :SQLSTATE
INSERT INTO payments.orders (id) VALUES (404);
SELECT * FROM idem_pay_confirm('shop', 404, 'early', 99.90, 'CNY');

-- Fen for yuan, or another currency: recorded, and the attempt is over
SELECT payment_id AS first FROM idem_pay_begin('shop', 10) \gset
SELECT * FROM idem_pay_confirm('shop', 10, 'wx10', 9990, 'CNY');
SELECT * FROM idem_pay_confirm('shop', 10, 'wx10', 9990, 'CNY');
SELECT * FROM idem_pay_confirm('shop', 11, 'wx11', 99.90, 'USD');
SELECT outcome, payment_id <> :'first' AS new_id FROM idem_pay_begin('shop', 10);
SELECT * FROM payments.attention;

-- The caller corrects the amount, or the order; after that the reference is fixed
SELECT * FROM idem_pay_confirm('shop', 10, 'wx10', 99.90, 'CNY');
SELECT * FROM idem_pay_confirm('shop', 10, 'wx10', 9990, 'CNY');
\echo :SQLSTATE
SELECT * FROM idem_pay_confirm('shop', 12, 'wx11', 99.90, 'CNY');
SELECT * FROM idem_pay_confirm('shop', 11, 'wx11', 99.90, 'CNY');
\echo :SQLSTATE
SELECT order_ref, attempt, provider_ref, state, note FROM idem.payments
WHERE flow = 'shop' AND order_ref IN ('10', '11', '12') ORDER BY 1, 2;

-- Resolving
SELECT idem_pay_resolve('shop', 'wx7', 'credited by hand'), idem_pay_resolve('shop', 'wx7', 'again'),
       idem_pay_resolve('shop', 'wx1', 'was in order');
SELECT idem_pay_resolve('shop', 'nothing', 'note');
SELECT * FROM idem_pay_confirm('shop', 7, 'wx7', 99.90, 'CNY');
SELECT * FROM idem_pay_confirm('shop', 13, 'wx7', 99.90, 'CNY');
SELECT * FROM payments.attention;

-- An order with no price cannot be charged, but money for it is still recorded
UPDATE payments.orders SET amount = NULL WHERE id = 14;
UPDATE payments.orders SET currency = NULL WHERE id = 15;
UPDATE payments.orders SET amount = 0 WHERE id = 16;
UPDATE payments.orders SET status = NULL WHERE id = 17;
SELECT idem_pay_begin('shop', 14);
SELECT idem_pay_begin('shop', 15);
SELECT idem_pay_begin('shop', 16);
SELECT idem_pay_begin('shop', 17);
SELECT id, c.* FROM generate_series(14, 17) id, idem_pay_confirm('shop', id, 'wx' || id, 99.90, 'CNY') c;

-- Everything in one transaction, around a savepoint
BEGIN;
SELECT payment_id AS first FROM idem_pay_begin('shop', 18) \gset
SAVEPOINT charge;
SELECT * FROM idem_pay_confirm('shop', 18, 'wx18', 99.90, 'CNY');
ROLLBACK TO charge;
SELECT idem_pay_fail('shop', 18, :'first');
SELECT b.outcome, c.outcome, d.outcome
FROM idem_pay_begin('shop', 18) b, idem_pay_confirm('shop', 18, b.payment_id, b.amount, b.currency) c,
     idem_pay_confirm('shop', 18, b.payment_id, b.amount, b.currency, wait => (c.applied::int || ' s')::interval) d;
COMMIT;

-- Bad input changes nothing
SELECT idem_pay_begin('no such flow', 20);
SELECT idem_pay_begin(NULL, 20);
SELECT idem_pay_begin('shop', NULL);
SELECT idem_pay_begin('shop', 'twenty');
SELECT idem_pay_begin('shop', 20, '0');
SELECT idem_pay_confirm('shop', 20, NULL, 99.90, 'CNY');
SELECT idem_pay_confirm('shop', 20, '', 99.90, 'CNY');
SELECT idem_pay_confirm('shop', 20, repeat('x', 256), 99.90, 'CNY');
SELECT idem_pay_confirm('shop', 20, 'wx20', NULL, 'CNY');
SELECT idem_pay_confirm('shop', 20, 'wx20', 0, 'CNY');
SELECT idem_pay_confirm('shop', 20, 'wx20', -1, 'CNY');
SELECT idem_pay_confirm('shop', 20, 'wx20', 'NaN', 'CNY');
SELECT idem_pay_confirm('shop', 20, 'wx20', 'Infinity', 'CNY');
SELECT idem_pay_confirm('shop', 20, 'wx20', 99.90);
SELECT idem_pay_confirm('shop', 20, 'wx20', 99.90, 'CNY', '{"nothing": 1}');
SELECT idem_pay_confirm('shop', 20, 'wx20', 99.90, 'CNY', '{"status": "SHIPPED"}');
SELECT idem_pay_fail('shop', 20, NULL);
SELECT idem_pay_resolve('shop', 'wx8', NULL);
SELECT idem_pay_get('shop');
SELECT count(*) FROM idem_pay_get('shop', '20');

-- A read-only transaction can only look
SET default_transaction_read_only = on;
SELECT state FROM idem_pay_get('shop', '2');
SELECT idem_pay_begin('shop', 2);
SELECT idem_pay_confirm('shop', 2, 'wx2', 99.90, 'CNY');
SELECT idem_pay_fail('shop', 2, 'id');
SELECT idem_pay_resolve('shop', 'wx2', 'note');
SELECT idem_pay_setup('shop', 'payments.orders', 'UNPAID', 'PAID');
\echo :SQLSTATE
RESET default_transaction_read_only;

SET client_min_messages = warning;
DROP SCHEMA payments CASCADE;
TRUNCATE idem.flows, idem.payments;
