package cutensor_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/tensor"
)

// runBehindItsInput queues f while the stream is held up and input has NaNs in place of its
// elements. Any part of f that does not wait for the stream then leaves NaNs in the result.
func runBehindItsInput(e *env, f func() error, input ...*tt.Fixture[float32]) {
	k := gt.Load(e, e.dev)
	var saved []*tensor.Tensor[float32]
	for _, x := range input {
		saved = append(saved, gt.Own(tensor.Clone(e.s, x.Tensor))(e))
		gt.Do(e, tensor.Fill(e.s, x.Tensor, tt.From[float32](tt.NaN())))
	}
	gt.Do(e, f(), e.s.Synchronize(e.Context())) // This loads the code, and spoils the workspace.
	release := k.Block(e, e.s)
	released := make(chan struct{})
	time.AfterFunc(50*time.Millisecond, func() { release(); close(released) })
	defer func() { <-released }()
	for i, x := range input {
		gt.Do(e, tensor.Copy(e.s, x.Tensor, saved[i]))
	}
	gt.Do(e, f())
}

// For the other operations, a capture shows that all of the work is on the stream.
func TestProductsOfSeveralStepsWaitForTheirStream(t *testing.T) {
	for _, modes := range []string{"ij,jk,kl,li", "i,i,i,", "Mbk,kM,bMk,bk"} {
		t.Run(modes, func(t *testing.T) {
			e, m := open(t), strings.Split(modes, ",")
			a, b, c, d := random[float32](e, m[0]), random[float32](e, m[1]), random[float32](e, m[2]), old[float32](e, m[3], 0)
			runBehindItsInput(e, func() error { return cutensor.Contract3(e.s, 1.5, a.op, b.op, c.op, 0, d.op) }, a.Fixture, b.Fixture, c.Fixture)
			d.Check(t, tt.Scaled(1.5, tt.Einsum(m[:3], m[3], a.Host, b.Host, c.Host), 0, d.Host))
		})
	}
	for _, modes := range []string{"ik,kj,ij", "lik,lkj,lij", "i,j,ij", "ik,ik,i"} {
		t.Run("sparse "+modes, func(t *testing.T) {
			e, m := open(t), strings.Split(modes, ",")
			p := newSparseProduct[float32](e, m[0], m[1], m[2], true)
			runBehindItsInput(e, func() error { return p.run(0) }, p.a.blocks...)
			p.check(0)
		})
	}
}

func TestStreamsWaitOnlyForConflicts(t *testing.T) {
	modes := cutensor.Modes[float32]
	sparse := func(m tt.Matrix, modes string) cutensor.SparseOperand[float32] {
		whole := cutensor.Block[float32]{At: []int{0, 0}, Tensor: m}
		return cutensor.SparseModes(gt.Get(cutensor.NewBlockSparse([][]int{{tt.Side}, {tt.Side}}, whole))(t), modes)
	}
	for name, move := range map[string]func(s *cuda.Stream, dst, src, identity tt.Matrix) error{
		"Contract": func(s *cuda.Stream, dst, src, identity tt.Matrix) error {
			return cutensor.Contract(s, 1, modes(src, "ij"), modes(identity, "jk"), 0, modes(dst, "ik"))
		},
		"To": func(s *cuda.Stream, dst, src, identity tt.Matrix) error {
			return cutensor.Binary(s, cutensor.Add, 0, modes(identity, "ij"), 1, modes(src, "ij").To(dst))
		},
		"ContractSparse": func(s *cuda.Stream, dst, src, identity tt.Matrix) error {
			// The mode l is in one input alone, so the blocks are contracted in pairs.
			deep := cutensor.Block[float32]{At: []int{0, 0, 0}, Tensor: identity.Reshape(tt.Side, tt.Side, 1)}
			b, err := cutensor.NewBlockSparse([][]int{{tt.Side}, {tt.Side}, {1}}, deep)
			return cmp.Or(err, cutensor.ContractSparse(s, 1, sparse(src, "ij"), cutensor.SparseModes(b, "jkl"), 0, sparse(dst, "ik")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			open(t)
			tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
				identity := tt.Identity(t, s)
				return func(dst, src tt.Matrix) error { return move(s, dst, src, identity) }
			})
		})
	}
}

func TestAFailureStopsAScope(t *testing.T) {
	e := open(t)
	a, b := random[float32](e, "ij").op, random[float32](e, "ij").op
	var none cutensor.SparseOperand[float32]
	tt.CheckScopes(t, e.s, map[string]func(*cuda.Stream) error{
		"an overlap": func(s *cuda.Stream) error { return cutensor.Permute(s, 1, a, a) },
		"an option":  func(s *cuda.Stream) error { return cutensor.Permute(s, 1, a, b, cutensor.WithPrecision(-1)) },
		"no blocks":  func(s *cuda.Stream) error { return cutensor.ContractSparse(s, 1, none, none, 0, none) },
	})
}
