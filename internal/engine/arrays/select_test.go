package arrays

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cugo/cugo/internal/core"
)

// checkSelect selects items of some elements, into room for extra items more than there are.
func checkSelect[T any](r *rig, mask []bool, width, extra int, element func(i int) T) {
	r.Helper()
	x := generate(len(mask)*width, element)
	var items []T
	var places []int64
	for i, chosen := range mask {
		if chosen {
			items, places = append(items, x[i*width:][:width]...), append(places, int64(i))
		}
	}
	n, room := len(places), max(0, len(places)+extra)
	in, m := upload(r, x), upload(r, mask)
	count, out, positions := filled[int64](r, -1), filled(r, element(1), room, width), filled[int64](r, -1, room)
	r.do(func(op *core.Op) error { return Count(op, count.Place, m.Place) })
	r.do(func(op *core.Op) error { return Select(op, out.Place, in.Place, m.Place) })
	r.do(func(op *core.Op) error { return Positions(op, positions.Place, m.Place) })
	what := fmt.Sprintf("%d of %d items of %d %T, with room for %d", n, len(mask), width, *new(T), room)
	count.holds(r, what, []int64{int64(n)})
	out.holds(r, what, slices.Concat(items, make([]T, room*width))[:room*width])
	positions.holds(r, what, slices.Concat(places, make([]int64, room))[:room])
}

func (r *rig) mask(n int, share float64) []bool {
	return generate(n, func(int) bool { return r.Float64() < share })
}

func TestSelection(t *testing.T) {
	r := open(t)
	for _, n := range []int{0, 1, 33, 512, 513, 5000} {
		for _, share := range []float64{0, 0.01, 0.5, 1} {
			checkSelect(r, r.mask(n, share), 1, 0, func(i int) float32 { return float32(i) })
		}
	}
}

func TestSelectionOfEverySizeAndRoom(t *testing.T) {
	r := open(t)
	for _, c := range [][2]int{{1, 300}, {1, -100}, {3, 2}, {3, -2}} {
		mask := r.mask(700, 0.4)
		checkSelect(r, mask, c[0], c[1], func(i int) uint8 { return uint8(i) })
		checkSelect(r, mask, c[0], c[1], func(i int) int16 { return int16(i) })
		checkSelect(r, mask, c[0], c[1], func(i int) int32 { return int32(i) })
		checkSelect(r, mask, c[0], c[1], func(i int) int64 { return int64(i) })
		checkSelect(r, mask, c[0], c[1], func(i int) complex128 { return complex(1, float64(i)) })
	}
	checkSelect(r, nil, 1, 3, func(i int) int32 { return int32(i) })
}

func TestLargeSelection(t *testing.T) {
	r := openLarge(t)
	checkSelect(r, r.mask(1<<25+9, 0.3), 1, 0, func(i int) int32 { return int32(i) })
}
