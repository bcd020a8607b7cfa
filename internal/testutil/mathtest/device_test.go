package mathtest

import (
	"regexp"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
)

func TestBoundsHoldOnTheDevice(t *testing.T) {
	dev, s := cudatest.Open(t)
	k, err := LoadKernels(dev)
	if err != nil {
		t.Fatal(err)
	}
	defer k.Close()
	samples := 500_000
	if sim.Enabled() {
		samples = testenv.Size(10_000, 500)
	}
	var which int32
	Each(func(name string, _ Func) {
		t.Run(name, func(t *testing.T) {
			worst := Worst{Spec: Specs[name]}
			if worst.Spec.Binary && testing.Short() {
				t.Skip("tries every pair of special values")
			}
			var xs, ys []float32
			for x, y := range worst.Spec.Arguments(samples) {
				xs, ys = append(xs, x), append(ys, y)
			}
			scope := s.NewScope()
			defer scope.Close()
			s := scope.Stream()
			x, _ := cuda.Upload(s, xs)
			y, _ := cuda.Upload(s, ys)
			out, _ := cuda.Alloc[float32](s, len(xs))
			_ = k.Apply(s, cuda.Linear(len(xs)), which, out, x, y)
			results, err := cuda.Download(s, out) // It has the scope's first error.
			if err != nil {
				t.Fatal(err)
			}
			for i, got := range results {
				worst.Add(xs[i], ys[i], got)
			}
			worst.Check(t)
		})
		which++
	})
}

func TestNoFunctionUsesFloat64(t *testing.T) {
	if !regexp.MustCompile(`fma\.rn\.f32`).Match(kernelsPTX) {
		t.Fatal("the PTX has no maths")
	}
	if line := regexp.MustCompile(`.*\w\.f64\b.*`).Find(kernelsPTX); line != nil {
		t.Errorf("the PTX has %s", line)
	}
}
