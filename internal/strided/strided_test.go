package strided_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// offsets lists the offset of each element, in row-major order.
func offsets(l *strided.Layout) []int {
	list := []int{0}
	for i, extent := range l.Shape {
		var next []int
		for _, offset := range list {
			for k := range extent {
				next = append(next, offset+k*l.Strides[i])
			}
		}
		list = next
	}
	return list
}

func drawShape(t *rapid.T) []int { return rapid.SliceOfN(rapid.IntRange(0, 4), 0, 3).Draw(t, "shape") }

func drawLayout(t *rapid.T, shape []int) *strided.Layout {
	return &strided.Layout{Shape: shape, Strides: rapid.SliceOfN(rapid.IntRange(0, 12), len(shape), len(shape)).Draw(t, "strides")}
}

// drawRegion returns a tensor or some lines, and the address of each of their bytes. Lines
// mostly have the given stride, as blocks of one matrix do.
func drawRegion(t *rapid.T, stride int) (region strided.Region, bytes []int) {
	start := rapid.IntRange(0, 80).Draw(t, "start")
	var l *strided.Layout
	var width int
	if rapid.IntRange(0, 3).Draw(t, "kind") == 0 {
		l, width = drawLayout(t, drawShape(t)), 1<<rapid.IntRange(0, 2).Draw(t, "size")
		region = strided.Place{Addr: libcuda.CUdeviceptr(start), Size: width, Layout: l}.Region()
		l = &strided.Layout{Shape: l.Shape, Strides: slices.Clone(l.Strides)}
		for i := range l.Strides {
			l.Strides[i] *= width
		}
	} else {
		stride += rapid.IntRange(0, 7).Draw(t, "extra") / 7
		l = &strided.Layout{Shape: []int{rapid.IntRange(0, 5).Draw(t, "lines")}, Strides: []int{stride}}
		width = rapid.IntRange(0, 3).Draw(t, "width")
		region = strided.Lines(libcuda.CUdeviceptr(start), l.Shape[0], width, stride)
	}
	for _, offset := range offsets(l) {
		for b := range width {
			bytes = append(bytes, start+offset+b)
		}
	}
	return region, bytes
}

func share(a, b []int) bool {
	return slices.ContainsFunc(a, func(x int) bool { return slices.Contains(b, x) })
}

// often checks a property many times, since few random regions interleave without overlapping.
func often(t *testing.T, property func(*rapid.T)) {
	rounds := 200
	if testing.Short() {
		rounds = 20
	}
	for range rounds {
		rapid.Check(t, property)
	}
}

func TestOverlapsMatchesTheBytes(t *testing.T) {
	often(t, func(t *rapid.T) {
		a, aBytes := drawRegion(t, rapid.IntRange(3, 14).Draw(t, "stride"))
		b, bBytes := drawRegion(t, rapid.IntRange(3, 14).Draw(t, "stride"))
		if want := share(aBytes, bBytes); a.Overlaps(b) != want {
			t.Fatalf("%v and %v: want %v", aBytes, bBytes, want)
		}
	})
}

func TestConflictMatchesEveryPair(t *testing.T) {
	often(t, func(t *rapid.T) {
		stride := rapid.IntRange(3, 14).Draw(t, "stride")
		var claims []strided.Claim
		var bytes [][]int
		conflicts := map[[2]int]bool{}
		for i := range rapid.IntRange(1, 5).Draw(t, "claims") {
			region, own := drawRegion(t, stride)
			written := rapid.Bool().Draw(t, "written")
			for j, other := range claims {
				if (written || other.Written) && share(own, bytes[j]) {
					conflicts[[2]int{j, i}] = true
				}
			}
			claims, bytes = append(claims, strided.Claim{Region: region, Operand: i, Written: written}), append(bytes, own)
		}
		a, b, found := strided.Conflict(claims)
		if found != (len(conflicts) > 0) || found && !conflicts[[2]int{min(a, b), max(a, b)}] {
			t.Fatalf("%v: got %d, %d, %v, want one of %v", bytes, a, b, found, conflicts)
		}
	})
}

// Comparing each pair of these would take minutes.
func TestConflictAmongManyInterleavedMatrices(t *testing.T) {
	claims := make([]strided.Claim, 500_000)
	for i := range claims {
		claims[i] = strided.Claim{Region: strided.Lines(libcuda.CUdeviceptr(8*i), 16, 8, 8*len(claims)), Operand: i, Written: true}
	}
	if a, b, found := strided.Conflict(claims); found {
		t.Errorf("%d and %d conflict", a, b)
	}
}

// A search with a bound would give up on these: a column of a large matrix, and a diagonal beside it.
func TestLinesWithTwoStridesAreToldApartExactly(t *testing.T) {
	const n = 1 << 18
	column := strided.Lines(0, n, 1, n)
	if column.Overlaps(strided.Lines(1, n-1, 1, n+1)) {
		t.Error("the diagonal above the main one meets the first column")
	}
	if !strided.Lines(n-1, n, 1, n).Overlaps(strided.Lines(1, n-1, 1, n+1)) {
		t.Error("the diagonal above the main one misses the last column")
	}
}

func TestAWritableLayoutHasNoElementTwice(t *testing.T) {
	often(t, func(t *rapid.T) {
		l := drawLayout(t, drawShape(t))
		all := slices.Sorted(slices.Values(offsets(l)))
		if len(all) > 0 && all[len(all)-1] != l.Reach()-1 {
			t.Fatalf("%v has the reach %d", l, l.Reach())
		}
		if l.CheckWritable() == nil && len(slices.Compact(all)) != l.Len() {
			t.Fatalf("%v passes as writable", l)
		}
	})
}

func TestMergedLoopsVisitTheElementsOfEveryOperand(t *testing.T) {
	often(t, func(t *rapid.T) {
		shape := drawShape(t)
		operands := []*strided.Layout{new(strided.RowMajor(shape))}
		for range rapid.IntRange(0, 6).Draw(t, "inputs") {
			operands = append(operands, drawLayout(t, shape))
		}
		axes, err := strided.AppendAxes[[]int](nil, operands...)
		if err != nil {
			t.Fatal(err)
		}
		axes = strided.Merge(axes, func(x, y strided.Axis[[]int]) int { return cmp.Compare(x.Strides[0], y.Strides[0]) })
		if strided.Count(axes) != operands[0].Len() || len(operands) == 1 && len(axes) > 1 && operands[0].Len() > 0 {
			t.Fatalf("the shape %v has the loops %v", shape, axes)
		}
		slices.Reverse(axes)
		visited := make([][]int, len(operands))
		_ = strided.Each(axes, make([]int, len(operands)), func(at []int) error {
			for k, offset := range at {
				visited[k] = append(visited[k], offset)
			}
			return nil
		})
		for k, l := range operands {
			if !slices.Equal(visited[k], offsets(l)) {
				t.Fatalf("operand %d, %v, was visited at %v", k, l, visited[k])
			}
		}
	})
}

func TestAxesBroadcastTheInputs(t *testing.T) {
	result, row, column := strided.RowMajor([]int{2, 3}), strided.RowMajor([]int{3}), strided.RowMajor([]int{2, 1})
	axes, err := strided.AppendAxes[[3]int](nil, &result, &row, &column)
	if want := []strided.Axis[[3]int]{{2, [3]int{3, 0, 1}}, {3, [3]int{1, 1, 0}}}; err != nil || !slices.Equal(axes, want) {
		t.Errorf("got %v, %v, want %v", axes, err, want)
	}
	if _, err := strided.AppendAxes[[2]int](nil, &row, &result); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("a matrix was broadcast to a row: %v", err)
	}
}
