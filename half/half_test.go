package half_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/sim/fp"
)

// check compares every value, and all around every tie, with the simulator's
// arithmetic, which is held to a GPU's.
func check[T half.Float](t *testing.T, format fp.Format, saturates bool) {
	all := make([]T, 2*format.Sign())
	for i := range all {
		if _, err := binary.Decode(binary.LittleEndian.AppendUint16(nil, uint16(i)), binary.LittleEndian, &all[i]); err != nil {
			t.Fatal(err)
		}
	}
	values := make([]float32, len(all)+1)
	if n := half.Decode(values, all); n != len(all) {
		t.Fatal(n, " were decoded")
	}
	inputs := []float64{math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat32, math.SmallestNonzeroFloat64, math.NaN()}
	for i, x := range all {
		want := format.Value(uint64(i))
		if got := fmt.Sprint(values[i]); got != fmt.Sprint(float32(want)) || got != fmt.Sprint(x) {
			t.Fatalf("%#x is %s and prints as %v, want %v", i, got, x, want)
		}
		next := float64(values[i+1])
		if math.IsNaN(next) || math.IsInf(next, 0) {
			next = 2*want - float64(values[i-1])
		}
		tie := (want + next) / 2
		inputs = append(inputs, want, tie, math.Nextafter(tie, 0), math.Nextafter(tie, 2*tie), tie*(1+0x1p-23), tie*(1-0x1p-23), rand.New(rand.NewPCG(uint64(i), 0)).NormFloat64()*want)
	}
	for _, x := range inputs {
		got, want := reflect.ValueOf(half.From[T](x)).FieldByName("Bits").Uint(), format.Round(x, fp.Nearest)
		if saturates {
			want = format.Saturate(want)
		}
		if math.IsNaN(x) && !format.IsNaN(got) || !math.IsNaN(x) && got != want {
			t.Fatalf("%x became %#x, want %#x", x, got, want)
		}
	}
}

func TestEveryValueAndTie(t *testing.T) {
	check[half.Float16](t, fp.Half, false)
	check[half.BFloat16](t, fp.BFloat, false)
	check[half.E4M3](t, fp.E4M3, true)
	check[half.E5M2](t, fp.E5M2, true)
}

func ExampleEncode() {
	weights := make([]half.BFloat16, 3)
	half.Encode(weights, []float32{1, 0.1, 257, 99})
	fmt.Println(weights, half.From[half.Float16](1e5), half.From[half.E4M3](1e5))
	// Output: [1 0.100097656 256] +Inf 448
}

func benchmark[T half.Float](b *testing.B) {
	wide, narrow := make([]float32, 1<<16), make([]T, 1<<16)
	for i := range wide {
		wide[i] = float32(rand.NormFloat64())
	}
	half.Encode(narrow, wide)
	for name, f := range map[string]func(){"encode": func() { half.Encode(narrow, wide) }, "decode": func() { half.Decode(wide, narrow) }} {
		b.Run(fmt.Sprintf("%s/%T", name, narrow[0]), func(b *testing.B) {
			for b.Loop() {
				f()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(wide)), "ns/element")
		})
	}
}

func BenchmarkSlices(b *testing.B) {
	benchmark[half.Float16](b)
	benchmark[half.BFloat16](b)
	benchmark[half.E4M3](b)
}
