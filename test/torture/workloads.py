"""What clients do, as calls of the functions in workloads.sql.

A job of several steps is a generator, and yields to pause: its client does other work meanwhile,
and comes back with a ticket whose lease may have run out.
"""

import uuid

PAST_THE_LEASE = 0.25  # lease() in workloads.sql is 0.1 s
LOCKS = 32
EXPIRING_KEYS = 200


def pick_key(client, operations_per_key=30):
    """Mostly the key that every other client wants just now, sometimes any earlier one."""
    newest = client.shared.progress() // operations_per_key
    if client.chance(0.1):
        return client.random.randint(0, newest)
    return newest + client.random.randrange(2)


def call_until_certain(client, *call):
    """Repeats a call whose COMMIT went unanswered, as a careful application does."""
    while (reply := client.call(*call)).fate == "unknown":
        pass
    return reply


def was_told(reply, *outcomes):
    return reply.answer is not None and reply.answer.outcome in outcomes


def acquired(reply):
    return reply.fate == "committed" and was_told(reply, "new", "recovered")


def maybe_stall(client):
    if client.chance(0.1):
        yield PAST_THE_LEASE


def provider_declines(provider_key):
    """The provider answers a key the same way each time. checks.sql has the same rule."""
    return provider_key[-1] in "01"


def claim(client):
    function = client.random.choice(["claim", "claim", "try_claim", "claim_after_savepoint"])
    request = "other" if client.chance(0.05) else "usual"
    call_until_certain(client, function, pick_key(client), request)


def run(client):
    call_until_certain(client, "run", pick_key(client))


def once(client):
    call_until_certain(client, "once", pick_key(client))


def once_many(client):
    first = max(pick_key(client) - 3, 0)
    keys = client.random.sample(range(first, first + 5), 3)
    call_until_certain(client, "once_many", first, ",".join(map(str, keys)))


def once_for_a_while(client):
    client.call("once_for_a_while", client.random.randrange(EXPIRING_KEYS))


def token(client):
    call_until_certain(client, "submit_form", pick_key(client))


def transfer(client):
    call_until_certain(client, "transfer", pick_key(client))


def lease(client):
    key = pick_key(client)
    nonce = uuid.UUID(int=client.random.getrandbits(128))
    reply = call_until_certain(client, "lease_claim", key, str(nonce))
    if not acquired(reply):
        return
    ticket = reply.answer.ticket
    yield from maybe_stall(client)
    if client.chance(0.5):
        call_until_certain(client, "lease_checkpoint", key, ticket)
    if client.chance(0.2):
        client.call("lease_extend", key, ticket)
    yield from maybe_stall(client)
    if client.chance(0.15):
        client.call("lease_release", key, ticket)  # and the finish below must be refused
    if client.chance(0.8):
        call_until_certain(client, "lease_finish", key, ticket)


def lock(client):
    # Four names are in demand at a time, while the others expire and are purged.
    name = (client.shared.progress() // 500 + client.random.randrange(4)) % LOCKS
    reply = client.call("lock_acquire", name)
    if not acquired(reply):
        client.call("lock_extend", name)
        return
    fence_and_ticket = f"{reply.answer.response} {reply.answer.ticket}"
    yield from maybe_stall(client)
    client.call("lock_write", name, fence_and_ticket)
    client.call("lock_release", name, fence_and_ticket)


def payment(client):
    order = pick_key(client, 60)
    if call_until_certain(client, "open_order", order).fate != "committed":
        return
    # The provider is called even if this rolls back, as it is from inside the transaction.
    reply = client.call("pay_begin", order)
    if was_told(reply, "new", "recovered"):
        payment_id = reply.answer.response
        yield from maybe_stall(client)
        if provider_declines(payment_id):
            client.call("pay_fail", order, payment_id)
            return
        for _ in range(client.random.randint(1, 2)):
            call_until_certain(client, "pay_confirm", order, payment_id)
    elif was_told(reply, "paid") and client.chance(0.1):
        call_until_certain(client, "pay_confirm", order, f"second-tab-{order}")
    elif was_told(reply, "paid"):
        yield from refund(client, order)


def refund(client, order):
    """Three requests compete for a payment that can cover two."""
    reply = client.call("refund_begin", order, client.random.choice("abc"))
    if acquired(reply):
        refund_id = reply.answer.response
        yield from maybe_stall(client)
        function = "refund_fail" if provider_declines(refund_id) else "refund_confirm"
        call_until_certain(client, function, order, refund_id)


JOBS = [
    claim,
    claim,
    run,
    once,
    once_many,
    once_for_a_while,
    token,
    transfer,
    transfer,
    lease,
    lease,
    lock,
    payment,
]


def start_job(client):
    return client.random.choice(JOBS)(client)
