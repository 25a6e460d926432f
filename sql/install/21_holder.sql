CREATE FUNCTION idem_finish(ticket text, response jsonb = NULL, body bytea = NULL) RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_finish IS 'store the response of a claim, and return it';

CREATE FUNCTION idem_release(ticket text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_release IS 'give up a claim or lock; false if it was no longer held';

CREATE FUNCTION idem_extend(ticket text, lease interval) RETURNS timestamptz
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_extend IS 'restart the lease of a claim or lock, and return its end';

CREATE FUNCTION idem_checkpoint(ticket text, step text, data jsonb = 'true') RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_checkpoint IS 'record a step of a claim, and return all progress';

CREATE FUNCTION idem_hold(ticket text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_hold IS 'keep a claim or lock from takeover until this transaction ends';

