CREATE FUNCTION idem_adjust(
    scope text, key text, tbl regclass, col name, id anycompatible, delta numeric,
    minimum numeric = 0, ttl interval = NULL, tenant text = '', id_column name = NULL,
    wait interval = NULL)
RETURNS TABLE (applied boolean, balance numeric)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_adjust IS 'change a balance, once per key';

CREATE FUNCTION idem_adjust_many(
    scope text, key text, tbl regclass, col name, ids anycompatiblearray, deltas numeric[],
    minimum numeric = 0, ttl interval = NULL, tenant text = '', id_column name = NULL,
    wait interval = NULL)
RETURNS TABLE (applied boolean, balances numeric[])
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_adjust_many IS 'change several balances, all or none, once per key';

CREATE FUNCTION idem_transfer(
    scope text, key text, tbl regclass, col name, from_id anycompatible, to_id anycompatible,
    amount numeric, minimum numeric = 0, ttl interval = NULL, tenant text = '',
    id_column name = NULL, wait interval = NULL)
RETURNS TABLE (applied boolean, from_balance numeric, to_balance numeric)
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION idem_transfer IS 'move an amount from one row to another, once per key';

