-- Run on the router, which stores no keys and does not need the idempotency extension.
CREATE EXTENSION plproxy;

-- A directory, not a hash: adding a shard must not send a known key somewhere new.
CREATE TABLE directory (tenant text PRIMARY KEY, shard text NOT NULL);

CREATE FUNCTION shard_of(p_tenant text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE v_shard text := (SELECT shard FROM directory WHERE tenant = p_tenant);
BEGIN
    IF v_shard IS NULL THEN
        RAISE no_data_found USING MESSAGE = format('tenant "%s" does not exist', p_tenant);
    END IF;
    RETURN v_shard;
END $$;

-- Each shard is a PL/Proxy cluster of one partition, so there can be any number of them.
CREATE FUNCTION add_shard(p_shard text, p_conninfo text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE SERVER %I FOREIGN DATA WRAPPER plproxy OPTIONS (p0 %L)',
                   p_shard, p_conninfo);
    EXECUTE format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I OPTIONS (user %L)',
                   p_shard, current_user);
END $$;

CREATE FUNCTION admit_tenant(p_tenant text) RETURNS void LANGUAGE plproxy AS $$
    CLUSTER shard_of(p_tenant);
    RUN ON 0;
$$;

CREATE FUNCTION add_tenant(p_tenant text, p_shard text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO directory VALUES (p_tenant, p_shard);
    SELECT admit_tenant(p_tenant);
$$;

CREATE FUNCTION create_order(p_tenant text, p_key text, p_request jsonb) RETURNS jsonb
LANGUAGE plproxy AS $$
    CLUSTER shard_of(p_tenant);
    RUN ON 0;
$$;
