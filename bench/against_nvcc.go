package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/cugo/cugo/bench/internal/gokernels"
	"github.com/cugo/cugo/cuda"
)

//go:embed peer/kernels.cu
var twinsSource []byte

// These are the ways, in the order of an outcome.
const (
	inGo = iota
	inCUDA
)

// goKernels times kernels written in Go beside their twins in CUDA C++. It reports the geometric
// means, and the kernel on which we do worst.
func (b *bench) goKernels() error {
	major, minor := b.dev.ComputeCapability()
	image, err := compileTwins(filepath.Join(toolkit(), "bin", "nvcc"), "-cubin", fmt.Sprintf("-arch=sm_%d%d", major, minor))
	if err != nil {
		return err
	}
	outcomes, err := b.raceTwins(image, false)
	if err != nil {
		return err
	}
	worst := slices.MinFunc(outcomes, func(x, y outcome) int { return cmp.Compare(x[inCUDA]/x[inGo], y[inCUDA]/y[inGo]) })
	report("go-kernels", "nvcc", geometricMean(outcomes, inGo), geometricMean(outcomes, inCUDA))
	report("go-kernels-worst", "nvcc", worst[inGo], worst[inCUDA])
	return nil
}

// compileTwins returns what nvcc -O3 makes of the kernels in CUDA C++.
func compileTwins(nvcc string, flags ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "cugo-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source, image := filepath.Join(dir, "kernels.cu"), filepath.Join(dir, "image")
	if err := os.WriteFile(source, twinsSource, 0o644); err != nil {
		return nil, err
	}
	if log, err := exec.Command(nvcc, append(flags, "-O3", "-o", image, source)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the CUDA C++ side needs nvcc, from a CUDA toolkit in CUDA_PATH: %w\n%s", err, log)
	}
	return os.ReadFile(image)
}

// raceTwins returns an outcome for each of the twins. Tiny sizes are for the simulator.
func (b *bench) raceTwins(image []byte, tiny bool) ([]outcome, error) {
	ours, err := gokernels.LoadKernels(b.dev)
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	theirs, err := b.dev.LoadModule(image)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	var outcomes []outcome
	var failures []error
	for _, each := range allTwins {
		scope := b.s.NewScope()
		r := &rig{s: scope.Stream(), k: ours, tiny: tiny, random: rand.NewPCG(b.seed, 0)}
		var times outcome
		twin, err := theirs.Kernel(each.name)
		if err == nil {
			times, err = r.race(each.prepare(r), twin)
		}
		if err = errors.Join(err, scope.Close()); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", each.name, err))
			continue
		}
		outcomes = append(outcomes, times)
		fmt.Fprintf(b.log, "%-14s\tnvcc\t%.0f\t%.0f\t%.3f\n", each.name, times[inGo], times[inCUDA], times[inCUDA]/times[inGo])
	}
	return outcomes, errors.Join(failures...)
}

// A rig is what one pair of twins is prepared with. Its stream belongs to a scope, which frees
// the buffers and keeps the first error.
type rig struct {
	s      *cuda.Stream
	k      *gokernels.Kernels
	tiny   bool
	random *rand.PCG
}

// A pair is a kernel in both languages, with the same buffers and the same shape of launch.
type pair struct {
	shape   cuda.LaunchConfig
	ours    func(cuda.LaunchConfig) error
	args    []any // of the kernel in CUDA C++
	outputs []output
}

// race compares the two sides' results, and then times them.
func (r *rig) race(p pair, twin *cuda.Kernel) (outcome, error) {
	ours := func() error { return p.ours(p.shape) }
	theirs := func() error { return twin.Launch(r.s, p.shape, p.args...) }
	for _, compare := range p.outputs {
		if err := compare(ours, theirs); err != nil {
			return nil, err
		}
	}
	start, err := r.s.Device().NewEvent()
	if err != nil {
		return nil, err
	}
	defer start.Close()
	end, err := r.s.Device().NewEvent()
	if err != nil {
		return nil, err
	}
	defer end.Close()
	batch := r.size(3, 1)
	timed := func(launch func() error) side {
		return func() (int64, error) {
			// The first launch keeps the device busy while the others are queued.
			err := cmp.Or(launch(), start.Record(r.s))
			for range batch {
				err = cmp.Or(err, launch())
			}
			if err = cmp.Or(err, end.Record(r.s)); err != nil {
				return 0, err
			}
			took, err := cuda.Elapsed(context.Background(), start, end)
			return took.Nanoseconds() / int64(batch), err
		}
	}
	return alternate(r.size(15, 1), timed(ours), timed(theirs))
}

func (r *rig) size(full, tiny int) int {
	if r.tiny {
		return tiny
	}
	return full
}

// uniform returns a random number from low up to high.
func (r *rig) uniform(low, high float64) float64 {
	return low + (high-low)*float64(r.random.Uint64()>>40)/(1<<24)
}

type number interface {
	int32 | uint32 | float32 | float64
}

func upload[T any](r *rig, data []T) *cuda.Buffer[T] {
	buffer, _ := cuda.Upload(r.s, data) // The scope keeps the error.
	return buffer
}

func alloc[T any](r *rig, n int) *cuda.Buffer[T] {
	buffer, _ := cuda.Alloc[T](r.s, n) // The scope keeps the error.
	return buffer
}

// random returns a buffer of n numbers from low up to high.
func random[T number | byte](r *rig, n int, low, high float64) *cuda.Buffer[T] {
	data := make([]T, n)
	for i := range data {
		data[i] = T(r.uniform(low, high))
	}
	return upload(r, data)
}

// An output runs both sides, and compares what they write to one buffer.
type output func(ours, theirs func() error) error

// agree returns the output for a buffer of numbers of type T, which starts as ones. The results
// may differ by tolerance times the largest, and a given share of them by more.
func agree[T number, Element any](r *rig, buffer *cuda.Buffer[Element], tolerance, share float64) output {
	return func(ours, theirs func() error) error {
		numbers, errCast := cuda.Cast[T](buffer)
		result := func(launch func() error) ([]T, error) {
			if err := cmp.Or(cuda.Fill(r.s, numbers, 1), errCast, launch()); err != nil {
				return nil, err
			}
			return cuda.Download(r.s, numbers)
		}
		got, errOurs := result(ours)
		want, errTheirs := result(theirs)
		if err := cmp.Or(errOurs, errTheirs); err != nil {
			return err
		}
		var largest float64
		for _, v := range want {
			if size := math.Abs(float64(v)); size > largest {
				largest = size
			}
		}
		allowed := int(share * float64(len(want)))
		for i := range want {
			if !(math.Abs(float64(got[i])-float64(want[i])) <= tolerance*largest) {
				if allowed--; allowed < 0 {
					return fmt.Errorf("number %d of %d is %v in Go, and %v in CUDA C++", i, len(want), got[i], want[i])
				}
			}
		}
		return nil
	}
}
