#!/usr/bin/env bash
# Does what a new user would with the last commit, from another module and without
# cgo: fetches it through a local git URL, installs the command, generates a launcher,
# and runs it. It needs NVRTC. Usage: scripts/outside.sh [FOLDER FOR THE PROGRAMS]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
module=$(cd "$checkout" && go list -m)
work=$(mktemp -d)
GOBIN=$(realpath -m "${1:-$work/bin}")
export GOBIN
trap 'rm -rf "$work"' EXIT

git init -q --bare -b main "$work/cugo.git"
git -C "$work/cugo.git" fetch -q --update-shallow "$checkout" HEAD:main
export GOPRIVATE=$module CGO_ENABLED=0
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/cugo.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"

mkdir "$work/user"
cd "$work/user"
cat >kernels.cu <<END
__global__ void shift(char *text, int n, char by) {
  if (threadIdx.x < n) text[threadIdx.x] += by;
}
END
cat >main.go <<END
package main

import (
	"fmt"

	"$module/cuda"
	"$module/sim"
)

//go:generate go tool cugo gen --arch sm_90,compute_75 kernels.cu

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	must(sim.EnableIfNoGPU())
	dev := must(cuda.Open(0))
	s, k := must(dev.NewStream()), must(LoadKernels(dev))
	text := must(cuda.Upload(s, []byte("OUTSIDE")))
	must(0, k.Shift(s, cuda.Linear(7), text, 7, 'a'-'A'))
	fmt.Printf("%s, on %s\n", must(cuda.Download(s, text)), dev)
}
END
go install "$module/cmd/cugo@main"
"$GOBIN/cugo" --version

go mod init example.com/user
go get -tool "$module/cmd/cugo@main"
go generate
go mod tidy
go install .
env -u CUGO_LIBRARY_PATH "$GOBIN/user" | grep '^outside, on '

sed -i 's/text, 7,/text, int64(7),/' main.go
(go build . 2>&1 || true) | grep 'cannot use int64(7)'
