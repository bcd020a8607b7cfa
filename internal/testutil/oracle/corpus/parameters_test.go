package corpus

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/oracle"
)

func (s suite) parameters(t *testing.T) {
	k := s.Untyped
	v := scalars{
		true, -3, 0.1, 65534, 1 - 2i, half.From[half.Float16](-1.5), 3 + 0.7i, [3]int16{-1, 2, -3},
		padded{Tag: 200, Weight: 2.5, Code: -9, At: [2]point{{1, 2}, {-3, 1 << 40}}},
	}
	s.compare(t, k.ByValue, byValue, oneThread, oracle.Zeros[scalars](2),
		v.Bool, v.Int8, v.Float64, v.Uint16, v.Complex64, struct{}{}, v.Half, v.Complex128, v.Array, v.Padded, v)

	for _, sums := range []int{1, 0} {
		for _, term := range [][]point{{{5, 6}}, nil} {
			s.compare(t, k.ByPointer, byPointer, oneThread, oracle.Zeros[int](sums), oracle.Of(term))
		}
	}

	s.compare(t, k.RowOfParameter, rowOfParameter, oneThread, oracle.Zeros[int](1), oracle.Of([]int{3}), [20][8]int{3: {1, 20, 300}}, 10)

	memory := oracle.Of([]int32{1, 20, 300, 4000, 5, 60, 700, 8000, 9, 10, 11, 12})
	for x := range 6 {
		for y := range 6 {
			s.compare(t, k.Aliased, aliased, oneThread, memory.Slice(x, x+6), memory.Slice(y, y+4))
		}
	}
}

func (s suite) slicesInStruct(t *testing.T) {
	data := gputest.Own(cuda.Upload(s.stream, []float32{1, 2, 3, 10, 20, 30}))(t)
	sums := gputest.Own(cuda.Upload(s.stream, make([]float32, 3)))(t)
	gputest.Do(t, s.SumRows(s.stream, cuda.Linear(3), sums, matrixArg{Rows: 2, Columns: 3, Data: data}))
	gputest.Holds(t, s.stream, sums, 6, 60, 0)

	gputest.Do(t, s.SumRows(s.stream, cuda.Linear(3), sums, matrixArg{Rows: 3, Columns: 3, Data: data}))
	gputest.Refused(t, s.stream.Synchronize(t.Context()), cuda.ErrPanic, "[:3] with capacity 0", "matrix).row", "thread (2,0,0)")
	gputest.Holds(t, s.stream, sums, 12, 120, 0)
}

func (s suite) farElements(t *testing.T) {
	cudatest.NeedGPU(t, "it takes over 4 GiB")
	const size = 1<<32 + 1000
	data := gputest.Own(cuda.Alloc[uint8](s.stream, size))(t)
	for _, end := range []int{1<<31 - 1, 1 << 31, 1<<31 + 500, size} {
		want := make([]uint8, 1000)
		start := end - len(want)
		for i := range want {
			want[i] = uint8((start + i) % 251)
		}
		last := gputest.Get(data.Slice(start, end))(t)
		gputest.Do(t, cuda.Fill(s.stream, last, 255), s.FarElements(s.stream, cuda.Blocks(3, 128), gputest.Get(data.Slice(0, end))(t), start))
		gputest.Holds(t, s.stream, last, want...)
	}
}
