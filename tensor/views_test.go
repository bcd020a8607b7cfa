package tensor_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/tensor"
)

func counting(n int) []int32 {
	data := make([]int32, n)
	for i := range data {
		data[i] = int32(i)
	}
	return data
}

func TestViewsByExample(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, counting(24), 2, 3, 4))(t)
	for name, c := range map[string]struct {
		view  *tensor.Tensor[int32]
		shape []int
		want  []int32
	}{
		"permute":   {x.Slice(2, 0, 2).Permute(-1, 0, 1), []int{2, 2, 3}, []int32{0, 4, 8, 12, 16, 20, 1, 5, 9, 13, 17, 21}},
		"transpose": {x.Index(1, 1).T(), []int{4, 2}, []int32{4, 16, 5, 17, 6, 18, 7, 19}},
		"step":      {x.Index(0, 1).Step(0, 2).Step(1, 3), []int{2, 2}, []int32{12, 15, 20, 23}},
		"huge step": {x.Step(0, math.MaxInt).Step(1, math.MaxInt), []int{1, 1, 4}, []int32{0, 1, 2, 3}},
		"scalar":    {x.Index(0, 1).Index(0, 2).Index(-1, 3), nil, []int32{23}},
		"diagonal":  {x.Diagonal(2, 0), []int{3, 2}, []int32{0, 13, 4, 17, 8, 21}},
		"broadcast": {x.Index(0, 0).Slice(1, 1, 2).Broadcast(2, 3, 2), []int{2, 3, 2}, []int32{1, 1, 5, 5, 9, 9, 1, 1, 5, 5, 9, 9}},
		"reshape":   {x.Slice(2, 1, 2).Reshape(-1, 2), []int{3, 2}, []int32{1, 5, 9, 13, 17, 21}},
		"empty":     {x.Slice(0, 2, 2).Slice(1, 3, 3).Reshape(5, 0), []int{5, 0}, nil},
	} {
		if got := gt.Get(tensor.Download(s, c.view))(t); !slices.Equal(got, c.want) || !slices.Equal(c.view.Shape(), c.shape) {
			t.Errorf("%s: %v holds %v, want %v in the shape %v", name, c.view, got, c.want, c.shape)
		}
	}
}

// offsets returns where each element of a view is, in row-major order.
func offsets[T any](x *tensor.Tensor[T]) (list []int) {
	strides := x.Strides()
	for at := range tensortest.Positions(x.Shape()) {
		offset := 0
		for axis, i := range at {
			offset += i * strides[axis]
		}
		list = append(list, offset)
	}
	return list
}

func TestReshapeViewsWheneverStridesCan(t *testing.T) {
	_, s := gt.Open(t)
	buf := gt.Own(cuda.Alloc[int32](s, 1<<16))(t)
	rng, viewed := rand.New(rand.NewPCG(1, 1)), 0
	factor := func(primes []int) []int {
		shape := slices.Repeat([]int{1}, 1+rng.IntN(4))
		for _, p := range primes {
			shape[rng.IntN(len(shape))] *= p
		}
		return shape
	}
	const tries = 5000
	for range tries {
		primes := []int{2, 2, 3, 2, 3}[:rng.IntN(6)]
		old, shape := tensortest.Scattered(rng, factor(primes)...).Repeating(rng), factor(primes)
		x := tensor.Strided(buf, old.Shape, old.Strides)
		// If any strides do, they are the offsets of one step along each axis.
		want, strides := offsets(x), tensortest.Packed(0, shape...).Strides
		for axis := range strides {
			strides[axis] = want[strides[axis]%len(want)] * min(shape[axis]-1, 1)
		}
		possible := slices.Equal(offsets(tensor.Strided(buf, shape, strides)), want)
		if y := x.Reshape(shape...); (y.Err() == nil) != possible || possible && !slices.Equal(offsets(y), want) {
			t.Fatalf("%v as %v gave %v; the strides %v would do: %v", x, shape, y, strides, possible)
		} else if possible {
			viewed++
		}
	}
	if viewed < tries/10 || viewed > tries*9/10 {
		t.Errorf("%d of %d could be viewed", viewed, tries)
	}
}

func TestBadViewsCarryTheirError(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, counting(6), 2, 3))(t)
	buf := gt.Get(x.Buffer())(t)
	for want, view := range map[string]*tensor.Tensor[int32]{
		"(0, 0) does not name each axis":           x.Permute(0, 0),
		"(1) does not name each axis":              x.Permute(1),
		"(0, 2) does not name":                     x.Permute(0, 2),
		"(2, 3) has no axis -3":                    x.Slice(-3, 0, 1),
		"[2:4] is out of range for axis 1":         x.Slice(1, 2, 4).T().Reshape(-1),
		"the step 0":                               x.Step(0, 0),
		"2 is out of range for axis 0":             x.Index(0, 2),
		"() has no axis 0":                         x.Index(0, 0).Index(0, 0).Index(0, 0),
		"not axis 1 twice":                         x.Diagonal(1, -1),
		"(2, 3) does not broadcast to (3)":         x.Broadcast(3),
		"(2, 3) does not broadcast to (4, 3)":      x.Broadcast(4, 3),
		"overflows":                                x.Broadcast(1<<40, 1<<40, 2, 3),
		"65 axes":                                  x.Reshape(slices.Repeat([]int{1}, 65)...),
		"do not make the shape (4, -1)":            x.Reshape(4, -1),
		"do not make the shape (0, -1)":            x.Slice(0, 0, 0).Reshape(0, -1),
		"negative extent":                          x.Reshape(-1, -1),
		"clone it first":                           x.T().Reshape(6),
		"6 elements cannot hold the shape (7)":     tensor.View(buf, 7),
		"cannot hold the shape (3, 3)":             tensor.Strided(buf, []int{3, 3}, []int{math.MaxInt, math.MaxInt}),
		"needs 1 strides, none negative, not (-1)": tensor.Strided(buf, []int{2}, []int{-1}),
		"buffer is nil":                            tensor.View[int32](nil),
		"tensor is nil":                            (*tensor.Tensor[int32])(nil).T(),
	} {
		gt.Refused(t, gt.Err(tensor.Download(s, view)), cuda.ErrInvalid, want)
	}
	gt.Refused(t, gt.Err(tensor.Upload(s, counting(6), 4, 2)), cuda.ErrInvalid, "tensor.Upload", "(4, 2) has 8 elements, and the slice 6")
	gt.Refused(t, gt.Err(tensor.Alloc[int32](s, 2, -1)), cuda.ErrInvalid, "negative")
	gt.Refused(t, gt.Err(tensor.Alloc[string](s, 2)), cuda.ErrInvalid, "string")
	gt.Refused(t, gt.Err(tensor.Download(s, x.Broadcast(1<<50, 2, 3))), cuda.ErrOutOfMemory)
	for _, zero := range []*tensor.Tensor[int32]{nil, {}} {
		if zero.Rank()+zero.Len()+len(zero.Shape()) != 0 || zero.IsContiguous() || zero.Close() != nil || gt.Err(zero.Buffer()) == nil {
			t.Errorf("%v is usable", zero)
		}
	}
}

func TestOnlyTheOwnerClosesMemory(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Get(tensor.Upload(s, counting(6), 2, 3))(t)
	row, other := x.Index(0, 1), x.Index(0, 1)
	gt.Do(t, row.Close())
	gt.Refused(t, gt.Err(tensor.Download(s, row)), cuda.ErrClosed, "tensor is closed")
	gt.Holds(t, s, gt.Get(other.Buffer())(t), 3, 4, 5)

	clone := gt.Own(tensor.Clone(s, x.T()))(t)
	gt.Do(t, x.Close(), x.Close())
	gt.Refused(t, gt.Err(tensor.Download(s, other)), cuda.ErrClosed)
	gt.Holds(t, s, gt.Get(clone.Buffer())(t), 0, 3, 1, 4, 2, 5)
}
