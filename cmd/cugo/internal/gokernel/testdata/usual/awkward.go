package usual

import "github.com/cugo/cugo/gpu"

// The indices of these kernels are right for reasons that a range does not show at once.

//cugo:kernel
func packed(out, a []float32, n int) {
	i, j := gpu.GlobalIdx().Y, gpu.GlobalIdx().X
	if i < n && j >= i && j < n {
		out[i*n-i*(i-1)/2+j-i] = a[i*n+j]
	}
}

//cugo:kernel
func masked(out, u []float32, fluid []bool, w int) {
	if i := gpu.GlobalIdx().X; i < len(fluid) && fluid[i] {
		out[i] = u[i-w] + u[i+w]
	}
}

//cugo:kernel
func pairs(a []float32) {
	if i := gpu.GlobalIdx().X; i < len(a) && i%2 == 0 {
		a[i], a[i+1] = a[i+1], a[i]
	}
}

//cugo:kernel
func quads(out, in []float32) {
	for i := 4 * gpu.GlobalIdx().X; i < len(in); i += 4 * gpu.GlobalDim().X {
		gpu.StoreVector(out, i, gpu.LoadVector[[4]float32](in, i))
	}
}

//cugo:kernel
func interleaved(out, in []float32) {
	s, t := gpu.DynamicShared[float32](), gpu.ThreadIdx().X
	s[t] = in[gpu.GlobalIdx().X]
	gpu.SyncThreads()
	for d := 1; d < gpu.BlockDim().X; d *= 2 {
		if at := 2 * d * t; at < gpu.BlockDim().X {
			s[at] += s[at+d]
		}
		gpu.SyncThreads()
	}
	if t == 0 {
		out[gpu.BlockIdx().X] = s[0]
	}
}

//cugo:kernel
func halo(out, in []float32, w, h int) {
	tile, t, p := gpu.Shared[[18][18]float32](), gpu.ThreadIdx(), gpu.GlobalIdx()
	for at := t.Y*16 + t.X; at < 18*18; at += 256 {
		x, y := p.X-t.X+at%18-1, p.Y-t.Y+at/18-1
		tile[at/18][at%18] = 0
		if x >= 0 && x < w && y >= 0 && y < h {
			tile[at/18][at%18] = in[y*w+x]
		}
	}
	gpu.SyncThreads()
	if p.X < w && p.Y < h {
		out[p.Y*w+p.X] = tile[t.Y][t.X+1] + tile[t.Y+2][t.X+1] + tile[t.Y+1][t.X] + tile[t.Y+1][t.X+2]
	}
}

//cugo:kernel
func edges(out, in []float32) {
	i := gpu.GlobalIdx().X
	if i >= len(in) {
		return
	}
	left, right := i-1, i+1
	if i == 0 {
		left = len(in) - 1
	}
	if right == len(in) {
		right = 0
	}
	out[i] = in[left] + in[right]
}

//cugo:kernel
func reversed(out, in []float32) {
	if i := gpu.GlobalIdx().X; i < len(in) {
		out[len(in)-1-i] = in[i]
	}
}

//cugo:kernel
func causal(out, q, k []float32, dims int) {
	i := gpu.GlobalIdx().X
	if i >= len(out) {
		return
	}
	for j := i; j >= 0; j-- {
		for d := range dims {
			out[i] += q[i*dims+d] * k[(i-j)*dims+d]
		}
	}
}

//cugo:kernel
func partialTiles(out, x []float32) {
	tile, t := gpu.Shared[[128]float32](), gpu.ThreadIdx().X
	var sum float32
	for start := 0; start < len(x); start += len(tile) {
		if start+t < len(x) {
			tile[t] = x[start+t]
		}
		gpu.SyncThreads()
		for j := start; j < min(start+len(tile), len(x)); j++ {
			sum += tile[j-start]
		}
		gpu.SyncThreads()
	}
	out[gpu.GlobalIdx().X] = sum
}

//cugo:kernel
func layout(out, in []float32, n, c, h, w int) {
	i := gpu.GlobalIdx().X
	if i >= n*c*h*w {
		return
	}
	x, y, channel, image := i%w, i/w%h, i/(w*h)%c, i/(w*h*c)
	out[((image*h+y)*w+x)*c+channel] = in[i]
}

//cugo:kernel
func pool(out, in []float32, w, h, size int) {
	x, y := gpu.GlobalIdx().X, gpu.GlobalIdx().Y
	if x >= w/size || y >= h/size {
		return
	}
	var sum float32
	for dy := range size {
		for dx := range size {
			sum += in[(y*size+dy)*w+x*size+dx]
		}
	}
	out[y*(w/size)+x] = sum
}

//cugo:kernel
func butterfly(x []complex64, half int) {
	t := gpu.GlobalIdx().X
	if t < len(x)/2 {
		i := t/half*2*half + t%half
		x[i], x[i+half] = x[i]+x[i+half], x[i]-x[i+half]
	}
}

//cugo:kernel
func optional(out, in, bias []float32, scale *float32, add bool) {
	i := gpu.GlobalIdx().X
	if i >= len(in) {
		return
	}
	v := in[i]
	if add {
		v += bias[i]
	}
	if scale != nil {
		v *= *scale
	}
	out[i] = v
}

//cugo:kernel
func unsigned(out, in []float32, n uint32) {
	if i := uint32(gpu.GlobalIdx().X); i < n {
		out[i] = in[i]
	}
}

//cugo:kernel
func wideUnsigned(out, in []float32, n uint) {
	for i := uint(gpu.GlobalIdx().X); i < n; i += uint(gpu.GlobalDim().X) {
		out[i] = in[i]
	}
}

//cugo:kernel
func seeded(out []int, seed int) {
	if i := gpu.GlobalIdx().X; i < len(out) {
		out[i] = (seed + i*6364136223846793005) % 1000
	}
}

//cugo:kernel
func diagonal(score []int32, n, d int) {
	i := max(1, d-n+1) + gpu.GlobalIdx().X
	if j := d - i; i < n && j >= 1 {
		score[i*n+j] = max(score[(i-1)*n+j], score[i*n+j-1])
	}
}

//cugo:kernel
func consume(out, in []float32, cols int) {
	row := gpu.GlobalIdx().X
	if row >= len(out) {
		return
	}
	var sum float32
	for rest := in[row*cols : (row+1)*cols]; len(rest) >= 2; rest = rest[2:] {
		sum += rest[0] * rest[1]
	}
	out[row] = sum
}

//cugo:kernel
func insertion(keys []int32) {
	i := gpu.GlobalIdx().X
	if i >= len(keys)/8 {
		return
	}
	var v [8]int32
	copy(v[:], keys[8*i:8*i+8])
	for a := 1; a < len(v); a++ {
		for b := a; b > 0 && v[b] < v[b-1]; b-- {
			v[b], v[b-1] = v[b-1], v[b]
		}
	}
	copy(keys[8*i:8*i+8], v[:])
}
