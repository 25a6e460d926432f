-- The library checks the layout of these tables when it opens them, and finds the
-- indexes on references and ids by name. They have no foreign keys, which would get
-- in the way of a parallel restore. The flow leads no index, so that most comparisons
-- end at the first column.

-- The table is kept by name: a regclass would fail to restore once it was dropped.
CREATE TABLE idem.flows (
    flow            text COLLATE "C" PRIMARY KEY,
    salt            bytea NOT NULL,
    table_schema    text NOT NULL,
    table_name      text NOT NULL,
    id_column       text,
    status_column   text NOT NULL,
    amount_column   text NOT NULL,
    currency_column text,
    version_column  text,
    unpaid          text NOT NULL,
    paid            text NOT NULL,
    refunded        text
);
SELECT pg_catalog.pg_extension_config_dump('idem.flows', '');

COMMENT ON TABLE idem.flows IS 'the order table and statuses of each payment flow';
COMMENT ON COLUMN idem.flows.salt IS 'the random key from which payment and refund ids derive';
COMMENT ON COLUMN idem.flows.id_column IS 'null for the primary key';

CREATE TABLE idem.payments (
    created_at       timestamptz NOT NULL,
    updated_at       timestamptz NOT NULL,
    lease_until      timestamptz,
    resolved_at      timestamptz,
    attempt          integer NOT NULL,
    repeated_refunds integer NOT NULL,
    flow             text COLLATE "C" NOT NULL,
    order_ref        text COLLATE "C" NOT NULL,
    payment_id       text COLLATE "C",
    provider_ref     text COLLATE "C",
    state            text COLLATE "C" NOT NULL,
    amount           numeric,
    currency         text,
    reserved         numeric NOT NULL,
    refunded         numeric NOT NULL,
    attention        text COLLATE "C",
    note             text,
    PRIMARY KEY (order_ref, flow, attempt)
) WITH (fillfactor = 90);
CREATE UNIQUE INDEX payments_provider_ref ON idem.payments (provider_ref, flow);
CREATE UNIQUE INDEX payments_payment_id ON idem.payments (payment_id, flow)
    WHERE payment_id IS NOT NULL;
CREATE INDEX payments_outstanding ON idem.payments (created_at)
    WHERE lease_until IS NOT NULL OR attention IS NOT NULL;
SELECT pg_catalog.pg_extension_config_dump('idem.payments', '');

COMMENT ON TABLE idem.payments IS 'each attempt to charge for an order, and each sum that arrived';
COMMENT ON COLUMN idem.payments.lease_until IS 'null unless the attempt is open';
COMMENT ON COLUMN idem.payments.attempt IS 'counts the rows of an order from 1; the payment id derives from it';
COMMENT ON COLUMN idem.payments.repeated_refunds IS 'open and confirmed refunds beyond the first under one key';
COMMENT ON COLUMN idem.payments.payment_id IS 'null for money that arrived with no attempt open';
COMMENT ON COLUMN idem.payments.provider_ref IS 'null until money arrives';
COMMENT ON COLUMN idem.payments.state IS 'open, failed, applied, second_payment, wrong_amount, wrong_state or moved';
COMMENT ON COLUMN idem.payments.reserved IS 'the total of open and confirmed refunds';
COMMENT ON COLUMN idem.payments.refunded IS 'the total of confirmed refunds';
COMMENT ON COLUMN idem.payments.attention IS 'why the payment stands in idem.attention, if it does';
COMMENT ON COLUMN idem.payments.note IS 'why it failed, how it was resolved, or where it moved';

CREATE TABLE idem.refunds (
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL,
    lease_until  timestamptz,
    attempt      integer NOT NULL,
    flow         text COLLATE "C" NOT NULL,
    provider_ref text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL,
    refund_id    text COLLATE "C" NOT NULL,
    state        text COLLATE "C" NOT NULL,
    amount       numeric NOT NULL,
    note         text,
    PRIMARY KEY (provider_ref, flow, key, attempt)
) WITH (fillfactor = 90);
CREATE UNIQUE INDEX refunds_refund_id ON idem.refunds (refund_id, flow);
CREATE INDEX refunds_outstanding ON idem.refunds (lease_until) WHERE lease_until IS NOT NULL;
SELECT pg_catalog.pg_extension_config_dump('idem.refunds', '');

COMMENT ON TABLE idem.refunds IS 'each attempt to refund part or all of a payment';
COMMENT ON COLUMN idem.refunds.lease_until IS 'null unless the attempt is open';
COMMENT ON COLUMN idem.refunds.attempt IS 'counts the rows of a key from 1; the refund id derives from it';
COMMENT ON COLUMN idem.refunds.state IS 'open, failed or refunded';
COMMENT ON COLUMN idem.refunds.note IS 'why it failed';

