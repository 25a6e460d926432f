CREATE FUNCTION idem_insert(tbl regclass, data jsonb, unique_by text[])
RETURNS TABLE (inserted boolean, stored jsonb, differs text[])
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_insert IS 'insert a row, or return the one that has its unique key';

