#!/usr/bin/env bash
# Checks that another module can fetch the last commit through a local git URL,
# as the README describes, and build and run a program on it without cgo.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
module=$(cd "$checkout" && go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git init -q --bare -b main "$work/cugo.git"
git -C "$work/cugo.git" fetch -q --update-shallow "$checkout" HEAD:main
export GOPRIVATE=$module CGO_ENABLED=0
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/cugo.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"

mkdir "$work/user"
cd "$work/user"
cat >main.go <<END
package main

import (
	"fmt"

	"$module/cuda"
	"$module/sim"
)

func main() {
	// A call on a nil object is an error too, so the last one will do.
	sim.EnableIfNoGPU()
	dev, _ := cuda.Open(0)
	s, _ := dev.NewStream()
	x, _ := cuda.Upload(s, []byte("built outside the checkout"))
	text, err := cuda.Download(s, x)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s, on %s\n", text, dev)
}
END
go mod init example.com/user
go get "$module@main"
go mod tidy
go run .
