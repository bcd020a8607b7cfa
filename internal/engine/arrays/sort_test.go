package arrays

import (
	"fmt"
	"testing"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
)

func (o ordered[T]) checkSort(r *rig, rows, length int, descending bool) {
	r.Helper()
	x := o.sample(r, rows*length)
	in, values, indices := upload(r, x, rows, length), blank[T](r, rows, length), blank[int64](r, rows, length)
	r.do(func(op *core.Op) error {
		return Sort(op, dtype.Of[T](), values.Place, indices.Place, in.Place, descending)
	})
	wantValues, wantIndices := o.first(x, length, length, descending)
	what := fmt.Sprintf("%d×%d of %s, descending %v", rows, length, dtype.Of[T](), descending)
	indices.holds(r, what, wantIndices)
	values.holds(r, what, wantValues)
	in.holds(r, what, x)
}

func (o ordered[T]) checkTop(r *rig, x []T, length, k int, largest bool) {
	r.Helper()
	rows := len(x) / length
	in, values, indices := upload(r, x, rows, length), blank[T](r, rows, k), blank[int64](r, rows, k)
	r.do(func(op *core.Op) error {
		return TopK(op, dtype.Of[T](), values.Place, indices.Place, in.Place, largest)
	})
	wantValues, wantIndices := o.first(x, length, k, largest)
	what := fmt.Sprintf("%d of %d×%d of %s, largest %v", k, rows, length, dtype.Of[T](), largest)
	indices.holds(r, what, wantIndices)
	values.holds(r, what, wantValues)
}

func (o ordered[T]) checkSearch(r *rig, length int, right bool) {
	r.Helper()
	x := o.sample(r, length+50)
	sorted, _ := o.first(x[:length], length, length, false)
	among, in, out := upload(r, sorted), upload(r, x), blank[int64](r, len(x))
	r.do(func(op *core.Op) error {
		return SearchSorted(op, dtype.Of[T](), out.Place, among.Place, in.Place, right)
	})
	out.holds(r, fmt.Sprintf("a search in %d of %s, right %v", length, dtype.Of[T](), right), generate(len(x), func(i int) (n int64) {
		for _, y := range sorted {
			if c := o.compare(y, x[i]); c < 0 || right && c == 0 {
				n++
			}
		}
		return n
	}))
}

// check runs each kernel that the type's width has.
func (o ordered[T]) check(t *testing.T) {
	r := open(t)
	for _, reverse := range []bool{false, true} {
		o.checkSort(r, 3, 50, reverse)
		o.checkTop(r, o.sample(r, 2*70), 70, 20, reverse)
		o.checkSearch(r, 77, reverse)
		if !testing.Short() {
			o.checkSort(r, 1, 4200, reverse)
			o.checkTop(r, o.sample(r, 4200), 4200, 300, reverse)
		}
	}
}

func TestOrderOfEveryType(t *testing.T) {
	for name, check := range map[string]func(*testing.T){
		"int8": integers[int8]().check, "int16": integers[int16]().check, "int32": integers[int32]().check, "int64": integers[int64]().check,
		"uint8": integers[uint8]().check, "uint16": integers[uint16]().check, "uint32": integers[uint32]().check, "uint64": integers[uint64]().check,
		"float16": float16s.check, "bfloat16": bfloat16s.check, "float32": float32s.check, "float64": float64s.check,
	} {
		t.Run(name, check)
	}
}

func TestSortOfBools(t *testing.T) {
	r := open(t)
	in, values, indices := upload(r, []bool{true, false, true, false}), blank[bool](r, 4), blank[int64](r, 4)
	r.do(func(op *core.Op) error { return Sort(op, dtype.Bool, values.Place, indices.Place, in.Place, true) })
	values.holds(r, "the values", []bool{true, true, false, false})
	indices.holds(r, "the indices", []int64{0, 2, 1, 3})
}

func TestSortOfEveryShape(t *testing.T) {
	r := open(t)
	for _, shape := range [][2]int{{0, 5}, {5, 0}, {1, 1}, {4100, 1}, {1, 2}, {3, 3}, {600, 8}, {5, 9}, {2, 513}, {1, 4096}, {2, 4097}} {
		float32s.checkSort(r, shape[0], shape[1], false)
	}
	skipIfShort(t)
	float64s.checkSort(r, 3, 2000, true)
	integers[int16]().checkSort(r, 1, 3*4096, true)
	integers[uint8]().checkSort(r, 65, 2*4096+5, false) // The simulator's blocks then take several tiles.
}

func TestSortWithOneResult(t *testing.T) {
	r := open(t)
	for _, n := range []int{30, 4100} {
		x := float32s.sample(r, n)
		in, values, indices := upload(r, x), blank[float32](r, n), blank[int64](r, n)
		r.do(func(op *core.Op) error { return Sort(op, dtype.F32, values.Place, strided.Place{}, in.Place, false) })
		r.do(func(op *core.Op) error { return Sort(op, dtype.F32, strided.Place{}, indices.Place, in.Place, false) })
		wantValues, wantIndices := float32s.first(x, n, n, false)
		values.holds(r, "the values", wantValues)
		indices.holds(r, "the indices", wantIndices)
	}
}

func TestTopKOfEveryShape(t *testing.T) {
	r := open(t)
	for _, c := range [][3]int{{2, 5, 0}, {9, 2, 1}, {3, 33, 32}, {1, 4096, 5}, {3, 129, 33}, {2, 40, 40}, {2, 4097, 1}, {1, 9000, 4500}} {
		float32s.checkTop(r, float32s.sample(r, c[0]*c[1]), c[1], c[2], true)
	}
}

func TestTopKOfManyRows(t *testing.T) {
	skipIfShort(t)
	r := open(t)
	float16s.checkTop(r, float16s.sample(r, 240*1100), 1100, 40, true)
}

func TestTopKOfTies(t *testing.T) {
	r, o := open(t), integers[uint32]()
	for _, n := range []int{100, 5000} {
		o.checkTop(r, make([]uint32, n), n, 30, true)
		o.checkTop(r, generate(n, func(i int) uint32 { return uint32(i / 7) }), n, 30, true)
		o.checkTop(r, generate(n, func(int) uint32 { return uint32(r.IntN(n/12)) << 9 }), n, 30, false)
	}
}

func TestSearchAmongFew(t *testing.T) {
	r := open(t)
	for length := range 5 {
		float32s.checkSearch(r, length, length%2 == 0)
	}
}

func TestLargeSorts(t *testing.T) {
	r := openLarge(t)
	float32s.checkSort(r, 1, 1<<24+77, false)
	float64s.checkSort(r, 3, 300_001, true)
	float16s.checkSort(r, 2000, 1000, true)
	integers[int8]().checkSort(r, 300, 9000, false)
	float32s.checkTop(r, generate(1<<22, func(int) float32 { return r.Float32() }), 1<<22, 100, true)
	float64s.checkTop(r, generate(4e6, func(int) float64 { return r.NormFloat64() }), 1e6, 10_000, false)
	bfloat16s.checkTop(r, bfloat16s.sample(r, 2e6), 1000, 8, false)
}
