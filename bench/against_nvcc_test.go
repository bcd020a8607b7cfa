package main

import (
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func findNVCC(t *testing.T) string {
	for _, path := range []string{filepath.Join(toolkit(), "bin", "nvcc"), "nvcc"} {
		if found, err := exec.LookPath(path); err == nil {
			return found
		}
	}
	t.Skip("needs nvcc")
	return ""
}

func TestTwinsAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("runs nvcc")
	}
	image, err := compileTwins(findNVCC(t), "-ptx")
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{log: io.Discard}
	b.dev, b.s = cudatest.Open(t)
	if outcomes, err := b.raceTwins(image, true); err != nil || len(outcomes) != len(allTwins) {
		t.Errorf("%d of %d kernels were timed: %v", len(outcomes), len(allTwins), err)
	}
}

func TestDifferentResultsAreAnError(t *testing.T) {
	_, s := cudatest.Open(t)
	scope := s.NewScope()
	defer scope.Close()
	r := &rig{s: scope.Stream()}
	buffer := alloc[float32](r, 3)
	write := func(values ...float32) func() error {
		return func() error { return cuda.Copy(r.s, buffer, cuda.Host(values)) }
	}
	compare := agree[float32](r, buffer, 0.01, 0)
	if err := compare(write(1, 2.5, 100), write(1, 2, 100)); err != nil {
		t.Error(err)
	}
	testenv.WantError(t, compare(write(1, 4, 100), write(1, 2, 100)), "number 1 of 3 is 4 in Go, and 2 in CUDA C++")
}
