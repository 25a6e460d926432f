# Logical replication carries the extension's tables, by copying and by streaming,
# and the subscriber can take over.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Survival qw(create_roles create_shop fill_shop check_shop);
use Test::More;

sub start_shop
{
	my ($name) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init(allows_streaming => 'logical', extra => [qw(--encoding=UTF8 --no-locale)]);
	$node->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 50ms');
	$node->start;
	create_roles($node);
	create_shop($node);
	return $node;
}

my $publisher = start_shop('publisher');
$publisher->safe_psql('shop', 'CREATE PUBLICATION everything FOR ALL TABLES');

sub subscribe
{
	my ($name) = @_;
	my $node = start_shop($name);
	my $source = $publisher->connstr . ' dbname=shop';
	$node->safe_psql('shop', "CREATE SUBSCRIPTION $name CONNECTION '$source' PUBLICATION everything");
	$node->wait_for_subscription_sync($publisher, $name, 'shop');
	return $node;
}

sub keys_of
{
	my ($node) = @_;
	return $node->safe_psql('shop',
		q{SELECT count(*), md5(string_agg(k::text, ',' ORDER BY k::text)) FROM idem.keys k});
}

my $streamed = subscribe('streamed');
my $told = fill_shop($publisher);

# Each way of deleting, and an update that leaves a toasted value alone.
$publisher->safe_psql(
	'shop', q{
	SELECT idem_release(ticket) FROM idem_claim('gone', 'released');
	SELECT idem_once('gone', 'forgotten');
	SELECT idem_forget('gone', 'forgotten');
	SELECT idem_once('gone', 'purged', '1 us');
	SELECT idem_purge();
	SELECT ticket FROM idem_claim('order', 'toasted', lease => '1 hour') \gset
	SELECT idem_checkpoint(:'ticket', 'step', jsonb_agg(md5(n::text))) FROM generate_series(1, 1000) n;
	SELECT idem_extend(:'ticket', '2 hours')});

my $copied = subscribe('copied');

for my $node ($streamed, $copied)
{
	my $name = $node->name;
	$publisher->wait_for_catchup($name);
	is(keys_of($node), keys_of($publisher), "$name: the same records as the publisher");
	$node->safe_psql('shop', "DROP SUBSCRIPTION $name");
	check_shop($node, $told, "$name: after taking over");
}

done_testing();
