package conformance

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/sim/fp"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// onOneWarp runs a kernel of matrices.cu on copies of the arrays, and returns the last of them.
func onOneWarp(t *testing.T, s *cuda.Stream, name string, arrays ...[]byte) []byte {
	t.Helper()
	var args []any
	var last *cuda.Buffer[byte]
	for _, data := range arrays {
		last = gt.Own(cuda.Upload(s, data))(t)
		args = append(args, last.Raw())
	}
	m := gt.Own(s.Device().LoadModule(read(t, "matrices.ptx")))(t)
	gt.Do(t, gt.Get(m.Kernel(name))(t).Launch(s, line(1, 32), args...))
	return gt.Get(cuda.Download(s, last))(t)
}

func encode(f fp.Format, values []float64) (data []byte) {
	for _, v := range values {
		data = append(data, binary.LittleEndian.AppendUint64(nil, f.Round(v, fp.Nearest))[:sizeOf(f)]...)
	}
	return data
}

func sizeOf(f fp.Format) int {
	if f == fp.Single {
		return 4
	}
	return 2
}

func mustBe(t *testing.T, got result, want []byte) {
	t.Helper()
	if text := got.differences(want); text != "" {
		t.Error(text)
	}
}

// The elements are small integers, so every sum is exact.
func TestMatrixProducts(t *testing.T) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 8)
	g := generator(1)
	random := func(n int) (values []float64) {
		for range n {
			values = append(values, float64(g.next()%17)-8)
		}
		return values
	}
	for name, c := range map[string]struct {
		k           int
		factor, sum fp.Format
	}{
		"k8_f16_f32": {8, fp.Half, fp.Single}, "k8_bf16_f32": {8, fp.BFloat, fp.Single}, "k8_f16_f16": {8, fp.Half, fp.Half},
		"k16_f16_f32": {16, fp.Half, fp.Single}, "k16_bf16_f32": {16, fp.BFloat, fp.Single}, "k16_f16_f16": {16, fp.Half, fp.Half},
	} {
		t.Run(name, func(t *testing.T) {
			a, b, sums := random(16*16), random(8*16), random(16*8)
			got := onOneWarp(t, s, name, encode(c.factor, a), encode(c.factor, b), encode(c.sum, sums))
			for i := range sums {
				for j := range c.k {
					sums[i] += a[i/8*16+j] * b[i%8*16+j]
				}
			}
			mustBe(t, result{data: got, size: sizeOf(c.sum), format: c.sum}, encode(c.sum, sums))
		})
	}
}

func TestTensorCoresCutTheirTermsShort(t *testing.T) {
	dev, s := gt.Open(t)
	if major, _ := dev.ComputeCapability(); major != 9 {
		t.Skip("each generation of GPU keeps another number of bits")
	}
	a, b, sums, want := make([]float64, 16*16), slices.Repeat([]float64{0x1p-12}, 8*16), make([]float64, 16*8), make([]float64, 16*8)
	for row, c := range []struct {
		start, product float64
		count          int
		want           float64
	}{
		{1, 0x1p-25, 16, 1 + 0x1p-21}, // Two bits below a float32's last still count,
		{1, 0x1p-26, 16, 1},           // but no more.
		{1, 0x1p-25, 3, 1},            // The sum is rounded toward zero.
		{-1, -0x1p-25, 7, -1 - 0x1p-23},
		{0, 0x1p-26, 16, 0x1p-22},
	} {
		for j := range c.count {
			a[16*row+j] = c.product / b[0]
		}
		for col := range 8 {
			sums[8*row+col], want[8*row+col] = c.start, c.want
		}
	}
	got := onOneWarp(t, s, "k16_f16_f32", encode(fp.Half, a), encode(fp.Half, b), encode(fp.Single, sums))
	mustBe(t, result{data: got, size: 4, format: fp.Single}, encode(fp.Single, want))
}

func TestTilesMoveBetweenLanes(t *testing.T) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 8)
	const tileBytes = 8 * 8 * 2
	g := generator(2)
	tiles := ints(1, 4*tileBytes).initial(&g)
	transposed := make([]byte, len(tiles))
	for i := range len(tiles) / 2 {
		tile, row, col := i/64, i/8%8, i%8
		copy(transposed[2*(64*tile+8*col+row):], tiles[2*i:][:2])
	}
	want := slices.Concat(tiles, transposed, tiles[:2*tileBytes], transposed[3*tileBytes:])
	mustBe(t, result{data: onOneWarp(t, s, "move_tiles", tiles, make([]byte, len(want))), size: 2}, want)
}

func TestCopiesArriveWithTheirGroups(t *testing.T) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 8)
	g := generator(3)
	want := ints(1, 3*32*16).initial(&g)
	got := onOneWarp(t, s, "copy_in_groups", want, make([]byte, len(want)))
	for thread := range 16 {
		clear(want[16*(64+thread):][thread:16])
	}
	mustBe(t, result{data: got, size: 4}, want)
}
