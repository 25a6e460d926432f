# ALTER EXTENSION UPDATE gives the catalog of a fresh installation, and keeps rows
# and grants. It is tried from each release's install script in test/released, and
# to a made-up next version, which also shows that the comparison can fail.
use strict;
use warnings;

use File::Basename qw(basename);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Survival qw(create_roles create_shop fill_shop check_shop);
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [qw(--encoding=UTF8 --no-locale)]);
$node->start;
create_roles($node);

my $scripts = $node->config_data('--sharedir') . '/extension';
my $current = $node->safe_psql('postgres',
	q{SELECT default_version FROM pg_available_extensions WHERE name = 'idempotency'});
my @added;

sub add_script
{
	my ($versions, $sql) = @_;
	push @added, "$scripts/idempotency--$versions.sql";
	append_to_file($added[-1], $sql);
	return;
}

END { unlink @added }

# Every definition, comment and privilege, after installing one version and updating
# to another. Only a dump for pg_upgrade spells out an extension's members.
sub catalog_after
{
	my ($installed, $updated) = @_;
	$node->safe_psql('postgres', 'CREATE DATABASE catalog');
	$node->safe_psql(
		'catalog', qq{
		CREATE EXTENSION idempotency VERSION '$installed';
		ALTER EXTENSION idempotency UPDATE TO '$updated'});
	my ($dump) = run_command([ 'pg_dump', '--binary-upgrade', '--schema-only', $node->connstr('catalog') ]);
	$dump =~ /CREATE TABLE idem\.keys/ or die 'the dump lacks the members of the extension';
	my $dumped_tables = $node->safe_psql('catalog',
		'SELECT unnest(extconfig)::regclass::text, unnest(extcondition) FROM pg_extension ORDER BY 1');
	$node->safe_psql('postgres', 'DROP DATABASE catalog');

	my $incidental = qr/^--|^\\(?:un)?restrict|binary_upgrade_(?:set_next|create_empty)|relfrozenxid|^WHERE oid|^$/;
	return [ (grep { !/$incidental/ } split /\n/, $dump), $dumped_tables ];
}

sub check_update
{
	my ($from, $to) = @_;
	is_deeply(catalog_after($from, $to), catalog_after($to, $to), "$from to $to gives a fresh catalog");

	create_shop($node, $from);
	my $told = fill_shop($node);
	$node->safe_psql('shop', "ALTER EXTENSION idempotency UPDATE TO '$to'");
	check_shop($node, $told, "after updating $from to $to");
	$node->safe_psql('postgres', 'DROP DATABASE shop (FORCE); CREATE DATABASE shop OWNER owner');
	return;
}

for my $script (glob 'test/released/idempotency--*.sql')
{
	my $release = basename($script, '.sql') =~ s/^idempotency--//r;
	next if $release eq $current;
	add_script($release, slurp_file($script));
	check_update($release, $current);
}

my $new_function = q{
	CREATE FUNCTION idem_next(scope text) RETURNS boolean LANGUAGE sql RETURN true;
	COMMENT ON FUNCTION idem_next IS 'a function of the next version';
};
my $its_privileges = q{
	REVOKE ALL ON FUNCTION idem_next FROM PUBLIC;
	GRANT EXECUTE ON FUNCTION idem_next TO pg_database_owner;
};

# As a new piece in sql/install would be, it is added before the privileges are set.
my $grants = slurp_file('sql/install/90_grants.sql');
my $install = slurp_file("$scripts/idempotency--$current.sql") =~ s/(?=\Q$grants\E)/$new_function/r;

add_script('next', $install);
add_script("$current--next", $new_function . $its_privileges);
check_update($current, 'next');

add_script("$current--careless", $new_function);
isnt(
	join("\n", @{ catalog_after($current, 'careless') }),
	join("\n", @{ catalog_after('next', 'next') }),
	'an update that forgets privileges is noticed');

done_testing();
