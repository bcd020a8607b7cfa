// Package oracle tests compiled kernels against Go's own compiler. It runs one function as plain
// Go and as a kernel, and compares what each stored and how each panicked.
//
// Package twin is what such a function uses in place of package gpu. Packages corpus and
// randprog have the functions.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/testutil/oracle/twin"
)

// Compare runs f with [twin.Run], launches the kernel that was compiled from f, and returns an
// error if they differ. The argument for a slice or a pointer is a [View], which for a nil
// pointer is empty. If twin.Run fails, its error is returned and nothing is launched.
func Compare(s *cuda.Stream, kernel *cuda.Kernel, f any, config cuda.LaunchConfig, args ...any) (*twin.Result, error) {
	memories := map[any]memory{}
	defer func() {
		for _, m := range memories {
			_ = m.Close() // A failure would show as a leak.
		}
	}()
	hostArgs, deviceArgs := slices.Clone(args), slices.Clone(args)
	for i, arg := range args {
		if v, ok := arg.(view); ok {
			var err error
			if hostArgs[i], deviceArgs[i], err = v.bind(s, memories, reflect.TypeOf(f).In(i).Kind()); err != nil {
				return nil, err
			}
		}
	}

	want, err := twin.Run(size(config.Grid), size(config.Block), f, hostArgs...)
	if err != nil {
		return nil, err
	}
	if err := kernel.Launch(s, config, deviceArgs...); err != nil {
		return nil, err
	}
	err = samePanic(s.Synchronize(context.Background()), want.Panics)
	for _, m := range memories {
		err = errors.Join(err, m.compare(s))
	}
	if err != nil {
		return nil, fmt.Errorf("%s in %v blocks of %v threads, with %v:\n%w", kernel.Name(), config.Grid, config.Block, args, err)
	}
	return want, nil
}

func size(d cuda.Dim3) gpu.Index { return gpu.Index{X: max(d.X, 1), Y: max(d.Y, 1), Z: max(d.Z, 1)} }

// NeedUnfusedHost skips a test where Go's compiler fuses x*y+z, as it does for arm64. There it
// chooses which products to round, so its floats are no reference.
func NeedUnfusedHost(t testing.TB) {
	if multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0 {
		t.Skip("Go fuses multiplications and additions on this machine")
	}
}

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }
