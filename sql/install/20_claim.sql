CREATE FUNCTION idem_claim(
    scope text, key text, request jsonb = NULL, ttl interval = NULL, lease interval = NULL,
    tenant text = '', request_body bytea = NULL, nonce uuid = NULL, wait interval = NULL)
RETURNS TABLE (acquired boolean, outcome text, ticket text, response jsonb, body bytea,
               attempt integer, progress jsonb, retry_after integer)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_claim IS 'acquire a key, or get the response stored under it';

CREATE FUNCTION idem_try_claim(
    scope text, key text, request jsonb = NULL, ttl interval = NULL, lease interval = NULL,
    tenant text = '', request_body bytea = NULL, nonce uuid = NULL)
RETURNS TABLE (acquired boolean, outcome text, ticket text, response jsonb, body bytea,
               attempt integer, progress jsonb, retry_after integer)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_try_claim IS 'idem_claim that never waits, and returns every outcome';

CREATE FUNCTION idem_get(scope text, key text, tenant text = '')
RETURNS TABLE (state text, response jsonb, body bytea, attempt integer, progress jsonb,
               created_at timestamptz, lease_until timestamptz, expires_at timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_get IS 'look at the record of a key';

CREATE FUNCTION idem_forget(scope text, key text, tenant text = '') RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_forget IS 'delete the record of a key, whatever its state';

