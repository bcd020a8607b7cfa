package cublas_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcublas"
)

func TestFillMode(t *testing.T) {
	if got := fmt.Sprint(cublas.FillMode(libcublas.CUBLAS_FILL_MODE_LOWER), cublas.FillMode(1), cublas.FillMode(2), cublas.FillMode(7), cublas.Right, cublas.Unit); got != "Lower Upper Full FillMode(7) Right Unit" {
		t.Error(got)
	}
	for text, want := range map[string]cublas.FillMode{"L": 0, "l": 0, "U": 1, "u": 1, "Lower": 0, "Upper": 1, "Full": 2} {
		if got, err := cublas.ParseFillMode(text); got != want || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	gt.Refused(t, gt.Err(cublas.ParseFillMode("X")), cuda.ErrInvalid, `"X"`)
}

func TestViewsPickTheirElements(t *testing.T) {
	_, s := gt.Open(t)
	buf := gt.Own(cuda.Upload(s, []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}))(t)
	v, m, out := cublas.NewVector(buf), cublas.NewMatrix(buf, 3, 4), gt.Own(cuda.Alloc[float32](s, 12))(t)
	b := cublas.NewBatch(buf, 2, 2, 2, cublas.WithStride(3))
	for _, c := range []struct {
		x    cublas.Vector[float32]
		want []float32
	}{
		{v.Slice(2, 9).Step(3), []float32{2, 5, 8}},
		{v.Step(-5), []float32{10, 5, 0}},
		{v.Step(-1).Slice(1, 3), []float32{10, 9}},
		{v.Step(-1).Step(5), []float32{11, 6, 1}},
		{v.Step(-1).Step(-5), []float32{1, 6, 11}},
		{v.Step(math.MinInt), []float32{0}},
		{m.Diagonal(), []float32{0, 5, 10}},
		{m.T().Slice(1, 4, 0, 2).Diagonal(), []float32{1, 6}},
		{m.Col(1).Slice(1, 3), []float32{5, 9}},
		{cublas.NewMatrix(buf, 2, 3, cublas.ColMajor(), cublas.WithStride(5)).Row(1), []float32{1, 6, 11}},
		{b.At(1).Col(1), []float32{7, 10}},
		{cublas.BatchOf(b.At(1), b.At(0)).T().Slice(1, 2, 0, 2).At(0).Row(0), []float32{7, 10}},
	} {
		part := gt.Get(out.Slice(0, len(c.want)))(t)
		gt.Do(t, cublas.Copy(s, c.x, cublas.NewVector(part)))
		gt.Holds(t, s, part, c.want...)
	}
}

func TestBadOperandsAreRefused(t *testing.T) {
	_, s := gt.Open(t)
	buf, other := gt.Own(cuda.Upload(s, slices.Repeat([]float32{1}, 16)))(t), gt.Own(cuda.Upload(s, make([]float32, 16)))(t)
	m, v, first := cublas.NewMatrix(buf, 4, 4), cublas.NewVector(buf), gt.Get(buf.Slice(0, 1))(t)
	c, quarters, ints := cublas.NewMatrix(other, 4, 4), cublas.NewBatch(other, 4, 2, 2), gt.Own(cuda.Alloc[int32](s, 4))(t)
	corner := m.Slice(0, 2, 0, 2)
	z, w := cublas.NewMatrix(one[complex64](t, s, 1), 1, 1), cublas.NewMatrix(one[complex64](t, s, 1), 1, 1)
	h, i8, i32 := cublas.NewMatrix(one(t, s, half.Float16{}), 1, 1), cublas.NewMatrix(one[int8](t, s, 0), 1, 1), cublas.NewMatrix(ints, 1, 1)
	e4, e5, plan := cublas.NewMatrix(one(t, s, half.E4M3{}), 1, 1), cublas.NewMatrix(one(t, s, half.E5M2{}), 1, 1), new(cublas.Plan)
	for want, err := range map[string]error{
		"A is 4×4, B is 3×4 and C is 4×4":             cublas.Gemm(s, 1, m, m.Slice(0, 3, 0, 4), 0, c),
		"cannot hold a 5×4":                           cublas.Gemm(s, 1, cublas.NewMatrix(buf, 5, 4).T(), m, 0, c),
		"cannot hold a -1×4":                          cublas.Gemm(s, 1, m, cublas.NewMatrix(buf, -1, 4), 0, c),
		"hold a 4294967296×4294967296":                cublas.Gemm(s, 1, m, m, 0, cublas.NewMatrix(buf, 1<<32, 1<<32)),
		"the stride 3 does not suit a 4×4":            cublas.Gemm(s, 1, cublas.NewMatrix(buf, 4, 4, cublas.WithStride(3)), m, 0, c),
		"4×4 matrix with the stride 5":                cublas.Gemm(s, 1, cublas.NewMatrix(buf, 4, 4, cublas.WithStride(5)), m, 0, c),
		"[0:5, 0:1] is out of range":                  cublas.Gemm(s, 1, m.Slice(0, 5, 0, 1), m, 0, c),
		"A: the buffer is nil":                        cublas.Gemm(s, 1, cublas.Matrix[float32]{}, m, 0, c),
		"C (4×4) overlaps A (4×4)":                    cublas.Gemm(s, 1, m, c.T(), 0, m),
		"C (4×4) overlaps B (4×4)":                    cublas.Geam(s, 1, m, 1, c.T(), c),
		"C: a result cannot be a conjugated":          cublas.Gemm(s, 1, z, z, 0, w.H()),
		"cannot be conjugated":                        cublas.Scal(s, 1, z.H().Row(0)),
		"x is 16 long and y is 4 long":                cublas.Axpy(s, 1, v, c.Row(0)),
		"y: [0:4, 4:5] is out of range":               cublas.Copy(s, m.Row(0), m.Col(4)),
		"[3:2] is out of range for 16":                cublas.Scal(s, 1, v.Slice(3, 2)),
		"the step is 0":                               cublas.Scal(s, 1, v.Step(0)),
		"y (4 long) overlaps x (4 long)":              cublas.Axpy(s, 1, m.Row(1), m.Col(2)),
		"y (16 long) overlaps x (16 long)":            cublas.Copy(s, v, v.Step(-1)),
		"alpha is (0+1i), but must be real":           cublas.Scal(s, 1i, v),
		"beta is (1+1i), but must be real":            cublas.Her2k(s, cublas.Lower, 1i, z, z, 1+1i, w),
		"alpha has 16 elements":                       cublas.Scal(s, buf, v),
		"alpha: the buffer is nil":                    cublas.Scal(s, (*cuda.Buffer[float32])(nil), v),
		"alpha lies inside x":                         cublas.Scal(s, first, v),
		"dst (1 long) overlaps x":                     cublas.DotTo(s, first, v, v),
		"float32 elements cannot go in a float64":     cublas.Nrm2To(s, one[float64](t, s, 0), v),
		"the stream is nil":                           cublas.Scal(nil, 1, v),
		"must be Lower or Upper, not Full":            cublas.Syrk(s, cublas.Full, 1, m, 0, c),
		"Lower, Upper or Full, not FillMode(3)":       cublas.Lacpy(s, 3, m, c),
		"Left or Right, not Side(2)":                  cublas.Dgmm(s, 2, m.Row(0), m, c),
		"NonUnit or Unit, not Diag(-1)":               cublas.Trsv(s, cublas.Lower, -1, m, c.Row(0)),
		"A is 4×3, x is 3 long and y is 4 long":       cublas.Symv(s, cublas.Lower, 1, m.Slice(0, 4, 0, 3), v.Slice(0, 3), 0, c.Row(0)),
		"band (1 below, 1 above) is not one triangle": cublas.Tbmv(s, cublas.Unit, cublas.NewBand(buf, 4, 4, 1, 1), c.Row(0)),
		"cannot hold a 4×4 band (2 below, 2 above)":   cublas.Gbmv(s, 1, cublas.NewBand(buf, 4, 4, 2, 2), m.Row(0), 0, c.Row(0)),
		"cannot hold a 4×4 band (-1 below":            cublas.Sbmv(s, 1, cublas.NewBand(buf, 4, 4, -1, 1), m.Row(0), 0, c.Row(0)),
		"cannot hold a 6×6 packed":                    cublas.Tpmv(s, cublas.Unit, cublas.NewPacked(buf, cublas.Lower, 6), v),
		"A is 3×3 packed and x is 4 long":             cublas.Tpsv(s, cublas.Unit, cublas.NewPacked(buf, cublas.Lower, 3), c.Row(0)),
		"cannot hold 5 of 2×2":                        cublas.GemmBatched(s, 1, cublas.NewBatch(buf, 5, 2, 2), corner, 0, quarters),
		"A is 3 of 2×2, B is 2×2 and C is 4 of 2×2":   cublas.GemmBatched(s, 1, cublas.NewBatch(buf, 3, 2, 2), corner, 0, quarters),
		"matrices of C (2 of 2×2) overlap each other": cublas.GemmBatched(s, 1, corner, corner, 0, quarters.At(0).Repeat(2, 3)),
		"matrices of C (9 of 2×2) overlap each other": cublas.GemmBatched(s, 1, corner, corner, 0, quarters.At(0).Repeat(9, 0)),
		"C (2 of 2×2) overlaps A (2 of 2×2)":          cublas.GemmBatched(s, 1, quarters.At(0).Repeat(2, 8), corner, 0, cublas.BatchOf(quarters.At(1), quarters.At(2))),
		"matrix 1 (2×2, stride 4) differs":            cublas.GemmBatched(s, 1, corner, corner, 0, cublas.BatchOf(quarters.At(0), corner)),
		"list of matrices is empty":                   cublas.GemmBatched(s, 1, corner, corner, 0, cublas.BatchOf[float32]()),
		"has no matrix 4":                             cublas.Gemm(s, 1, corner, corner, 0, quarters.At(4)),
		"A: it must be a Matrix or a Batch":           cublas.GemmBatched(s, 1, nil, corner, 0, quarters),
		"pivots has 4 elements, not 8":                cublas.GetrfBatched(s, quarters, ints, ints),
		"A is 4 of 1×2, B is 4 of 1×2":                cublas.GelsBatched(s, quarters.Slice(0, 1, 0, 2), quarters.Slice(1, 2, 0, 2), ints),
		"half.Float16 that gives int32":               cublas.GemmMixed(s, 1, h, h, 0, i32),
		"alpha is 1.5, but must be an int32":          cublas.GemmMixed(s, 1.5, i8, i8, 0, i32),
		"buffer of float32, and these operands need":  cublas.GemmMixed(s, first, i8, i8, 0, i32),
		"FP8 needs Matmul":                            cublas.GemmMixed(s, 1, e4, e4, 0, h),
		"no product of half.E5M2 and half.E5M2":       cublas.Matmul(s, plan, 1, e5, e5, 0, h),
		"beta must be the number 0":                   cublas.Matmul(s, plan, 1, e4, e4, 1, cublas.NewMatrix(one(t, s, half.E4M3{}), 1, 1)),
		"unknown Activation(9)":                       cublas.Matmul(s, &cublas.Plan{Activation: 9}, 1, m, m, 0, c),
		"65 candidates":                               cublas.Matmul(s, &cublas.Plan{Candidates: 65}, 1, m, m, 0, c),
		"the bias has 16 elements, not 4":             cublas.Matmul(s, plan, 1, m, m, 0, c, cublas.WithBias(v)),
		"the bias is half.Float16, and":               cublas.Matmul(s, plan, 1, m, m.Slice(0, 4, 0, 1), 0, c.Slice(0, 4, 0, 1), cublas.WithBias(h.Row(0))),
		"the bias is given twice":                     cublas.Matmul(s, plan, 1, m, m, 0, c, cublas.WithBias(m.Row(0)), cublas.WithBias(m.Row(0))),
		"the bias (4 long) overlaps C":                cublas.Matmul(s, plan, 1, m, m, 0, c, cublas.WithBias(c.Row(0))),
		"A's scale is only for FP8":                   cublas.Matmul(s, plan, 1, m, m, 0, c, cublas.WithScaleA(first)),
		"complex64 takes no bias or activation":       cublas.Matmul(s, &cublas.Plan{Activation: cublas.ReLU}, 1, z, z, 0, w),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
	gt.Holds(t, s, other, make([]float32, 16)...)
	// Blocks of one matrix interleave without overlapping.
	gt.Do(t, cublas.Gemm(s, 1, m.Slice(2, 4, 0, 2), m.Slice(0, 2, 2, 4), 1, m.Slice(2, 4, 2, 4)))
	gt.Holds(t, s, buf, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 3, 1, 1, 3, 3)
	list := cublas.BatchOf(corner)
	gt.Do(t, buf.Close())
	gt.Refused(t, cublas.Scal(s, 1, v), cuda.ErrClosed)
	gt.Refused(t, cublas.GemmBatched(s, 1, list, list, 0, quarters), cuda.ErrClosed, "A: matrix 0")
}

func TestZeroViewsDoNotPanic(t *testing.T) {
	var m cublas.Matrix[complex64]
	var b cublas.Batch[float32]
	for _, err := range []error{
		m.H().Slice(0, 0, 0, 0).Err(), m.Diagonal().Step(2).Slice(0, 0).Err(), m.Repeat(2, 1).Err(), b.H().At(0).Row(0).Err(), cublas.BatchOf(m).Err(),
		cublas.NewBatch[float32](nil, 1, 1, 1).Err(), cublas.Band[float32]{}.H().Err(), cublas.Packed[float32]{}.H().Err(), cublas.NewVector[int8](nil).Err(),
	} {
		if err == nil {
			t.Error("a view of nothing has no error")
		}
	}
}
