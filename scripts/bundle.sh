#!/usr/bin/env bash
# Writes dist/cugo-bundle.tar.xz, for a linux/amd64 GPU host that has no Go. It has the
# tests of the given packages with their data, and those of them that are programs. The
# default is every package. On the host, unpack it and run cugo-bundle/run.sh.
#
# Usage: scripts/bundle.sh [-race] [PACKAGE...]      as in: scripts/bundle.sh ./cuda ./graph/...
set -euo pipefail
cd "$(dirname "$0")/.."

export GOOS=linux GOARCH=amd64 CGO_ENABLED=0
flags=(-trimpath -ldflags='-s -w')
test_flags=()
if [ "${1:-}" = -race ]; then
	test_flags=(-race)
	shift
fi
if [[ ${1:-} == -* ]]; then
	echo "usage: scripts/bundle.sh [-race] [PACKAGE...]" >&2
	exit 2
fi
packages=$(go list "${@:-./...}")

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
bundle=$stage/cugo-bundle
module=$(go list -m)
mkdir -p "$bundle/bin" "$bundle/tests" dist

# list FORMAT prints a line for each package, but for those that need the Go toolchain or a browser.
list() { xargs go list -f "$1" <<<"$packages" | grep -Ev '/internal/(tools/(gen[a-z]*|repo)|draw)$' || true; }

for package in $(list '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}'); do
	dir=${package#"$module"/}
	mkdir -p "$bundle/tests/$dir"
	CGO_ENABLED=${#test_flags[@]} go test -c "${flags[@]}" "${test_flags[@]}" -o "$bundle/tests/$dir/package.test" "$package"
done
find . -name testdata -not -path './.*' -exec cp -r --parents {} "$bundle/tests/" \; # Tests read each other's.
list '{{if eq .Name "main"}}{{.ImportPath}}{{end}}' | xargs -r go build "${flags[@]}" -o "$bundle/bin/"
cp scripts/run.sh LICENSE "$bundle/"

archive=dist/cugo-bundle.tar.xz
tar -C "$stage" -cf - cugo-bundle | xz -T0 --lzma2=preset=3,dict=32MiB --block-size=256MiB >"$archive"
echo "$archive: $(($(wc -c <"$archive") >> 10)) KiB"
