package cutensor_test

import (
	"math/rand/v2"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cutensor"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
)

type (
	f16  = half.Float16
	bf16 = half.BFloat16
)

// An env makes operands whose modes have fixed extents.
type env struct {
	*testing.T
	dev     *cuda.Device
	s       *cuda.Stream
	rng     *rand.Rand
	extents map[rune]int
}

func open(t *testing.T) *env {
	dev, s := gt.Open(t)
	gt.NeedCuTENSOR(t)
	extents := map[rune]int{'i': 3, 'j': 5, 'k': 7, 'l': 4, 'b': 2, 'M': 64, 'N': 48, 'K': 32, '0': 0, '1': 1}
	return &env{t, dev, s, rand.New(rand.NewPCG(7, 7)), extents}
}

func (e *env) shape(modes string) (shape []int) {
	for _, mode := range modes {
		shape = append(shape, e.extents[mode])
	}
	return shape
}

type arg[T tt.Element] struct {
	*tt.Fixture[T]
	op cutensor.Operand[T]
}

func laid[T tt.Element](e *env, modes string, layout *tt.Host, source func() complex128) arg[T] {
	f := tt.New[T](e, e.s, layout, source)
	return arg[T]{f, cutensor.Modes(f.Tensor, modes)}
}

func filled[T tt.Element](e *env, modes string, source func() complex128) arg[T] {
	return laid[T](e, modes, tt.Scattered(e.rng, e.shape(modes)...), source)
}

func random[T tt.Element](e *env, modes string) arg[T] { return filled[T](e, modes, tt.Uniform(e.rng)) }

// old returns a result that holds NaNs if its factor should keep it from being read.
func old[T tt.Element](e *env, modes string, factor complex128) arg[T] {
	if factor == 0 {
		return filled[T](e, modes, tt.NaN)
	}
	return random[T](e, modes)
}

// replay captures f, checks that it allocates nothing in the graph, and launches that.
func (e *env) replay(f func() error) error {
	g, err := graph.Capture(e.s, func(*cuda.Stream) error { return f() })
	if err != nil {
		return err
	}
	defer g.Close()
	for _, node := range gt.Get(g.Snapshot())(e).Nodes {
		if node.Type != snapshot.NodeKernel && node.Type != snapshot.NodeMemset && node.Type != snapshot.NodeMemcpy {
			e.Errorf("the graph has a %s node", node.Type)
		}
	}
	exec := gt.Get(g.Instantiate())(e)
	defer exec.Close()
	return exec.Launch(e.s)
}

// A way is a factor for the result, and whether the operation goes through a graph.
type way struct {
	beta complex128
	do   func(func() error)
}

func (e *env) ways() []way {
	direct, captured := func(f func() error) { gt.Do(e, f()) }, func(f func() error) { gt.Do(e, e.replay(f)) }
	zero := complex(0, 0)
	return []way{{-0.5, captured}, {-0.5, direct}, {0, direct}, {-zero, captured}}
}
