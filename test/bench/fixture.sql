-- The application that both sides guard. Each side has its own copy of every table.
CREATE SCHEMA app;
CREATE TABLE app.orders (LIKE base.orders INCLUDING ALL);
CREATE TABLE app.accounts (LIKE base.accounts INCLUDING ALL);
CREATE TABLE app.sales (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, user_id bigint, sku text);
CREATE TABLE base.sales (LIKE app.sales INCLUDING ALL);
CREATE TABLE app.docs (id bigint PRIMARY KEY, title text, version bigint NOT NULL DEFAULT 1);
CREATE TABLE base.docs (LIKE app.docs INCLUDING ALL);
CREATE SEQUENCE app.serial;
SELECT idem_pay_setup('shop', 'app.orders', 'UNPAID', 'PAID');

-- A JSON document of about this many bytes, as compressible as an API's usually is.
CREATE FUNCTION app.document(bytes integer) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('user_id', 7, 'items', jsonb_agg(jsonb_build_object(
        'sku', md5(random()::text), 'quantity', i % 5 + 1, 'price', round(random()::numeric * 100, 2))))
    FROM generate_series(1, greatest(bytes / 77, 1)) i
$$;

CREATE FUNCTION app.sell(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_id bigint;
BEGIN
    INSERT INTO app.sales (user_id, sku)
    VALUES ((request->>'user_id')::bigint, request#>>'{items,0,sku}') RETURNING id INTO v_id;
    RETURN jsonb_build_object('order_id', v_id);
END $$;

CREATE FUNCTION base.sell(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_id bigint;
BEGIN
    INSERT INTO base.sales (user_id, sku)
    VALUES ((request->>'user_id')::bigint, request#>>'{items,0,sku}') RETURNING id INTO v_id;
    RETURN jsonb_build_object('order_id', v_id);
END $$;

CREATE FUNCTION base.run(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM base.claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN base.finish('orders', p_key, c.ticket, base.sell(p_request));
END $$;

CREATE FUNCTION app.quote(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN request#>'{items,0,price}';
END $$;

CREATE FUNCTION base.run_quote(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM base.claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN base.finish('orders', p_key, c.ticket, app.quote(p_request));
END $$;

-- Claim and finish as a stored procedure would, with the request as its response.
CREATE FUNCTION app.echo(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM idem_claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN idem_finish(c.ticket, p_request);
END $$;

CREATE FUNCTION base.echo(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE c record;
BEGIN
    SELECT * INTO c FROM base.claim('orders', p_key, p_request);
    IF NOT c.acquired THEN RETURN c.response; END IF;
    RETURN base.finish('orders', p_key, c.ticket, p_request);
END $$;

-- Hand-written counterparts of the functions for which baseline.sql has none.
CREATE FUNCTION base.extend(p_key text, p_ticket bigint, p_lease interval) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.keys SET lease_until = clock_timestamp() + p_lease
    WHERE scope = 'orders' AND tenant = '' AND key = p_key AND fence = p_ticket AND NOT finished;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.release(p_key text, p_ticket bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM base.keys
    WHERE scope = 'orders' AND tenant = '' AND key = p_key AND fence = p_ticket AND NOT finished;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.get(p_key text) RETURNS SETOF base.keys LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT * FROM base.keys WHERE scope = 'orders' AND tenant = '' AND key = p_key;
END $$;

CREATE FUNCTION base.insert_doc(p_id bigint, p_title text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE v_row base.docs;
BEGIN
    INSERT INTO base.docs VALUES (p_id, p_title) ON CONFLICT (id) DO NOTHING RETURNING * INTO v_row;
    IF NOT FOUND THEN SELECT * INTO STRICT v_row FROM base.docs WHERE id = p_id; END IF;
    RETURN to_jsonb(v_row);
END $$;

CREATE FUNCTION base.update_doc(p_id bigint, p_version bigint, p_changes jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.docs SET title = p_changes->>'title', version = version + 1
    WHERE id = p_id AND version = p_version;
    IF NOT FOUND THEN RAISE 'stale version'; END IF;
    RETURN p_version + 1;
END $$;

CREATE FUNCTION base.adjust(p_key text, p_id bigint, p_delta numeric) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    c record := base.claim('adjust', p_key, jsonb_build_array(p_id, p_delta));
    v_balance numeric;
BEGIN
    IF NOT c.acquired THEN RETURN c.response; END IF;
    UPDATE base.accounts SET balance = balance + p_delta
    WHERE id = p_id AND balance + p_delta >= 0 RETURNING balance INTO STRICT v_balance;
    RETURN base.finish('adjust', p_key, c.ticket, to_jsonb(v_balance));
END $$;
