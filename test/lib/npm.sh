# shellcheck shell=bash
# Installs the locked npm packages of each directory given, unless they are current.

install_node_modules() {
	local dir
	# Node.js from outside Debian brings its own npm, and conflicts with Debian's.
	command -v npm >/dev/null || install_packages nodejs npm
	for dir in "$@"; do
		if [ ! "$dir/node_modules/.package-lock.json" -nt "$dir/package-lock.json" ]; then
			(cd "$dir" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
		fi
	done
}
