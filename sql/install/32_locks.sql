CREATE FUNCTION idem_lock(name text, lease interval, nonce uuid = NULL, wait interval = NULL)
RETURNS TABLE (acquired boolean, ticket text, fence bigint, retry_after integer)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_lock IS 'take a leased lock, with a fence that rises each time';

CREATE FUNCTION idem_try_lock(name text, lease interval, nonce uuid = NULL)
RETURNS TABLE (acquired boolean, ticket text, fence bigint, retry_after integer)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_try_lock IS 'idem_lock that never waits, and returns acquired = false instead';

