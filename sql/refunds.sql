-- Refunds: every cell of their rules, and what they do to the order and to idem.attention.
\set VERBOSITY terse
CREATE SCHEMA refunds;
CREATE TABLE refunds.orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
INSERT INTO refunds.orders (id) SELECT generate_series(1, 9);
SELECT idem_pay_setup('shop', 'refunds.orders', 'UNPAID', 'PAID', 'REFUNDED');
-- A known salt makes the ids below test vectors. They must never change.
UPDATE idem.flows SET salt = 'a salt for test vectors' WHERE flow = 'shop';
SELECT count(*) FROM generate_series(1, 8) id, idem_pay_confirm('shop', id, 'p' || id, 100) WHERE applied;
CREATE VIEW refunds.attention AS
SELECT provider_ref, reason, amount, reserved, refunded FROM idem.attention WHERE flow = 'shop' ORDER BY 1;

-- Open and confirmed refunds never exceed the payment
SELECT * FROM idem_refund_begin('shop', 'p1', 'shoes', 60) \gset
SELECT :'acquired' AS acquired, :'outcome' AS outcome, :'refund_id' AS refund_id, :refundable AS refundable;
SELECT idem_refund_begin('shop', 'p1', 'shoes', 60);
\echo :SQLSTATE
SELECT idem_refund_begin('shop', 'p1', 'shoes', 30);
\echo :SQLSTATE
SELECT idem_refund_begin('shop', 'p1', 'hat', 60);
\echo :SQLSTATE
SELECT idem_refund_confirm('shop', :'refund_id'), idem_refund_confirm('shop', :'refund_id'),
       idem_refund_fail('shop', :'refund_id');
SELECT * FROM idem_refund_begin('shop', 'p1', 'shoes', 60.00);
SELECT status, refundable FROM refunds.orders, idem_pay_get('shop', id::text) WHERE id = 1;

-- Refunded in full; success, refund, success again is still refunded
SELECT idem_refund_confirm('shop', refund_id), refundable FROM idem_refund_begin('shop', 'p1', 'hat', 40);
SELECT * FROM idem_pay_confirm('shop', 1, 'p1', 100);
SELECT outcome FROM idem_pay_begin('shop', 1);
SELECT status FROM refunds.orders WHERE id = 1;

-- An order that has moved on is left alone, and a key is per payment
UPDATE refunds.orders SET status = 'SHIPPED' WHERE id = 2;
SELECT idem_refund_confirm('shop', refund_id) FROM idem_refund_begin('shop', 'p2', 'shoes', 100);
SELECT status FROM refunds.orders WHERE id = 2;

-- The id survives a rollback and a lapsed lease, and the amount is reserved once
BEGIN;
SELECT refund_id AS first FROM idem_refund_begin('shop', 'p3', 'k', 70) \gset
ROLLBACK;
SELECT idem_refund_confirm('shop', :'first');
\echo :SQLSTATE
SELECT outcome, refund_id = :'first' AS same_id, refundable
FROM idem_refund_begin('shop', 'p3', 'k', 70, '1 microsecond');
SELECT kind, order_ref, provider_ref, id, key, amount FROM idem.unsettled WHERE flow = 'shop';
SELECT outcome, refund_id = :'first' AS same_id, refundable FROM idem_refund_begin('shop', 'p3', 'k', 70);
SELECT count(*) FROM idem.unsettled WHERE flow = 'shop';

-- A failure frees the amount, and the next attempt has a new id
SELECT idem_refund_fail('shop', :'first', 'account closed'), idem_refund_fail('shop', :'first');
SELECT refundable FROM idem_pay_get('shop', '3');
SELECT idem_refund_begin('shop', 'p3', 'k', 71);
SELECT * FROM idem_refund_begin('shop', 'p3', 'k', 70) \gset
SELECT :'outcome' AS outcome, :'refund_id' AS refund_id, :refundable AS refundable;

-- The failed attempt goes through after all: an excess, until the other one fails
SELECT idem_refund_confirm('shop', :'first');
SELECT * FROM refunds.attention;
SELECT * FROM idem_refund_begin('shop', 'p3', 'k', 70);
SELECT idem_refund_fail('shop', :'refund_id');
SELECT * FROM refunds.attention;
SELECT refundable FROM idem_pay_get('shop', '3');

-- One key paid out twice stands out even within the payment, and again after a resolve
SELECT refund_id AS first, idem_refund_fail('shop', refund_id) FROM idem_refund_begin('shop', 'p4', 'k', 10) \gset
SELECT refund_id AS second, idem_refund_fail('shop', refund_id) FROM idem_refund_begin('shop', 'p4', 'k', 10) \gset
SELECT idem_refund_confirm('shop', refund_id) FROM idem_refund_begin('shop', 'p4', 'k', 10);
SELECT idem_refund_confirm('shop', :'first');
SELECT * FROM refunds.attention;
SELECT idem_pay_resolve('shop', 'p4', 'written off');
SELECT * FROM refunds.attention;
SELECT idem_refund_confirm('shop', :'second');
SELECT * FROM refunds.attention;
SELECT idem_pay_resolve('shop', 'p4', 'written off');

-- A second payment needs attention until it has all gone back; the order stays paid
SELECT * FROM idem_pay_confirm('shop', 5, 'twice', 100);
SELECT refund_id FROM idem_refund_begin('shop', 'twice', 'all', 100) \gset
SELECT * FROM refunds.attention;
SELECT idem_pay_confirm('shop', 9, 'twice', 100);
\echo :SQLSTATE
SELECT idem_refund_confirm('shop', :'refund_id');
SELECT * FROM refunds.attention;
SELECT status FROM refunds.orders WHERE id = 5;

-- Yuan for fen: a sum that the column cannot hold can still go back whole
SELECT outcome FROM idem_pay_confirm('shop', 9, 'odd', 0.99);
SELECT idem_refund_confirm('shop', refund_id) FROM idem_refund_begin('shop', 'odd', 'all', 0.99);

-- The order may have been deleted, and a purge forgets nothing
DELETE FROM refunds.orders WHERE id = 6;
SELECT idem_refund_confirm('shop', refund_id) FROM idem_refund_begin('shop', 'p6', 'all', 100);
SELECT idem_purge() >= 0 AS purged;
SELECT outcome FROM idem_pay_confirm('shop', 6, 'p6', 100);
SELECT outcome FROM idem_refund_begin('shop', 'p6', 'all', 100);

-- Names at their limits
SELECT string_agg(md5(n::text), '') AS noise FROM generate_series(1, 32) n \gset
SELECT idem_pay_setup(left(:'noise', 255), 'refunds.orders', 'UNPAID', 'PAID');
SELECT outcome FROM idem_pay_confirm(left(:'noise', 255), 9, right(:'noise', 255), 100);
SELECT idem_refund_confirm(left(:'noise', 255), refund_id)
FROM idem_refund_begin(left(:'noise', 255), right(:'noise', 255), :'noise', 100);
-- That flow names no refunded status
SELECT status FROM refunds.orders WHERE id = 9;

-- Bad input
SELECT idem_refund_begin('shop', 'p7', :'noise' || 'x', 1);
SELECT idem_refund_begin('shop', 'nothing', 'k', 1);
\echo :SQLSTATE
SELECT idem_refund_begin('shop', 'p7', '', 1);
SELECT idem_refund_begin('shop', 'p7', NULL, 1);
SELECT idem_refund_begin('shop', 'p7', 'k', 0);
SELECT idem_refund_begin('shop', 'p7', 'k', -5);
SELECT idem_refund_begin('shop', 'p7', 'k', 'NaN');
SELECT idem_refund_begin('shop', 'p7', 'k', 1, '-1 s');
SELECT idem_refund_begin('shop', 'p7', 'k', 0.5);
SELECT idem_refund_fail('shop', NULL);
SELECT refundable FROM idem_pay_get('shop', '7');
SET default_transaction_read_only = on;
SELECT idem_refund_begin('shop', 'p1', 'shoes', 60);
SELECT idem_refund_confirm('shop', :'refund_id');
SELECT idem_refund_fail('shop', :'refund_id');
RESET default_transaction_read_only;

SET client_min_messages = warning;
DROP SCHEMA refunds CASCADE;
TRUNCATE idem.flows, idem.payments, idem.refunds;
