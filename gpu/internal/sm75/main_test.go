package sm75

import (
	"fmt"
	"log"
	"math/rand/v2"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
)

// loaded is shared, since loading takes longer than most of the tests.
var loaded *Kernels

func TestMain(m *testing.M) {
	if _, err := sim.EnableIfNoGPU(); err != nil {
		log.Fatal(err)
	}
	dev, err := cuda.Open(0)
	if err == nil {
		loaded, err = LoadKernels(dev)
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func open(t *testing.T) (*cuda.Stream, *Kernels) {
	t.Helper()
	_, s := gt.Open(t)
	return s, loaded
}

func upload[T any](t *testing.T, s *cuda.Stream, values ...T) *cuda.Buffer[T] {
	t.Helper()
	return gt.Own(cuda.Upload(s, values))(t)
}

func zeros[T any](t *testing.T, s *cuda.Stream, n int) *cuda.Buffer[T] {
	t.Helper()
	return upload(t, s, make([]T, n)...)
}

func list[T any](n int, element func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = element(i)
	}
	return values
}

// printAlike fails the test unless the lists print the same, which unlike == tells -0 from 0 and
// finds NaN equal to NaN.
func printAlike[T any](t *testing.T, got, want []T) {
	t.Helper()
	for i := range want {
		if a, b := fmt.Sprintf("%+v", got[i]), fmt.Sprintf("%+v", want[i]); a != b {
			t.Fatalf("element %d is\n%s, want\n%s", i, a, b)
		}
	}
}

// A shape is a launch of two blocks.
type shape struct{ x, y, z int }

func shapes() []shape {
	all := []shape{{7, 1, 1}, {5, 7, 3}, {32, 1, 1}, {1, 1, 1}, {33, 1, 1}, {16, 16, 1}, {993, 1, 1}, {32, 8, 4}}
	return testenv.Size(all, all[:3])
}

func (s shape) block() int   { return s.x * s.y * s.z }
func (s shape) threads() int { return 2 * s.block() }

func (s shape) config() cuda.LaunchConfig {
	return cuda.LaunchConfig{Grid: cuda.Dim3{X: 2}, Block: cuda.Dim3{X: s.x, Y: s.y, Z: s.z}}
}

// groups returns the threads of each warp and of each block that are present. A nil present means all.
func (s shape) groups(present []bool) (warps, blocks [][]int) {
	for i := range s.threads() {
		if i%s.block() == 0 {
			blocks = append(blocks, nil)
		}
		if i%s.block()%32 == 0 {
			warps = append(warps, nil)
		}
		if present == nil || present[i] {
			warps[len(warps)-1], blocks[len(blocks)-1] = append(warps[len(warps)-1], i), append(blocks[len(blocks)-1], i)
		}
	}
	return warps, blocks
}

// eachCrowd runs a test for each shape, with all of its threads and with several sets of them missing.
func eachCrowd(t *testing.T, test func(t *testing.T, sh shape, present []bool)) {
	for _, sh := range shapes() {
		random := rand.New(rand.NewPCG(1, 2))
		for name, stays := range map[string]func(i int) bool{
			"all":         func(int) bool { return true },
			"the first":   func(i int) bool { return i < sh.threads()*4/5 },
			"scattered":   func(int) bool { return random.IntN(3) > 0 },
			"other warps": func(i int) bool { return i%sh.block()/32%3 == 1 },
		} {
			t.Run(fmt.Sprint(sh, name), func(t *testing.T) { test(t, sh, list(sh.threads(), stays)) })
		}
	}
}
