-- The application that both sides guard. Each side has its own copy of every table.
CREATE SCHEMA app;
CREATE TABLE app.orders (LIKE base.orders INCLUDING ALL);
CREATE TABLE app.accounts (LIKE base.accounts INCLUDING ALL);
CREATE TABLE app.sales (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, user_id bigint, sku text);
CREATE TABLE base.sales (LIKE app.sales INCLUDING ALL);
CREATE TABLE app.docs (id bigint PRIMARY KEY, title text, version bigint NOT NULL DEFAULT 1);
CREATE TABLE base.docs (LIKE app.docs INCLUDING ALL);
CREATE TABLE app.parcels (id bigint PRIMARY KEY, status text NOT NULL);
CREATE TABLE base.parcels (LIKE app.parcels INCLUDING ALL);
SELECT idem_pay_setup('shop', 'app.orders', 'UNPAID', 'PAID');
SELECT idem_machine_define('app.parcels', '{"PACKED": ["SHIPPED", "LOST"], "SHIPPED": ["DELIVERED", "LOST"],
                                           "DELIVERED": ["RETURNED"]}', initial => '{PACKED}');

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

CREATE FUNCTION app.ship(p_id bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE app.parcels SET status = 'SHIPPED' WHERE id = p_id;
    RETURN FOUND;
END $$;

CREATE FUNCTION base.ship(p_id bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE base.parcels SET status = 'SHIPPED' WHERE id = p_id;
    RETURN FOUND;
END $$;
