CREATE FUNCTION idem_pay_setup(
    flow text, tbl regclass, unpaid text, paid text, refunded text = NULL, id_column name = NULL,
    status_column name = 'status', amount_column name = 'amount', currency_column name = NULL,
    version_column name = NULL)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_pay_setup IS 'name the order table of a payment flow; false if nothing changed';

CREATE FUNCTION idem_pay_begin(
    flow text, order_id anycompatible, lease interval = '1 minute', wait interval = NULL)
RETURNS TABLE (acquired boolean, outcome text, payment_id text, amount numeric, currency text)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_pay_begin IS 'lock an order, and say whether to charge for it and under which id';

CREATE FUNCTION idem_pay_confirm(
    flow text, order_id anycompatible, provider_ref text, amount numeric, currency text = NULL,
    changes jsonb = NULL, wait interval = NULL)
RETURNS TABLE (applied boolean, outcome text)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_pay_confirm IS 'record money that arrived, and mark its order paid once';

CREATE FUNCTION idem_pay_fail(flow text, order_id anycompatible, payment_id text, reason text = NULL)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_pay_fail IS 'end an attempt that was declined; false if it was already over';

CREATE FUNCTION idem_pay_get(flow text, order_id text = NULL, payment_id text = NULL)
RETURNS TABLE (order_ref text, payment_ref text, provider_ref text, state text, amount numeric,
               currency text, refundable numeric)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_pay_get IS 'look at the attempts and payments of an order, or at one attempt';

CREATE FUNCTION idem_pay_resolve(flow text, provider_ref text, note text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_pay_resolve IS 'take a payment out of idem.attention; false if it was not there';

