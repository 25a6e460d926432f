CREATE FUNCTION idem_purge(max_rows bigint = NULL) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_purge IS 'remove expired records now, and say how many';

