-- Run on every shard.
CREATE EXTENSION idempotency;

-- The tenants that live here. One that is moving away is not active.
CREATE TABLE tenants (tenant text PRIMARY KEY CHECK (tenant <> ''), active boolean NOT NULL);

-- Ids are UUIDs, so that rows from two shards never collide when a tenant moves.
CREATE TABLE orders (
    id     uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant text NOT NULL REFERENCES tenants,
    sku    text NOT NULL
);
CREATE INDEX ON orders (tenant);

-- A call may have been routed just before its tenant moved. Run here, where its key is
-- no longer known, it would take effect a second time.
CREATE FUNCTION require_tenant(p_tenant text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM tenants WHERE tenant = p_tenant AND active FOR SHARE;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('tenant "%s" is not active on this shard', p_tenant),
            HINT = 'Try again with the same key.';
    END IF;
END $$;

-- Each proxied call commits by itself, so the claim, the work and the finish are one function.
CREATE FUNCTION create_order(p_tenant text, p_key text, p_request jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    c record;
    v_id uuid;
BEGIN
    PERFORM require_tenant(p_tenant);
    SELECT * INTO c FROM idem_claim('create_order', p_key, p_request, tenant => p_tenant);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    INSERT INTO orders (tenant, sku) VALUES (p_tenant, p_request->>'sku') RETURNING id INTO v_id;
    RETURN idem_finish(c.ticket, jsonb_build_object('order_id', v_id));
END $$;

CREATE FUNCTION admit_tenant(p_tenant text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO tenants VALUES (p_tenant, true) ON CONFLICT DO NOTHING;
$$;

-- For move-tenant: removes everything of a tenant's. Add your own tables here.
CREATE FUNCTION evict_tenant(p_tenant text) RETURNS void LANGUAGE sql AS $$
    DELETE FROM idem.keys WHERE tenant = p_tenant;
    DELETE FROM orders WHERE tenant = p_tenant;
    DELETE FROM tenants WHERE tenant = p_tenant;
$$;
