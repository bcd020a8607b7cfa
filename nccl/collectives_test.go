package nccl_test

import (
	"cmp"
	"runtime"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nccl"
)

// reductions checks every reduction of one type. Each result is exact in all types.
func reductions[T interface {
	nccl.Number
	comparable
}](m *member, c *nccl.Comm, from func(float64) T, ops ...nccl.Op) {
	const part = 5
	if ops == nil {
		ops = []nccl.Op{nccl.Sum, nccl.Product, nccl.Max, nccl.Min, nccl.Average}
	}
	for _, op := range ops {
		input := func(rank, i int) float64 {
			if op == nccl.Average {
				return float64(m.size * (i >> rank & 1))
			}
			return float64(1 + i>>rank&1)
		}
		want := series(part*m.size, func(i int) T {
			x := input(0, i)
			for rank := 1; rank < m.size; rank++ {
				y := input(rank, i)
				x = [...]float64{x + y, x * y, max(x, y), min(x, y), x + y}[op]
			}
			if op == nccl.Average {
				x /= float64(m.size)
			}
			return from(x)
		})
		mine := series(len(want), func(i int) T { return from(input(m.rank, i)) })
		src, all, atRoot, own := upload(m, mine...), zeros[T](m, len(want)), zeros[T](m, len(want)), zeros[T](m, part)
		gt.Do(m, nccl.AllReduce(m.s, c, all, src, op), nccl.Reduce(m.s, c, atRoot, src, op, 1), nccl.ReduceScatter(m.s, c, own, src, op))
		gt.Holds(m, m.s, all, want...)
		gt.Holds(m, m.s, own, want[part*m.rank:][:part]...)
		gt.Holds(m, m.s, src, mine...)
		if m.rank != 1 {
			clear(want)
		}
		gt.Holds(m, m.s, atRoot, want...)
	}
}

func convert[T int8 | uint8 | int32 | uint32 | int64 | uint64 | float32 | float64](x float64) T {
	return T(x)
}

func TestReductions(t *testing.T) {
	eachRank(t, func(m *member) {
		c := m.join()
		reductions(m, c, convert[int8])
		reductions(m, c, convert[uint8])
		reductions(m, c, convert[int32])
		reductions(m, c, convert[uint32])
		reductions(m, c, convert[int64])
		reductions(m, c, convert[uint64])
		reductions(m, c, convert[float32])
		reductions(m, c, convert[float64])
		reductions(m, c, half.From[half.Float16])
		reductions(m, c, half.From[half.BFloat16])
		reductions(m, c, half.From[half.E4M3])
		reductions(m, c, half.From[half.E5M2])
		reductions(m, c, func(x float64) complex64 { return complex64(complex(x, -2*x)) }, nccl.Sum, nccl.Average)
		reductions(m, c, func(x float64) complex128 { return complex(x, -2*x) }, nccl.Sum, nccl.Average)

		signed, unsigned := upload(m, int32(-m.rank), int32(-3*min(m.rank, 1))), upload(m, uint32(-m.rank))
		gt.Do(m, nccl.AllReduce(m.s, c, unsigned, unsigned, nccl.Max), nccl.AllReduce(m.s, c, signed, signed, nccl.Average))
		gt.Holds(m, m.s, unsigned, 1<<32-1)
		gt.Holds(m, m.s, signed, int32(-(m.size-1)/2), int32(-3*(m.size-1)/m.size))
	})
}

type record struct {
	Rank int16
	At   [3]int32
}

func TestMovingAnyType(t *testing.T) {
	eachRank(t, func(m *member) {
		c := m.join()
		if c.Rank() != m.rank || c.Size() != m.size || c.Device().Ordinal() != m.dev.Ordinal() || c.Raw() == 0 {
			m.Errorf("rank %d of %d on %v", c.Rank(), c.Size(), c.Device())
		}
		for _, n := range []int{0, 1, 70_001} {
			of := func(rank int) []record {
				return series(n, func(i int) record { return record{int16(rank), [3]int32{2: int32(i)}} })
			}
			var all []record
			for rank := range m.size {
				all = append(all, of(rank)...)
			}
			src, dst, gathered := upload(m, of(m.rank)...), zeros[record](m, n), zeros[record](m, n*m.size)
			gt.Do(m, nccl.Broadcast(m.s, c, dst, src, 1), nccl.AllGather(m.s, c, gathered, src))
			gt.Holds(m, m.s, dst, of(1)...)
			gt.Holds(m, m.s, gathered, all...)

			// Round the ring, in a group; and then down the line, without.
			next, previous := (m.rank+1)%m.size, (m.rank+m.size-1)%m.size
			gt.Do(m, c.Group(func(c *nccl.Comm) error {
				return cmp.Or(nccl.Send(m.s, c, src, next), nccl.Recv(m.s, c, dst, previous))
			}))
			if gt.Holds(m, m.s, dst, of(previous)...); m.rank > 0 {
				gt.Do(m, nccl.Recv(m.s, c, src, previous))
			}
			if next > 0 {
				gt.Do(m, nccl.Send(m.s, c, src, next))
			}
			gt.Holds(m, m.s, src, of(0)...)
		}
	})
}

func TestInPlaceAndUnusedOperands(t *testing.T) {
	eachRank(t, func(m *member) {
		c, total := m.join(), int32(m.size*(m.size-1)/2)
		x := upload(m, series(m.size, func(i int) int32 { return int32(100*i + m.rank) })...)
		own := gt.Get(x.Slice(m.rank, m.rank+1))(m)
		gt.Do(m, nccl.ReduceScatter(m.s, c, own, x, nccl.Sum), nccl.AllGather(m.s, c, x, own))
		gt.Holds(m, m.s, x, series(m.size, func(i int) int32 { return int32(100*i*m.size) + total })...)

		y := upload(m, int32(m.rank))
		var atRoot *cuda.Buffer[int32]
		if m.rank == 0 {
			atRoot = y
		}
		gt.Do(m, nccl.Reduce(m.s, c, atRoot, y, nccl.Sum, 0), nccl.Broadcast(m.s, c, y, atRoot, 0))
		gt.Holds(m, m.s, y, total)

		// An all-to-all, with each rank's own part sent to itself on a second stream.
		from, to, other := upload(m, series(m.size, func(i int) int32 { return int32(10*m.rank + i) })...), zeros[int32](m, m.size), gt.Own(m.dev.NewStream())(m)
		gt.Do(m, other.WaitStream(m.s), c.Group(func(c *nccl.Comm) error {
			for peer := range m.size {
				s := map[bool]*cuda.Stream{false: m.s, true: other}[peer == m.rank]
				gt.Do(m, nccl.Send(s, c, gt.Get(from.Slice(peer, peer+1))(m), peer), nccl.Recv(s, c, gt.Get(to.Slice(peer, peer+1))(m), peer))
			}
			return nil
		}), m.s.WaitStream(other))
		gt.Holds(m, m.s, to, series(m.size, func(i int) int32 { return int32(10*i + m.rank) })...)
	})
}

func TestWorkKeepsWhatItUses(t *testing.T) {
	eachRank(t, func(m *member) {
		const n = 1 << 18
		c, k, sum := m.join(), gt.Load(m, m.dev), zeros[float32](m, n)
		gt.Do(m, nccl.AllReduce(m.s, c, sum, sum, nccl.Sum), m.s.Synchronize(m.Context())) // It connects.
		src, other := upload(m, series(n, func(int) float32 { return 1 })...), gt.Own(m.dev.NewStream())(m)
		gt.Do(m, cuda.Fill(other, gt.Own(cuda.Alloc[float32](other, 1))(m), 0), m.s.Synchronize(m.Context()))
		release := k.Block(m, m.s)
		gt.Do(m, c.Group(func(c *nccl.Comm) error { return cmp.Or(nccl.AllReduce(m.s, c, sum, src, nccl.Sum), src.Close()) }), c.Close())
		runtime.GC()
		gt.Do(m, cuda.Fill(other, gt.Own(cuda.Alloc[float32](other, n))(m), -7))
		release()
		gt.Holds(m, m.s, sum, series(n, func(int) float32 { return float32(m.size) })...)
		gt.Refused(m, nccl.AllReduce(m.s, c, sum, sum, nccl.Sum), cuda.ErrClosed, "communicator")
	})
}

func TestCapture(t *testing.T) {
	eachRank(t, func(m *member) {
		c, k := m.join(), gt.Load(m, m.dev)
		x, neighbour, mine, all := upload[float32](m, 0), upload[float32](m, 0), upload(m, float32(m.rank+1)), zeros[float32](m, m.size)
		// x = size × x + 1 + 2 + ..., as the communicator's first work.
		g := gt.Own(graph.Capture(m.s, func(s *cuda.Stream) error {
			return cmp.Or(
				c.Group(func(c *nccl.Comm) error {
					return cmp.Or(nccl.Send(s, c, mine, (m.rank+1)%m.size), nccl.Recv(s, c, neighbour, (m.rank+m.size-1)%m.size))
				}),
				k.Saxpy.Launch(s, cuda.Linear(1), float32(1), neighbour, x, int32(1)),
				nccl.AllReduce(s, c, x, x, nccl.Sum),
				nccl.AllGather(s, c, all, x),
			)
		}))(m)
		exec := gt.Own(g.Instantiate())(m)
		if summary := gt.Get(gt.Get(g.Snapshot())(m).Summary())(m); summary.Nodes < 4 {
			m.Errorf("the graph has %d nodes", summary.Nodes)
		}
		gt.Do(m, g.Close(), c.Close(), mine.Close(), neighbour.Close(), x.Close())
		runtime.GC()
		want := float32(0)
		for range 5 {
			gt.Do(m, exec.Launch(m.s))
			want = float32(m.size)*want + float32(m.size*(m.size+1)/2)
		}
		gt.Holds(m, m.s, all, series(m.size, func(int) float32 { return want })...)
	})
}

func TestSplit(t *testing.T) {
	eachRank(t, func(m *member) {
		c, ctx := m.join(), within(m, patience)
		members := func(c *nccl.Comm, want ...int32) {
			all := zeros[int32](m, c.Size())
			gt.Do(m, nccl.AllGather(m.s, c, all, upload(m, int32(m.rank))))
			gt.Holds(m, m.s, all, want...)
		}
		first := int32(m.rank &^ 1)
		pair := gt.Own(c.Split(ctx, m.rank/2, -m.rank))(m)
		members(pair, first+1, first)
		rest := gt.Own(c.Split(ctx, min(m.rank-1, 0), 0))(m)
		if gt.Do(m, c.Close()); m.rank > 0 {
			members(rest, series(m.size-1, func(i int) int32 { return int32(i + 1) })...)
		} else if rest != nil {
			m.Error("a rank without a colour has a communicator")
		}
		members(pair, first+1, first)
	})
}
