# shellcheck shell=bash
# Installs missing Debian packages, saying which, as root or through sudo.

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
	[ "$(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# Does nothing on other systems, where the user installs the equivalents.
install_packages() {
	local package missing=()
	command -v apt-get >/dev/null || return 0
	for package in "$@"; do
		is_installed "$package" || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	echo "Installing with apt-get: ${missing[*]}"
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends --no-upgrade "${missing[@]}" >/dev/null
}

# Prints the major version of Debian's PostgreSQL: the newest installed, else the default.
debian_postgresql_version() {
	local server
	server=$(find /usr/lib/postgresql/*/bin/postgres 2>/dev/null | sort -V | tail -n 1)
	if [ -n "$server" ]; then
		cut -d/ -f5 <<<"$server"
	else
		/usr/share/postgresql-common/supported-versions 2>/dev/null | tail -n 1
	fi
}

install_postgresql_for_tests() {
	local version status=0 no_cluster=/etc/postgresql-common/createcluster.d/idempotency.conf
	command -v apt-get >/dev/null || return 0
	install_packages gcc libc6-dev make libssl-dev postgresql-common
	version=$(debian_postgresql_version)

	# Left alone, the server's package would create a cluster and start it.
	if ! is_installed "postgresql-$version"; then
		as_root mkdir -p "$(dirname "$no_cluster")"
		echo 'create_main_cluster = false' | as_root tee "$no_cluster" >/dev/null
		install_packages "postgresql-$version" || status=$?
		as_root rm "$no_cluster"
		[ "$status" = 0 ] || return "$status"
	fi
	install_packages "postgresql-server-dev-$version"
	export PG_CONFIG=${PG_CONFIG:-/usr/lib/postgresql/$version/bin/pg_config}
}
