package curand_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/curand"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcurand"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

var algorithms = []curand.Algorithm{curand.Philox, curand.XORWOW, curand.MRG32k3a, curand.MTGP32, curand.MT19937}

type maker func(*cuda.Stream) (*curand.Generator, error)

// eachKind runs a subtest for every generator. Sobol's have one dimension.
func eachKind(t *testing.T, test func(t *testing.T, s *cuda.Stream, fresh func() *curand.Generator)) {
	kinds := map[string]maker{}
	for _, a := range algorithms {
		kinds[a.String()] = func(s *cuda.Stream) (*curand.Generator, error) {
			return curand.NewGenerator(s, 7, curand.WithAlgorithm(a))
		}
	}
	for name, opts := range map[string][]curand.Option{
		"Sobol": nil, "Sobol32": {curand.With32Bits()}, "SobolScrambled": {curand.WithScrambling()}, "SobolScrambled32": {curand.WithScrambling(), curand.With32Bits()},
	} {
		kinds[name] = func(s *cuda.Stream) (*curand.Generator, error) { return curand.NewSobol(s, 1, opts...) }
	}
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			_, s := gt.OpenWith(t, curand.Version)
			test(t, s, func() *curand.Generator { return gt.Own(kind(s))(t) })
		})
	}
}

// drawn returns what fill puts into a new tensor.
func drawn[T any](t *testing.T, s *cuda.Stream, fill func(*tensor.Tensor[T]) error, shape ...int) []T {
	t.Helper()
	dst := gt.Own(tensor.Alloc[T](s, shape...))(t)
	gt.Do(t, fill(dst))
	return gt.Get(tensor.Download(s, dst))(t)
}

func uniforms[T curand.Number](t *testing.T, s *cuda.Stream, g *curand.Generator, shape ...int) []T {
	t.Helper()
	return drawn(t, s, func(dst *tensor.Tensor[T]) error { return curand.Uniform(s, dst, g) }, shape...)
}

// follows fails the test unless the sample's distribution is as close to cdf as chance allows once in a million.
func follows[T float32 | float64 | uint32](t *testing.T, what string, sample []T, cdf func(float64) float64) {
	t.Helper()
	slices.Sort(sample)
	n := float64(len(sample))
	for i, x := range sample {
		if i+1 < len(sample) && sample[i+1] == x {
			continue
		}
		if off := math.Abs(cdf(float64(x)) - float64(i+1)/n); !(off < 2.7/math.Sqrt(n)) {
			t.Errorf("%s: the share of the sample up to %v is off by %g", what, x, off)
			return
		}
	}
}

func TestDistributions(t *testing.T) {
	eachKind(t, func(t *testing.T, s *cuda.Stream, fresh func() *curand.Generator) {
		g := fresh()
		realDistributions[float32](t, s, g)
		realDistributions[float64](t, s, g)
		for _, mean := range []float64{0.5, 40, 400_000} {
			counts := drawn(t, s, func(dst *tensor.Tensor[uint32]) error { return curand.Poisson(s, dst, g, mean) }, 4097)
			follows(t, fmt.Sprint("Poisson ", mean), counts, distuv.Poisson{Lambda: mean}.CDF)
		}
		if most := slices.Max(drawn(t, s, func(dst *tensor.Tensor[uint32]) error { return curand.Poisson(s, dst, g, 0) }, 4097)); most != 0 {
			t.Errorf("a count with the mean 0 is %d", most)
		}
	})
}

func realDistributions[T curand.Real](t *testing.T, s *cuda.Stream, g *curand.Generator) {
	const n = 8191
	sample := uniforms[T](t, s, g, n)
	if follows(t, "Uniform", sample, distuv.UnitUniform.CDF); sample[0] <= 0 || sample[n-1] > 1 {
		t.Errorf("uniform numbers are from %v to %v", sample[0], sample[n-1])
	}
	follows(t, "Normal", drawn(t, s, func(dst *tensor.Tensor[T]) error { return curand.Normal(s, dst, g, -3, 2) }, n), distuv.Normal{Mu: -3, Sigma: 2}.CDF)
	follows(t, "LogNormal", drawn(t, s, func(dst *tensor.Tensor[T]) error { return curand.LogNormal(s, dst, g, 1, 0.5) }, n), distuv.LogNormal{Mu: 1, Sigma: 0.5}.CDF)
}

func TestComplexNumbersHaveIndependentParts(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	g := gt.Own(curand.NewGenerator(s, 1))(t)
	var re, im []float64
	for _, z := range drawn(t, s, func(dst *tensor.Tensor[complex64]) error { return curand.Normal(s, dst, g, 1-2i, 2) }, 8191) {
		re, im = append(re, float64(real(z))), append(im, float64(imag(z)))
	}
	if r := stat.Correlation(re, im, nil); math.Abs(r) > 0.05 {
		t.Errorf("the parts have the correlation %v", r)
	}
	follows(t, "the real part", re, distuv.Normal{Mu: 1, Sigma: math.Sqrt2}.CDF)
	follows(t, "the imaginary part", im, distuv.Normal{Mu: -2, Sigma: math.Sqrt2}.CDF)
	whole, parts := uniforms[complex128](t, s, gt.Own(curand.NewGenerator(s, 1))(t), 2), uniforms[float64](t, s, gt.Own(curand.NewGenerator(s, 1))(t), 4)
	if whole[1] != complex(parts[2], parts[3]) {
		t.Errorf("got %v, from the parts %v", whole, parts)
	}
}

func TestEveryViewGetsTheSameNumbers(t *testing.T) {
	eachKind(t, func(t *testing.T, s *cuda.Stream, fresh func() *curand.Generator) {
		rng := rand.New(rand.NewPCG(1, 2))
		plain, viewed := fresh(), fresh()
		for _, layout := range []*tt.Host{tt.Packed(1, 6), tt.Packed(0, 7), tt.Packed(0), tt.Packed(0, 0, 3), tt.Scattered(rng, 3, 5), tt.Scattered(rng, 2, 3, 4)} {
			want := gt.Own(tensor.Alloc[float32](s, layout.Shape...))(t)
			got := tt.New[float32](t, s, layout, tt.NaN)
			gt.Do(t, curand.Normal(s, want, plain, 0, 1), curand.Normal(s, got.Tensor, viewed, 0, 1))
			got.Check(t, tt.Fetch(t, s, want).Unchanged)
		}
	})
}

func TestSeedsAndOffsetsGiveOneSequence(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	for _, a := range algorithms {
		start := func(seed uint64, opts ...curand.Option) *curand.Generator {
			return gt.Own(curand.NewGenerator(s, seed, append(opts, curand.WithAlgorithm(a))...))(t)
		}
		whole, g := uniforms[float32](t, s, start(7), 10_000), start(7)
		if !slices.Equal(append(uniforms[float32](t, s, g, 3333), uniforms[float32](t, s, g, 6667)...), whole) {
			t.Errorf("%s: two calls do not give what one does", a)
		}
		if slices.Equal(uniforms[float32](t, s, start(8), 100), whole[:100]) {
			t.Errorf("%s: the seed makes no difference", a)
		}
		if a < curand.MTGP32 && !slices.Equal(uniforms[float32](t, s, start(7, curand.WithOffset(3333)), 6667), whole[3333:]) {
			t.Errorf("%s: the offset does not lead to the same numbers", a)
		}
	}
}

// A generator could count its place in elements of each call's type, and so use bits twice.
func TestCallsOfDifferentTypesShareNoBits(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	n := 1 << 20
	if sim.Enabled() {
		n = 1 << 10
	}
	for _, a := range algorithms {
		for _, n := range []int{1001, n} {
			g := gt.Own(curand.NewGenerator(s, 7, curand.WithAlgorithm(a)))(t)
			var words []uint32
			for range 2 {
				for _, x := range uniforms[float64](t, s, g, n) {
					words = append(words, uint32(x*(1<<32)))
				}
				words = append(words, drawn(t, s, func(dst *tensor.Tensor[uint32]) error { return curand.Bits(s, dst, g) }, n)...)
			}
			slices.Sort(words)
			byChance := math.Pow(float64(len(words)), 2) / (1 << 33)
			if repeats := 4*n - len(slices.Compact(words)); float64(repeats) > 2*byChance+2 {
				t.Errorf("%s: %d of %d words repeat, and chance would make it %.0f", a, repeats, 4*n, byChance)
			}
		}
	}
}

func TestPhiloxGivesItsPublishedBlock(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	cudatest.NeedGPU(t, "the simulator has numbers of its own")
	g := gt.Own(curand.NewGenerator(s, 0))(t)
	got := drawn(t, s, func(dst *tensor.Tensor[uint64]) error { return curand.Bits(s, dst, g) }, 2)
	if want := []uint64{0xe169c58d_6627e8d5, 0x9b00dbd8_bc57ac4c}; !slices.Equal(got, want) { // from its authors' library, Random123
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestSobolsPointsAreSciPys(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	rng := rand.New(rand.NewPCG(1, 2))
	tt.EachCase(t, s, "sobol", func(t *testing.T, _ string, c tt.Case) {
		dimensions := c["points"].Shape[1]
		if sim.Enabled() {
			dimensions = 2 // It lacks the tables for the rest.
		}
		for _, bits := range []curand.Option{nil, curand.With32Bits()} {
			g, next := gt.Own(curand.NewSobol(s, dimensions, bits, curand.WithOffset(3)))(t), 3
			for _, rows := range []int{5, 1, 9} {
				got := tt.Blank[float64](t, s, rng, rows, 3, dimensions)
				gt.Do(t, curand.Uniform(s, got.Tensor, g))
				got.Check(t, func(at []int) tt.Value {
					return tt.Value{Exact: c["points"].At(next+3*at[0]+at[1], at[2]), Magnitude: 1}
				}, 1e-9)
				next += 3 * rows
			}
		}
	})
	g := gt.Own(curand.NewSobol(s, 20_000))(t)
	last := drawn(t, s, func(dst *tensor.Tensor[uint64]) error { return curand.Bits(s, dst, g) }, 2, 20_000)[39_999]
	if last != 1<<63 {
		t.Errorf("the second point's last coordinate is %#x, and not a half", last)
	}
}

func TestMoreThan32BitsOfElements(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	cudatest.NeedGPU(t, "it fills 16 GiB")
	x, err := tensor.Alloc[float32](s, 1<<32+1<<20)
	if err != nil {
		t.Skip(err)
	}
	defer x.Close()
	gt.Do(t, tensor.Fill(s, x, 0), curand.Uniform(s, x, gt.Own(curand.NewGenerator(s, 1))(t)))
	if least := gt.Get(tensor.Download(s, gt.Own(expr.Eval(s, expr.Min(x)))(t)))(t); least[0] <= 0 {
		t.Error("an element was left out")
	}
}

func TestStreamsTakeTurnsWithAGenerator(t *testing.T) {
	dev, s := gt.OpenWith(t, curand.Version)
	const streams, calls, n = 4, 10, 5000
	all := gt.Own(tensor.Alloc[uint32](s, streams*calls, n))(t)
	g := gt.Own(curand.NewGenerator(s, 3, curand.WithAlgorithm(curand.XORWOW)))(t)
	var group sync.WaitGroup
	for i := range streams {
		own := gt.Own(dev.NewStream())(t)
		group.Go(func() {
			for j := range calls {
				if err := curand.Bits(own, all.Index(0, i*calls+j), g); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	gt.Do(t, g.Close()) // The queued work keeps it.
	got := gt.Get(tensor.Download(s, all))(t)
	g = gt.Own(curand.NewGenerator(s, 3, curand.WithAlgorithm(curand.XORWOW)))(t)
	want := drawn(t, s, func(dst *tensor.Tensor[uint32]) error { return curand.Bits(s, dst, g) }, len(got))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Error("the streams have not divided the sequence among them")
	}
}

func TestCapturesRefuseDrawsAndSurviveThoseOfOthers(t *testing.T) {
	eachKind(t, func(t *testing.T, s *cuda.Stream, fresh func() *curand.Generator) {
		x, counts, g := gt.Own(tensor.Alloc[float64](s, 1001))(t), gt.Own(tensor.Alloc[uint32](s, 9))(t), fresh()
		tt.RefusedInCapture(t, s, map[string]func(*cuda.Stream) error{
			"Uniform":      func(s *cuda.Stream) error { return curand.Uniform(s, x, g) },
			"NewGenerator": func(s *cuda.Stream) error { return gt.Err(curand.NewGenerator(s, 1)) },
		})
		tt.BesideCaptures(t, s.Device(), func() {
			g := fresh()
			time.Sleep(2 * time.Millisecond)
			gt.Do(t, curand.Uniform(s, x, g), curand.Normal(s, x, g, 0, 1), curand.Poisson(s, counts, g, 3), curand.Poisson(s, counts, g, 5000), g.Close())
			core.Collect()
		})
	})
}

func TestALackOfMemoryIsReportedAsThat(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	failed := false
	gt.Replace(t, &ffi.CURAND, "curandGenerateSeeds", func(libcurand.Generator) error {
		if failed = !failed; failed {
			return libcurand.CURAND_STATUS_ALLOCATION_FAILED
		}
		return libcurand.CURAND_STATUS_PREEXISTING_FAILURE // as cuRAND does after that
	})
	gt.Refused(t, gt.Err(curand.NewGenerator(s, 1)), cuda.ErrOutOfMemory)
}

func TestMistakesAreNamed(t *testing.T) {
	_, s := gt.OpenWith(t, curand.Version)
	g, sobol := gt.Own(curand.NewGenerator(s, 1))(t), gt.Own(curand.NewSobol(s, 3))(t)
	x, counts := gt.Own(tensor.Alloc[float32](s, 3, 4))(t), gt.Own(tensor.Alloc[uint32](s, 3))(t)
	for part, err := range map[string]error{
		"no Algorithm(9)":        gt.Err(curand.NewGenerator(s, 1, curand.WithAlgorithm(9))),
		"MT19937 cannot start":   gt.Err(curand.NewGenerator(s, 1, curand.WithAlgorithm(curand.MT19937), curand.WithOffset(1))),
		"are for NewSobol":       gt.Err(curand.NewGenerator(s, 1, curand.WithScrambling())),
		"is for NewGenerator":    gt.Err(curand.NewSobol(s, 1, curand.WithAlgorithm(curand.XORWOW))),
		"dimensions, not 20001":  gt.Err(curand.NewSobol(s, 20_001)),
		"past the last":          gt.Err(curand.NewSobol(s, 1, curand.With32Bits(), curand.WithOffset(1<<32))),
		"the stream is nil":      gt.Err(curand.NewSobol(nil, 1)),
		"the generator is nil":   curand.Bits(s, counts, nil),
		"the tensor is nil":      curand.Uniform[float32](s, nil, g),
		"cannot be written":      curand.Uniform(s, x.Broadcast(2, 3, 4), g),
		"extent of the shape (3": curand.Uniform(s, x, sobol),
		"is a uint64, not a":     curand.Bits(s, counts, sobol),
		"deviation is -1":        curand.LogNormal(s, x, g, 0, -1),
		"mean is not finite":     curand.Normal(s, x, g, float32(math.NaN()), 1),
		"not from 0 to 400000":   curand.Poisson(s, counts, g, 400_001),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, "curand.", part)
	}
	gt.CallEveryMethod(t, new(curand.Generator))
	scope := s.NewScope()
	g = gt.Get(curand.NewGenerator(scope.Stream(), 1))(t)
	gt.Do(t, scope.Close())
	gt.Refused(t, curand.Uniform(s, x, g), cuda.ErrClosed, "the generator is closed")
}
