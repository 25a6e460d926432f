CREATE FUNCTION idem_machine_define(
    tbl regclass, edges jsonb, initial text[] = NULL, status_column name = 'status')
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_machine_define IS 'allow only these moves of a status column, whoever writes it';

CREATE FUNCTION idem_machine_drop(tbl regclass, status_column name = 'status') RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_machine_drop IS 'remove the machine of a column; false if it had none';

CREATE FUNCTION idem_machine_diagram(tbl regclass, status_column name = 'status') RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE;
COMMENT ON FUNCTION idem_machine_diagram IS 'draw the machine of a column, in Mermaid';

CREATE FUNCTION idem_machine_check() RETURNS trigger
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_machine_check IS 'the trigger that idem_machine_define puts on a table';

