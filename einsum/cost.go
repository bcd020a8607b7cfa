package einsum

import (
	"math"

	"github.com/cugo/cugo/internal/dtype"
)

// The cuBLAS engine ranks its methods by these rough figures for an H100. Only their
// ratios matter.
const (
	launchTime    = 3e-6
	gemmCallTime  = 6e-6
	bandwidth     = 2.5e12 // bytes a second
	plainRate     = 25e12  // multiply-adds a second
	tensorRate    = 200e12 // the same on tensor cores
	unblockedRate = 0.4e12 // the same in the reduce kernel
	fullTiles     = 264    // of a product, to occupy the GPU
)

// multiplyAdds is the real ones that one term of a sum takes.
func (c *compiler) multiplyAdds() float64 {
	if c.elem.IsComplex() {
		return 4
	}
	return 1
}

func (c *compiler) trafficTime(elements float64) float64 {
	return elements * float64(c.elem.Size) / bandwidth
}

func (c *compiler) sumCost(t task) float64 {
	if t.b == nil {
		return 0 // Nothing competes.
	}
	traffic := c.trafficTime(c.size(t.a.indices) + c.size(t.b.indices) + c.size(t.kept))
	return launchTime + max(1.2*traffic, c.size(t.a.indices|t.b.indices)/unblockedRate)
}

func roundUp(n int, unit float64) float64 { return math.Ceil(float64(n)/unit) * unit }

// tiledSide is a side of a product as cuBLAS's tiles cover it.
func tiledSide(n int) float64 {
	if n <= 96 {
		return roundUp(n, 32)
	}
	return roundUp(n, 64)
}

func (c *compiler) gemmCost(r *arrangement) float64 {
	rate := plainRate
	if c.elem.Size == 2 || c.tf32 && c.elem.Real() == dtype.F32 {
		rate = tensorRate
	}
	count, m, n := float64(r.batch().extent), tiledSide(r.m.extent), tiledSide(r.n.extent)
	if count > 1 { // A single product is split along k if it has few tiles.
		rate *= min(1, count*math.Ceil(m/64)*math.Ceil(n/64)/fullTiles)
	}
	arithmetic := count * m * n * (roundUp(r.k.extent, 8) + 16) * c.multiplyAdds() / rate
	var traffic, copies float64
	for i, t := range r.used {
		if traffic += c.trafficTime(c.size(t.indices)); r.copies(i) {
			copies += launchTime + 2*c.trafficTime(c.size(t.indices))
		}
	}
	calls := float64(r.calls())
	return copies + calls*gemmCallTime + max(calls*arithmetic, traffic)
}
