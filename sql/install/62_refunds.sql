CREATE FUNCTION idem_refund_begin(
    flow text, provider_ref text, key text, amount numeric, lease interval = '1 minute',
    wait interval = NULL)
RETURNS TABLE (acquired boolean, outcome text, refund_id text, refundable numeric)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_refund_begin IS 'reserve part of a payment, and say whether to refund it and under which id';

CREATE FUNCTION idem_refund_confirm(flow text, refund_id text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_refund_confirm IS 'record that a refund was paid out; true the first time';

CREATE FUNCTION idem_refund_fail(flow text, refund_id text, reason text = NULL) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_refund_fail IS 'end a refund that was declined, and free its amount; false if it was already over';

