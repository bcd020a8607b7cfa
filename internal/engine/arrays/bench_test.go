package arrays

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

const benchSize = 1 << 26

// measure reports a call's time on the device, and logs that of each of its kernels. The events
// between those add some microseconds to each.
func (r *rig) measure(b *testing.B, name string, call func(op *core.Op) error) {
	b.Run(name, func(b *testing.B) {
		const calls = 10
		start, end := gt.Own(r.dev.NewEvent())(b), gt.Own(r.dev.NewEvent())(b)
		best := time.Hour
		for b.Loop() {
			gt.Do(b, r.submit(r.s, call), start.Record(r.s))
			for range calls {
				gt.Do(b, r.submit(r.s, call))
			}
			gt.Do(b, end.Record(r.s))
			best = min(best, gt.Get(cuda.Elapsed(b.Context(), start, end))(b)/calls)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(best.Seconds()*1e6, "µs/call")

		var names []string
		events, used := generate(200, func(int) *cuda.Event { return gt.Own(r.dev.NewEvent())(b) }), 0
		gt.Do(b, r.submit(r.s, call)) // It keeps the device busy while the next is queued.
		observe = func(op *core.Op, kernel string) func() {
			record := func() {
				gt.Do(b, libcuda.EventRecord(events[used].Raw(), op.Raw()))
				used++
			}
			names = append(names, kernel)
			record()
			return record
		}
		defer func() { observe = nil }()
		gt.Do(b, r.submit(r.s, call), r.s.Synchronize(b.Context()))
		for i, kernel := range names {
			var ms float32
			gt.Do(b, r.dev.Do(func() error { return libcuda.EventElapsedTime(&ms, events[2*i].Raw(), events[2*i+1].Raw()) }))
			names[i] = fmt.Sprintf("%s %.0f", kernel, 1000*ms)
		}
		b.Log("µs:", strings.Join(names, ", "))
	})
}

// as returns the first elements of an array in another shape.
func (a array[T]) as(shape ...int) strided.Place {
	return strided.Place{Addr: a.Addr, Size: a.Size, Layout: new(strided.RowMajor(shape))}
}

func (r *rig) normal() array[float32] {
	return upload(r, generate(benchSize, func(int) float32 { return float32(r.NormFloat64()) }))
}

func BenchmarkCumulativeSum(b *testing.B) {
	r := openLarge(b)
	x, out := r.normal(), blank[float32](r, benchSize)
	for _, shape := range [][]int{{1, benchSize, 1}, {1 << 14, 1 << 12, 1}, {1 << 23, 8, 1}, {1, 1 << 13, 1 << 13}, {1, 1 << 24, 4}, {1, 4, 1 << 24}, {1, 16, 1 << 22}} {
		r.measure(b, fmt.Sprint(shape), func(op *core.Op) error { return CumulativeSum(op, dtype.F32, out.as(shape...), x.as(shape...), 1) })
	}
}

func BenchmarkSort(b *testing.B) {
	r := openLarge(b)
	x, out, indices := r.normal(), blank[float32](r, benchSize), blank[int64](r, benchSize)
	r.measure(b, "values", func(op *core.Op) error { return Sort(op, dtype.F32, out.Place, strided.Place{}, x.Place, false) })
	for _, length := range []int{benchSize, 8192, 4096, 32} {
		shape := []int{benchSize / length, length}
		r.measure(b, fmt.Sprint("both", shape), func(op *core.Op) error {
			return Sort(op, dtype.F32, out.as(shape...), indices.as(shape...), x.as(shape...), false)
		})
	}
}

func BenchmarkTopK(b *testing.B) {
	r := openLarge(b)
	normal, uniform := r.normal(), upload(r, generate(benchSize, func(int) float32 { return r.Float32() }))
	out, indices := blank[float32](r, benchSize), blank[int64](r, benchSize)
	top := func(name string, x array[float32], rows, length, k int) {
		r.measure(b, fmt.Sprintf("%d of %d×%d %s", k, rows, length, name), func(op *core.Op) error {
			return TopK(op, dtype.F32, out.as(rows, k), indices.as(rows, k), x.as(rows, length), true)
		})
	}
	top("uniform", uniform, 1, benchSize, 100)
	top("constant", filled[float32](r, 1, benchSize), 1, benchSize, 100)
	for _, c := range [][3]int{{1, benchSize, 100}, {4, 1e6, 10}, {1 << 13, 1 << 13, 50}, {1 << 16, 1 << 10, 8}, {1 << 16, 1 << 10, 50}, {1 << 16, 1023, 50}, {1 << 14, 1 << 12, 50}, {1 << 14, 1 << 12, 32}} {
		top("normal", normal, c[0], c[1], c[2])
	}
}

func BenchmarkOthers(b *testing.B) {
	r := openLarge(b)
	x, out, mask := r.normal(), blank[float32](r, benchSize), upload(r, r.mask(benchSize, 0.5))
	r.measure(b, "select half", func(op *core.Op) error { return Select(op, out.as(benchSize/2), x.Place, mask.Place) })
	edges, counts := upload(r, generate(257, func(i int) float32 { return float32(i)/32 - 4 })), blank[int64](r, 256)
	r.measure(b, "histogram", func(op *core.Op) error { return Histogram(op, dtype.F32, counts.Place, x.Place, edges.Place) })
	for _, places := range []int{10, 1 << 20} {
		at := upload(r, generate(1<<24, func(int) int { return r.IntN(places) }))
		r.measure(b, fmt.Sprint("add 2^24 to ", places), func(op *core.Op) error {
			return ScatterAdd(op, dtype.F32, out.as(places), x.as(places), at.Place, x.as(1<<24), 0)
		})
	}
}
