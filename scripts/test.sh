#!/usr/bin/env bash
# Runs the packages' tests once: under the race detector where there is concurrency, and
# without it or cgo elsewhere. With -n it only prints the commands.
#
# Usage: scripts/test.sh [-n] [PACKAGE...]
set -euo pipefail
cd "$(dirname "$0")/.."

dry_run=false
if [ "${1:-}" = -n ]; then
	dry_run=true
	shift
fi

# A go statement, a WaitGroup's Go, a parallel test, a mutex or an atomic.
concurrency='^[[:space:]]*go (func|[[:alnum:]_.]+)\(|\.Go\(|\.Parallel\(|sync\.(RW)?Mutex|"sync/atomic"'

# The simulator's goroutines are tested from these packages, which start none themselves.
also_raced='^\./(sim|internal/sim/conformance)$'

# race_averse FOLDER prints the tests there that skip, or do less, under the race detector.
# Where a helper does so, it prints every test in the helper's file.
race_averse() {
	local file
	for file in "$1"/*_test.go; do
		awk '/^func / { name = $2; sub(/\(.*/, "", name); if (name ~ /^Test/) tests[name] }
			/testenv\.Race|NoAllocs|AllocsPerRun/ { if (name in tests) print name; else helper = 1 }
			END { if (helper) for (name in tests) print name }' "$file"
	done
}

plain=() raced=() averse_packages=() averse_tests=()
folders=$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}' "${@:-./...}")
while read -r folder; do
	[ -n "$folder" ] || continue
	package=./$(realpath --relative-to=. "$folder")
	if [[ ! $package =~ $also_raced ]] && ! grep -Eq "$concurrency" "$folder"/*.go; then
		plain+=("$package")
		continue
	fi
	raced+=("$package")
	mapfile -t found < <(race_averse "$folder")
	if [ ${#found[@]} -gt 0 ]; then
		averse_packages+=("$package")
		averse_tests+=("${found[@]}")
	fi
done <<<"$folders"

status=0
run() {
	echo "== $*"
	$dry_run || "$@" || status=1
}

if [ ${#plain[@]} -gt 0 ]; then
	run env CGO_ENABLED=0 go test "${plain[@]}"
fi
if [ ${#raced[@]} -gt 0 ]; then
	run env CGO_ENABLED=1 go test -race -timeout 15m "${raced[@]}"
fi
if [ ${#averse_packages[@]} -gt 0 ]; then
	names=$(printf '%s\n' "${averse_tests[@]}" | sort -u | paste -sd '|')
	run env CGO_ENABLED=0 go test -run "^($names)\$" "${averse_packages[@]}"
fi
exit $status
