CREATE FUNCTION idem_run(
    scope text, key text, handler text, request jsonb, args jsonb = NULL, ttl interval = NULL,
    tenant text = '', wait interval = NULL)
RETURNS TABLE (response jsonb, replayed boolean)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_run IS 'call a function once per key, and replay its result after that';

CREATE FUNCTION idem_once(
    scope text, key text, ttl interval = NULL, tenant text = '', wait interval = NULL)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_once IS 'true the first time that a key is seen';

CREATE FUNCTION idem_once_many(
    scope text, keys text[], ttl interval = NULL, tenant text = '', wait interval = NULL)
RETURNS TABLE (ordinal integer, key text, is_new boolean)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION idem_once_many IS 'idem_once for each key of a batch, in input order';

CREATE FUNCTION idem_key(VARIADIC parts "any") RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION idem_key IS 'make a key out of business values';

CREATE FUNCTION idem_http_key(header text) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION idem_http_key IS 'read the key in an Idempotency-Key header';

