-- The order that every contender creates, and the two ways to guard it inside the database.
CREATE TABLE orders (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id  bigint NOT NULL,
    sku      text NOT NULL,
    quantity integer NOT NULL
);

-- The handler for idem_run.
CREATE FUNCTION create_order(user_id bigint, sku text, quantity integer) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE v_id bigint;
BEGIN
    INSERT INTO orders (user_id, sku, quantity) VALUES ($1, $2, $3) RETURNING id INTO v_id;
    RETURN jsonb_build_object('id', v_id);
END $$;

CREATE FUNCTION base.create_order(p_key text, p_request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    c record := base.claim('create_order', p_key, p_request);
    v_id bigint;
BEGIN
    IF NOT c.acquired THEN RETURN c.response; END IF;
    INSERT INTO orders (user_id, sku, quantity)
    VALUES ((p_request->'user_id')::bigint, p_request->>'sku', (p_request->'quantity')::integer)
    RETURNING id INTO v_id;
    RETURN base.finish('create_order', p_key, c.ticket, jsonb_build_object('id', v_id));
END $$;
