-- A restore adds the dump's secrets beside the one made here, so ids are random.
-- Two random UUIDs give 244 bits from pg_strong_random.
CREATE TABLE idem.secrets (
    id         bigint PRIMARY KEY DEFAULT pg_catalog.uuid_hash_extended(pg_catalog.gen_random_uuid(), 0),
    created_at timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
    secret     bytea NOT NULL DEFAULT pg_catalog.uuid_send(pg_catalog.gen_random_uuid())
                                   || pg_catalog.uuid_send(pg_catalog.gen_random_uuid())
);
INSERT INTO idem.secrets DEFAULT VALUES;
SELECT pg_catalog.pg_extension_config_dump('idem.secrets', '');
COMMENT ON TABLE idem.secrets IS 'what tokens are signed with: the newest signs, and all verify';

CREATE FUNCTION idem_issue_token(scope text, ttl interval = '30 minutes', tenant text = '')
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_issue_token IS 'make a signed token that works once; writes nothing';

CREATE FUNCTION idem_consume_token(scope text, token text, tenant text = '', wait interval = NULL)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_consume_token IS 'spend a token, or raise an error';

CREATE FUNCTION idem_try_consume_token(scope text, token text, tenant text = '') RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION idem_try_consume_token IS 'idem_consume_token that never waits, and returns the outcome';

