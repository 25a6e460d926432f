CREATE VIEW idem.attention AS
SELECT flow, order_ref, provider_ref, payment_id, attention AS reason, amount, currency,
       reserved, refunded, updated_at AS since
FROM idem.payments
WHERE attention IS NOT NULL;
COMMENT ON VIEW idem.attention IS 'money that paid no order, and refunds in excess, until refunded or resolved';

CREATE VIEW idem.unsettled AS
SELECT 'payment' AS kind, flow, order_ref, provider_ref, payment_id AS id, NULL::text AS key,
       amount, currency, created_at, lease_until
FROM idem.payments
WHERE lease_until <= pg_catalog.statement_timestamp()
UNION ALL
SELECT 'refund', flow, p.order_ref, provider_ref, r.refund_id, r.key,
       r.amount, p.currency, r.created_at, r.lease_until
FROM idem.refunds r
JOIN idem.payments p USING (flow, provider_ref)
WHERE r.lease_until <= pg_catalog.statement_timestamp();
COMMENT ON VIEW idem.unsettled IS 'payments and refunds open past their lease: ask the provider about them';

