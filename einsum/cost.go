package einsum

import (
	"math"

	"github.com/cugo/cugo/internal/dtype"
)

// These figures estimate the time of an arrangement, in seconds. They were fitted to timings
// on an H200, as were those with which package kernels estimates its times.
const (
	gemmCallTime   = 12e-6    // on the host
	launchTime     = 6e-6     // of any kernel on the device, and of a copy on the host too
	gemmByteTime   = 0.36e-12 // for each byte of the three matrices
	copyByteTime   = 0.6e-12
	vectorRowsTime = 0.6e-9 // for eight rows of a product with a vector
	termTime       = 15e-9  // The products of a batch are not split along k, and each term takes at least this.
	tileOverhead   = 22     // in terms, for starting a tile and storing it
	halfBusyTiles  = 84     // A batch with so many tiles of 64×64 runs at half speed.
)

func roundUp(n int, unit float64) float64 { return math.Ceil(float64(n)/unit) * unit }

// onTensorCores reports whether cuBLAS multiplies with reduced precision, and so far faster.
func (c *compiler) onTensorCores() bool {
	return c.elem.Size == 2 || c.tf32 && c.elem.Real() == dtype.F32
}

// tiledSide is a side of a product as cuBLAS's tiles cover it.
func (c *compiler) tiledSide(n int) float64 {
	if n <= 32 && !c.onTensorCores() {
		return 32
	}
	return roundUp(n, 64)
}

// multiplyAddRate returns how many terms cuBLAS sums in a second, when the GPU is full.
func (c *compiler) multiplyAddRate(r *arrangement) (rate float64) {
	const plain, double, tensor, unalignedTensor = 26e12, 32e12, 460e12, 50e12
	switch {
	case c.onTensorCores() && r.aligned(c.elem.Size):
		rate = tensor * 2 / float64(c.elem.Real().Size)
	case c.onTensorCores():
		rate = unalignedTensor
	case c.elem.Real() == dtype.F64:
		rate = double
	case r.termsAreSlowest():
		rate = plain
	default: // The kernel has to turn its tiles.
		rate = plain / 1.07
	}
	if c.elem.IsComplex() {
		rate /= 3
	}
	return rate
}

func (c *compiler) gemmCost(r *arrangement) float64 {
	count, calls := float64(r.batch().extent), float64(r.calls())
	var arithmetic float64
	if r.m.extent == 1 || r.n.extent == 1 {
		arithmetic = count * math.Ceil(float64(r.m.extent*r.n.extent)/8) * vectorRowsTime
	} else {
		m, n := c.tiledSide(r.m.extent), c.tiledSide(r.n.extent)
		arithmetic = count * m * n * (roundUp(r.k.extent, 8) + tileOverhead) / c.multiplyAddRate(r)
		if count > 1 { // A single product is split along k if it has few tiles.
			arithmetic *= 1 + halfBusyTiles/(count*math.Ceil(m/64)*math.Ceil(n/64))
		}
	}
	if count > 1 {
		arithmetic = max(arithmetic, float64(r.k.extent)*termTime)
	}
	var traffic, copying float64
	host := calls * gemmCallTime
	for i, t := range r.used {
		bytes := c.size(t.indices) * float64(c.elem.Size)
		traffic += bytes * gemmByteTime
		if r.copies(i) {
			copying, host = copying+launchTime+bytes*copyByteTime, host+launchTime
		}
	}
	return max(host, copying+calls*launchTime+math.Hypot(calls*arithmetic, traffic))
}
