CREATE FUNCTION idem_transition(
    tbl regclass, id anycompatible, expected text, target text, changes jsonb = NULL,
    version bigint = NULL, also_from text[] = NULL, id_column name = NULL,
    status_column name = 'status', version_column name = NULL)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_transition IS 'move a row from one status to another; false if it is already there';

CREATE FUNCTION idem_try_transition(
    tbl regclass, id anycompatible, expected text, target text, changes jsonb = NULL,
    version bigint = NULL, also_from text[] = NULL, id_column name = NULL,
    status_column name = 'status', version_column name = NULL)
RETURNS TABLE (applied boolean, outcome text, status text, current_version bigint)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_try_transition IS 'idem_transition that returns every outcome';

CREATE FUNCTION idem_update(
    tbl regclass, id anycompatible, version bigint, changes jsonb, id_column name = NULL,
    version_column name = 'version')
RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_update IS 'change a row if it still has this version, and return the new one';

