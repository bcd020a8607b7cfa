package gonumblas_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gonumblas"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestMain(m *testing.M) { gt.Main(m) }

// multiply checks a product of ones.
func multiply(t *testing.T, g *gonumblas.Implementation, m, n, k int) {
	t.Helper()
	c := slices.Repeat([]float64{1}, m*n)
	g.Dgemm(blas.NoTrans, blas.NoTrans, m, n, k, 1, slices.Repeat([]float64{1}, m*k), k, slices.Repeat([]float64{1}, k*n), n, 1, c, n)
	if slices.Min(c) != float64(k+1) || slices.Max(c) != float64(k+1) {
		t.Errorf("%d×%d×%d gives %v to %v", m, n, k, slices.Min(c), slices.Max(c))
	}
}

func TestOnlyLargeProductsGoToTheGPU(t *testing.T) {
	dev, _ := gt.Open(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	for _, c := range []struct {
		opt            gonumblas.Option
		m, n, k, calls int
	}{
		{nil, 32, 32, 32, 0},
		{nil, 2048, 2048, 1, 0}, // Copying would take longer.
		{nil, 320, 320, 320, 1},
		{nil, 512, 512, 32, 0}, // So many cores are faster.
		{gonumblas.WithThreshold(1 << 30), 320, 320, 320, 0},
		{gonumblas.WithThreshold(0), 1, 1, 1, 1},
	} {
		g := gt.Own(gonumblas.New(dev, c.opt))(t)
		if multiply(t, g, c.m, c.n, c.k); g.Stats() != (gonumblas.Stats{Calls: c.calls}) {
			t.Errorf("%+v: %+v", c, g.Stats())
		}
	}
	g, ones := gt.Own(gonumblas.New(dev))(t), slices.Repeat([]float64{1}, 1<<20)
	if sum := g.Ddot(len(ones), ones, 1, ones, 1); sum != 1<<20 || g.Stats().Calls > 0 {
		t.Errorf("a dot product gives %v, with %+v", sum, g.Stats())
	}
	gt.Refused(t, gt.Err(gonumblas.New(dev, gonumblas.WithThreshold(-1))), cuda.ErrInvalid, "-1")
	gt.Refused(t, gt.Err(gonumblas.New(nil)), cuda.ErrInvalid, "gonumblas.New")
}

// LAPACK passes overlapping blocks of one matrix.
func TestGonumsLAPACKRunsOnIt(t *testing.T) {
	dev, _ := gt.Open(t)
	g := gt.Own(gonumblas.New(dev, gonumblas.WithThreshold(0)))(t)
	const n = 100
	rng, a, b := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, n, nil), mat.NewDense(n, 3, nil)
	for _, m := range []*mat.Dense{a, b} {
		m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	}
	var x, back mat.Dense
	blas64.Use(g)
	err := x.Solve(a, b)
	blas64.Use(gonum.Implementation{})
	gt.Do(t, err, g.Stats().Err)
	if back.Mul(a, &x); !mat.EqualApprox(&back, b, 1e-9) || g.Stats().Calls == 0 {
		t.Errorf("A·X is not B, or the GPU was not used: %+v", g.Stats())
	}
}

func TestClosingMovesCallsToTheCPU(t *testing.T) {
	dev, _ := gt.Open(t)
	g := gt.Get(gonumblas.New(dev, gonumblas.WithThreshold(0)))(t)
	var wg sync.WaitGroup
	for id := range 16 {
		wg.Go(func() {
			for i := range 40 {
				if multiply(t, g, 3, 5, 1+id); i == 20 {
					gt.Do(t, g.Close())
				}
			}
		})
	}
	wg.Wait()
	if stats := g.Stats(); stats.Calls == 0 || stats.Calls > 16*21 || stats.Failures > 0 {
		t.Errorf("%+v", stats)
	}
	for _, zero := range []*gonumblas.Implementation{nil, {}} {
		multiply(t, zero, 320, 320, 32)
		gt.Do(t, zero.Close())
	}
}

func TestAFailedCallIsDoneOnTheCPU(t *testing.T) {
	dev, _ := gt.Open(t)
	g := gt.Own(gonumblas.New(dev, gonumblas.WithThreshold(0)))(t)
	for _, s := range g.Streams() {
		gt.Do(t, s.Close())
	}
	multiply(t, g, 3, 5, 7)
	if stats := g.Stats(); stats.Failures != 1 || !errors.Is(stats.Err, cuda.ErrClosed) {
		t.Errorf("%+v", stats)
	}
}

// BenchmarkThreshold shows where the GPU begins to win.
func BenchmarkThreshold(b *testing.B) {
	dev := gt.Own(cuda.Open(0))(b)
	g, chooser := gt.Own(gonumblas.New(dev, gonumblas.WithThreshold(0)))(b), gt.Own(gonumblas.New(dev))(b)
	type both interface {
		blas.Float32
		blas.Float64
	}
	for _, size := range [][3]int{
		{64, 64, 64}, {96, 96, 96}, {128, 128, 128}, {256, 256, 256}, {512, 512, 512}, {1024, 1024, 1024},
		{1024, 1024, 16}, {1024, 1024, 64}, {1024, 1024, 128}, {4096, 16, 1024}, {4096, 64, 1024}, {64, 64, 4096},
	} {
		m, n, k := size[0], size[1], size[2]
		doubles, singles := slices.Repeat([]float64{0.5}, m*k+k*n+m*n), slices.Repeat([]float32{0.5}, m*k+k*n+m*n)
		for i, impl := range []both{gonum.Implementation{}, g, chooser} {
			run := func(routine string, call func()) {
				b.Run(fmt.Sprintf("%s/%dx%dx%d/%s", routine, m, n, k, []string{"cpu", "gpu", "default"}[i]), func(b *testing.B) {
					for call(); b.Loop(); {
						call()
					}
				})
			}
			run("Dgemm", func() {
				impl.Dgemm(blas.NoTrans, blas.NoTrans, m, n, k, 1, doubles, k, doubles[m*k:], n, 1, doubles[m*k+k*n:], n)
			})
			run("Sgemm", func() {
				impl.Sgemm(blas.NoTrans, blas.NoTrans, m, n, k, 1, singles, k, singles[m*k:], n, 1, singles[m*k+k*n:], n)
			})
			if m == n {
				run("Dsyrk", func() { impl.Dsyrk(blas.Lower, blas.NoTrans, n, k, 1, doubles, k, 1, doubles[m*k+k*n:], n) })
			}
		}
	}
	gt.Do(b, g.Stats().Err, chooser.Stats().Err)
}
