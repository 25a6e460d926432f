# A backend's memory stays flat over many claims in one statement.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $claims = $ENV{CLAIMS} // 50_000;

my $node = PostgreSQL::Test::Cluster->new('claim_memory');
$node->init;
$node->start;
$node->safe_psql('postgres', <<'SQL');
CREATE EXTENSION idempotency;
CREATE FUNCTION memory() RETURNS numeric LANGUAGE plpgsql
AS 'BEGIN RETURN (SELECT sum(used_bytes) FROM pg_backend_memory_contexts); END';
SQL

# The first reading warms up the reading itself.
sub stays_flat
{
	my ($name, $scope, $use) = @_;
	my $growth = $node->safe_psql('postgres', <<"SQL");
SELECT readings[3] - readings[2]
FROM (SELECT array_agg(memory()) FILTER (WHERE i IN (500, 1000, $claims)), count($use)
      FROM (SELECT generate_series(1, $claims)) s (i),
           idem_claim('$scope', i::text, jsonb_build_object('n', i))) t (readings)
SQL
	note "$name: $growth bytes over $claims claims";
	return cmp_ok($growth, '<', 64 * 1024, $name);
}

stays_flat('claims left open', 'open', 'ticket');
stays_flat('claims finished', 'finished', 'idem_finish(ticket, to_jsonb(i))');
stays_flat('replays', 'finished', 'response');

done_testing();
