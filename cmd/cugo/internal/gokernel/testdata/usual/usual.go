// Package usual has kernels in the styles that people write, for a test that their ordinary
// launches get the fast entry.
package usual

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/cugo/cugo/gpu"
)

//cugo:kernel
func strided(c, a, b []float32, n int) {
	for i := gpu.GlobalIdx().X; i < n; i += gpu.GlobalDim().X {
		c[i] = a[i] + b[i]
	}
}

//cugo:kernel
func naiveProduct(c, a, b []float32, m, n, k int) {
	row, col := gpu.GlobalIdx().Y, gpu.GlobalIdx().X
	if row >= m || col >= n {
		return
	}
	var sum float32
	for i := range k {
		sum += a[row*k+i] * b[i*n+col]
	}
	c[row*n+col] = sum
}

//cugo:kernel
func rowProduct(y, a, x []float32, cols int) {
	row := gpu.GlobalIdx().X
	if row >= len(y) {
		return
	}
	var sum float32
	for j, v := range a[row*cols : (row+1)*cols] {
		sum += v * x[j]
	}
	y[row] = sum
}

//cugo:kernel
func tiled(c, a, b []float32, n int) {
	as, bs := gpu.Shared[[32][32]float32](), gpu.Shared[[32][32]float32]()
	t := gpu.ThreadIdx()
	row, col := gpu.BlockIdx().Y*32+t.Y, gpu.BlockIdx().X*32+t.X
	var sum float32
	for k0 := 0; k0 < n; k0 += 32 {
		as[t.Y][t.X] = a[row*n+k0+t.X]
		bs[t.Y][t.X] = b[(k0+t.Y)*n+col]
		gpu.SyncThreads()
		for k := range 32 {
			sum += as[t.Y][k] * bs[k][t.X]
		}
		gpu.SyncThreads()
	}
	c[row*n+col] = sum
}

//cugo:kernel
func treeSum(out, in []float32) {
	s := gpu.Shared[[256]float32]()
	t, i := gpu.ThreadIdx().X, gpu.GlobalIdx().X
	s[t] = 0
	if i < len(in) {
		s[t] = in[i]
	}
	gpu.SyncThreads()
	for half := gpu.BlockDim().X / 2; half > 0; half >>= 1 {
		if t < half {
			s[t] += s[t+half]
		}
		gpu.SyncThreads()
	}
	if t == 0 {
		out[gpu.BlockIdx().X] = s[0]
	}
}

//cugo:kernel
func stepScan(out, in []int32) {
	s := gpu.DynamicShared[int32]()
	t, i := gpu.ThreadIdx().X, gpu.GlobalIdx().X
	s[t] = in[i]
	gpu.SyncThreads()
	for d := 1; d < gpu.BlockDim().X; d *= 2 {
		var before int32
		if t >= d {
			before = s[t-d]
		}
		gpu.SyncThreads()
		s[t] += before
		gpu.SyncThreads()
	}
	out[i] = s[t]
}

//cugo:kernel
func treeScan(out, in []int32) {
	s := gpu.Shared[[512]int32]()
	t, base := gpu.ThreadIdx().X, gpu.BlockIdx().X*512
	s[2*t], s[2*t+1] = in[base+2*t], in[base+2*t+1]
	offset := 1
	for d := 256; d > 0; d /= 2 {
		gpu.SyncThreads()
		if t < d {
			s[offset*(2*t+2)-1] += s[offset*(2*t+1)-1]
		}
		offset *= 2
	}
	if t == 0 {
		s[511] = 0
	}
	for d := 1; d < 512; d *= 2 {
		offset /= 2
		gpu.SyncThreads()
		if t < d {
			a, b := offset*(2*t+1)-1, offset*(2*t+2)-1
			s[a], s[b] = s[b], s[a]+s[b]
		}
	}
	gpu.SyncThreads()
	out[base+2*t], out[base+2*t+1] = s[2*t], s[2*t+1]
}

// A Grid is a box of points.
type Grid struct {
	Data       []float32
	Nx, Ny, Nz int
}

func (g Grid) at(x, y, z int) *float32 { return &g.Data[(z*g.Ny+y)*g.Nx+x] }

//cugo:kernel
func stencil3(out []float32, g Grid) {
	p := gpu.GlobalIdx()
	if p.X >= g.Nx || p.Y >= g.Ny || p.Z >= g.Nz {
		return
	}
	if p.X == 0 || p.Y == 0 || p.Z == 0 || p.X == g.Nx-1 || p.Y == g.Ny-1 || p.Z == g.Nz-1 {
		return
	}
	out[(p.Z*g.Ny+p.Y)*g.Nx+p.X] = *g.at(p.X-1, p.Y, p.Z) + *g.at(p.X+1, p.Y, p.Z) + *g.at(p.X, p.Y-1, p.Z) + *g.at(p.X, p.Y+1, p.Z) +
		*g.at(p.X, p.Y, p.Z-1) + *g.at(p.X, p.Y, p.Z+1) - 6**g.at(p.X, p.Y, p.Z)
}

//cugo:kernel
func life(next, cells []uint8, w, h int) {
	i := gpu.GlobalIdx().X
	if i >= w*h {
		return
	}
	x, y := i%w, i/w
	var n uint8
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			n += cells[(y+dy+h)%h*w+(x+dx+w)%w]
		}
	}
	next[i] = 0
	if n == 3 || n == 4 && cells[i] == 1 {
		next[i] = 1
	}
}

//cugo:kernel
func filter(out, in, taps []float32) {
	i := gpu.GlobalIdx().X
	if i >= len(out) {
		return
	}
	var sum float32
	for k, tap := range taps {
		if j := i + k - len(taps)/2; j >= 0 && j < len(in) {
			sum += tap * in[j]
		}
	}
	out[i] = sum
}

//cugo:kernel
func layerNorm(out, in, scale, bias []float32, cols int) {
	row := gpu.BlockIdx().X
	x, y := in[row*cols:][:cols], out[row*cols:][:cols]
	var sum, squares float32
	for j := gpu.ThreadIdx().X; j < cols; j += gpu.BlockDim().X {
		sum += x[j]
		squares += x[j] * x[j]
	}
	mean := gpu.BlockSum(sum) / float32(cols)
	r := gpu.Rsqrt(gpu.BlockSum(squares)/float32(cols) - mean*mean + 1e-5)
	for j := gpu.ThreadIdx().X; j < cols; j += gpu.BlockDim().X {
		v := (x[j] - mean) * r * scale[j]
		if len(bias) > 0 {
			v += bias[j]
		}
		y[j] = v
	}
}

//cugo:kernel
func warpRows(y []float32, starts, cols []int32, values, x []float32) {
	row, lane := gpu.GlobalIdx().X/32, gpu.ThreadIdx().X%32
	if row >= len(y) {
		return
	}
	var sum float32
	for j := int(starts[row]) + lane; j < int(starts[row+1]); j += 32 {
		sum += values[j] * x[cols[j]]
	}
	for d := 16; d > 0; d /= 2 {
		sum += gpu.ShuffleDown(sum, d)
	}
	if lane == 0 {
		y[row] = sum
	}
}

//cugo:kernel
func tiledBodies(ax []float32, bodies [][4]float32) {
	tile := gpu.Shared[[256][4]float32]()
	i, t := gpu.GlobalIdx().X, gpu.ThreadIdx().X
	me := bodies[i]
	var a float32
	for start := 0; start < len(bodies); start += gpu.BlockDim().X {
		tile[t] = bodies[start+t]
		gpu.SyncThreads()
		for j := range gpu.BlockDim().X {
			dx, dy, dz := tile[j][0]-me[0], tile[j][1]-me[1], tile[j][2]-me[2]
			r := 1 / float32(math.Sqrt(float64(dx*dx+dy*dy+dz*dz+0.01)))
			a += dx * tile[j][3] * r * r * r
		}
		gpu.SyncThreads()
	}
	ax[i] = a
}

//cugo:kernel
func nearest(labels []int32, points, centres []float32, dims int) {
	i := gpu.GlobalIdx().X
	if i >= len(labels) {
		return
	}
	best, least := 0, float32(math.MaxFloat32)
	for c := range len(centres) / dims {
		var d float32
		for k := range dims {
			diff := points[i*dims+k] - centres[c*dims+k]
			d += diff * diff
		}
		if d < least {
			best, least = c, d
		}
	}
	labels[i] = int32(best)
}

//cugo:kernel
func search(found []int32, sorted, keys []int32) {
	if i := gpu.GlobalIdx().X; i < len(keys) {
		at, _ := slices.BinarySearch(sorted, keys[i])
		found[i] = int32(at)
	}
}

//cugo:kernel
func darts(hits []int32, seed uint64, throws int) {
	i := gpu.GlobalIdx().X
	random := rand.NewPCG(seed, uint64(i))
	n := 0
	for range throws {
		r := random.Uint64()
		if x, y := float32(uint32(r))*0x1p-32, float32(uint32(r>>32))*0x1p-32; x*x+y*y < 1 {
			n++
		}
	}
	hits[i] = int32(n)
}

//cugo:kernel
func hash(out, in []uint32) {
	if i := gpu.GlobalIdx().X; i < len(in) {
		h := in[i]
		for round := range 64 {
			h = bits.RotateLeft32(h*0x9e3779b1+uint32(round), 13) ^ h>>15
		}
		out[i] = h
	}
}

//cugo:kernel
func grey(out, rgb []uint8) {
	if i := gpu.GlobalIdx().X; i < len(out) {
		out[i] = uint8((77*int(rgb[3*i]) + 150*int(rgb[3*i+1]) + 29*int(rgb[3*i+2])) >> 8)
	}
}

//cugo:kernel
func embed(out, table []float32, ids []int32, width int) {
	if i := gpu.GlobalIdx().X; i < len(out) {
		out[i] = max(table[int(ids[i/width])*width+i%width], 0)
	}
}

//cugo:kernel
func columnSums(out, a []float32, rows int) {
	col := gpu.GlobalIdx().X
	if col >= len(out) {
		return
	}
	var sum float32
	for r, at := 0, col; r < rows; r, at = r+1, at+len(out) {
		sum += a[at]
	}
	out[col] = sum
}

//cugo:kernel
func chunks(out, in []float32, size int) {
	i := gpu.GlobalIdx().X
	if i >= len(out) {
		return
	}
	peak := float32(-math.MaxFloat32)
	for j := i * size; j < min((i+1)*size, len(in)); j++ {
		peak = max(peak, in[j])
	}
	out[i] = peak
}

//cugo:kernel
func accumulate(c, a, b []float32, n int) {
	row, col := gpu.GlobalIdx().Y, gpu.GlobalIdx().X
	if row < n && col < n {
		for k := range n {
			c[row*n+col] += a[row*n+k] * b[k*n+col]
		}
	}
}

//cugo:kernel
func bitonic(keys []int32, j, k int) {
	i := gpu.GlobalIdx().X
	if other := i ^ j; other > i && (keys[i] > keys[other]) == (i&k == 0) {
		keys[i], keys[other] = keys[other], keys[i]
	}
}

//cugo:kernel
func binned(counts []uint32, x []float32, low, scale float32) {
	for i := gpu.GlobalIdx().X; i < len(x); i += gpu.GlobalDim().X {
		bin := int((x[i] - low) * scale)
		if bin < 0 {
			bin = 0
		} else if bin >= len(counts) {
			bin = len(counts) - 1
		}
		gpu.AtomicAdd(&counts[bin], 1)
	}
}

//cugo:kernel
func narrow(out, in []float32, w, h int32) {
	x, y := int32(gpu.GlobalIdx().X), int32(gpu.GlobalIdx().Y)
	if x < w && y < h {
		out[x*h+y] = in[y*w+x]
	}
}

var gamma = func() (table [256]float32) {
	for i := range table {
		table[i] = gpu.Exp(float32(math.Log(math.Pow(float64(i+1)/256, 2.2))))
	}
	return table
}()

//cugo:kernel
func lookUp(out []float32, pixels []uint8) {
	if i := gpu.GlobalIdx().X; i < len(pixels) {
		out[i] = gamma[pixels[i]]
	}
}
