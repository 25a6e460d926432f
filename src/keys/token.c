/*
 * token.c
 *		Signed submit tokens.
 *
 * A stored format, specified in docs/formats.md.  A token carries its own expiry
 * and a signature that covers its scope and tenant, so issuing one writes nothing.
 * Spending one is a claim that finishes at once.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "keys/claim.h"
#include "keys/token.h"
#include "store/secret.h"

#define TOKEN_VERSION 1

/* How far the clock may step back before a spent and purged token works again. */
#define SPENT_TOKEN_MARGIN USECS_PER_DAY

/* Integers are big-endian.  The expiry leads the serial, to keep the index in order. */
typedef struct Token
{
	uint8 version;
	uint8 secret_id[8];
	struct
	{
		uint8 expires_at[8];
		uint8 random[12];
	} serial;
	Digest signature;
} Token;

StaticAssertDecl(2 * sizeof(Token) == TOKEN_CHARS, "Token must have no padding");

static void
put_int64(uint8 *field, int64 value)
{
	uint64 big_endian = pg_hton64(value);

	memcpy(field, &big_endian, sizeof(big_endian));
}

static int64
get_int64(const uint8 *field)
{
	uint64 big_endian;

	memcpy(&big_endian, field, sizeof(big_endian));
	return (int64) pg_ntoh64(big_endian);
}

static Digest
sign(const Token *token, Bytes secret, Bytes scope, Bytes tenant)
{
	Bytes parts[] = {{(const char *) token, offsetof(Token, signature)},
					 bytes_to_utf8(scope),
					 {"", 1},
					 bytes_to_utf8(tenant)};

	return hmac_sign(secret, parts, lengthof(parts));
}

text *
token_issue(Bytes scope, Bytes tenant, Duration ttl)
{
	Secret secret = secret_newest();
	Token token = {.version = TOKEN_VERSION};

	put_int64(token.secret_id, secret.id);
	put_int64(token.serial.expires_at, time_after(GetCurrentTimestamp(), ttl));
	random_bytes(token.serial.random, sizeof(token.serial.random));
	token.signature = sign(&token, secret.key, scope, tenant);
	return bytes_to_hex(&token, sizeof(token));
}

static bool
verify(Bytes scope, Bytes tenant, Bytes spelling, Token *token)
{
	Secret secret;
	Digest expected;

	if (spelling.len != TOKEN_CHARS || !bytes_from_hex(spelling, token) ||
		token->version != TOKEN_VERSION ||
		!secret_find(get_int64(token->secret_id), &secret))
		return false;
	expected = sign(token, secret.key, scope, tenant);
	return digest_equal(&expected, &token->signature);
}

TokenOutcome
token_consume(Bytes scope, Bytes tenant, Bytes spelling, WaitBudget *budget)
{
	Claim claim = {.id = {KIND_TOKEN, scope, tenant}, .finish_at_once = true};
	TimestampTz now = GetCurrentTimestamp();
	ClaimResult result;
	Token token;

	if (!verify(scope, tenant, spelling, &token))
		return TOKEN_INVALID;

	claim.id.key =
		(Bytes){spelling.data + 2 * offsetof(Token, serial), 2 * sizeof(token.serial)};
	claim.not_after = get_int64(token.serial.expires_at);
	claim.ttl = claim.not_after == DT_NOEND
					? FOREVER
					: Max(claim.not_after, now) - now + SPENT_TOKEN_MARGIN;
	claim_acquire(&claim, budget, &result);

	switch (result.verdict)
	{
		case VERDICT_NEW:
			return TOKEN_CONSUMED;
		case VERDICT_TOO_LATE:
			return TOKEN_EXPIRED;
		case VERDICT_IN_PROGRESS:
			return TOKEN_IN_PROGRESS;
		default:
			return TOKEN_USED;
	}
}
