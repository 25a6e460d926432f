\echo Use "CREATE EXTENSION idempotency" to load this file. \quit

CREATE SCHEMA idem;
COMMENT ON SCHEMA idem IS 'tables and views of the idempotency extension';

