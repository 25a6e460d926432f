# Keys and requests behave the same whatever the database's encoding and collation.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('claim_locale');
$node->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$node->start;

# The two member names sort one way by their length in LATIN1, and the other in UTF-8.
my $script = <<'SQL';
CREATE EXTENSION idempotency;
CREATE TABLE samples AS
SELECT key, jsonb_build_object(U&'\00E9\00E9', key, 'abc', 1) AS request
FROM unnest(ARRAY['e', 'E', U&'\00E9', 'e ', 'e-', 'ss', U&'\00DF']) key;
SELECT outcome, count(idem_finish(ticket, to_jsonb(key)))
FROM samples, idem_claim(U&'caf\00E9', key, request, tenant => U&'\00FC') GROUP BY 1;
SELECT outcome, count(*) FILTER (WHERE response = to_jsonb(key))
FROM samples, idem_claim(U&'caf\00E9', key, request, tenant => U&'\00FC') GROUP BY 1;
SELECT md5(string_agg(fingerprint, '' ORDER BY fingerprint)) FROM idem.keys;
SQL

my $reference = $node->safe_psql('postgres', $script);
like($reference, qr/\Anew\|7\nreplayed\|7\n\w{32}\z/, 'UTF8: similar keys are distinct');

my %databases = (
	latin1 => "ENCODING 'LATIN1'",
	icu => "LOCALE_PROVIDER icu ICU_LOCALE 'en-US-u-ks-level1'",
	en_us => "LOCALE 'en_US.UTF-8'");
for my $name (sort keys %databases)
{
  SKIP:
	{
		my $failed =
		  $node->psql('postgres', "CREATE DATABASE $name TEMPLATE template0 $databases{$name}");
		skip "this server cannot make a database with $databases{$name}", 1
		  if $failed && $name ne 'latin1';
		is($node->safe_psql($name, $script), $reference, "$name: same outcomes and fingerprints");
	}
}

done_testing();
