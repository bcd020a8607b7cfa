package corpus

import (
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/testutil/oracle/twin"
)

type scalars struct {
	Bool       bool
	Int8       int8
	Float64    float64
	Uint16     uint16
	Complex64  complex64
	Half       half.Float16
	Complex128 complex128
	Array      [3]int16
	Padded     padded
}

// byValue takes parameters of every size and alignment.
//
//cugo:kernel
func byValue(out []scalars, t bool, i int8, f float64, u uint16, c complex64, _ struct{}, h half.Float16, z complex128, array [3]int16, p padded, all scalars) {
	array[u%3]++
	out[0] = scalars{t, i, f, u, c, h, z, array, p}
	out[1] = all
}

//cugo:kernel
func byPointer(sum *int, term *point) {
	if term != nil {
		*sum += term.X
	}
	*sum += 100
}

// aliased is right only if its loads and stores stay in order.
//
//cugo:kernel
func aliased(x, y []int32) {
	first := y[0]
	x[0] = first + 1
	x[1] = y[0] + y[1]
	x[2] = y[0] + y[1] + y[2]
	x[3] = y[2] + y[3]
	for i := range x {
		x[i] += y[3]
	}
	copy(x[1:], y)
}

// A matrix is a parameter that holds slices.
type matrix struct {
	Rows, Columns int
	Data          []float32
}

func (m matrix) row(i int) []float32 { return m.Data[i*m.Columns:][:m.Columns] }

//cugo:kernel
func sumRows(sums []float32, m matrix) {
	if i := twin.GlobalIdx().X; i < m.Rows {
		for _, v := range m.row(i) {
			sums[i] += v
		}
	}
}

// farElements writes the elements of data from start on, which may be beyond 32 bits.
//
//cugo:kernel
func farElements(data []uint8, start int) {
	for i := start + twin.GlobalIdx().X; i < len(data); i += twin.GlobalDim().X {
		data[i] = uint8(i % 251)
	}
}
