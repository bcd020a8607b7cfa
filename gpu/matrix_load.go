package gpu

// A Layout says how a matrix lies in a slice s, given a stride.
type Layout int

// The layouts. To load the transpose of a matrix, name the other one.
const (
	RowMajor Layout = iota // The element (row, col) is s[row*stride+col].
	ColMajor               // It is s[col*stride+row].
)

// LoadA loads the 16×16 matrix that starts at s[0]. All 32 threads of the warp must make the same
// call, with the same arguments.
//
// It panics if the matrix does not fit in s, or unless each of its rows, or columns for [ColMajor],
// starts at a multiple of 4 bytes. An even stride and an even offset in a buffer ensure that.
func LoadA[T Half](s []T, stride int, layout Layout) MatrixA[T] {
	return MatrixA[T]{tiles: loadTiles[[4]tile](s, stride, layout != RowMajor)}
}

// LoadB loads the matrix of 16 rows and 8 columns that starts at s[0], by the rules of [LoadA].
func LoadB[T Half](s []T, stride int, layout Layout) MatrixB[T] {
	return MatrixB[T]{tiles: loadTiles[[2]tile](s, stride, layout == RowMajor)}
}

// LoadSharedA is [LoadA] in one instruction, for an s in shared memory whose stride and offset are
// multiples of 8 elements. It is fastest if the stride is an odd multiple.
func LoadSharedA[T Half](s []T, stride int, layout Layout) MatrixA[T] {
	const operands = "{$0, $1, $2, $3}, [$4:from];"
	return MatrixA[T]{tiles: loadSharedTiles[[4]tile](".x4$4:shared.b16 "+operands, s, stride, layout != RowMajor)}
}

// LoadSharedB is [LoadB] in one instruction, by the rules of [LoadSharedA].
func LoadSharedB[T Half](s []T, stride int, layout Layout) MatrixB[T] {
	const operands = "{$0, $1}, [$2:from];"
	return MatrixB[T]{tiles: loadSharedTiles[[2]tile](".x2$2:shared.b16 "+operands, s, stride, layout == RowMajor)}
}

// LoadAccumulator loads the row-major matrix of 16 rows and 8 columns that starts at s[0]. It panics if
// the matrix does not fit in s, or unless its stride and its offset in a buffer are even.
func LoadAccumulator(s []float32, stride int) Accumulator {
	upper, lower := accumulatorIn(s, stride)
	a, b := reinterpret[[2]float32](*upper), reinterpret[[2]float32](*lower)
	return Accumulator{a[0], a[1], b[0], b[1]}
}

// Store writes the thread's share of the matrix to where [LoadAccumulator] would read it.
func (c Accumulator) Store(s []float32, stride int) {
	upper, lower := accumulatorIn(s, stride)
	*upper, *lower = reinterpret[uint64]([2]float32{c[0], c[1]}), reinterpret[uint64]([2]float32{c[2], c[3]})
}

// accumulatorIn returns the thread's two pairs of elements, as words that take one access each.
func accumulatorIn(s []float32, stride int) (upper, lower *uint64) {
	checkMatrix[uint64](s, 16, 8, stride)
	row, col := Accumulator{}.Position(0)
	return unchecked[uint64](s, row*stride+col), unchecked[uint64](s, (row+8)*stride+col)
}

// tiles are the 8 or 16 rows and 16 columns of a factor, in the order that [tile] describes.
// Transposed means that it is their columns that are contiguous in memory.
type tiles interface{ [2]tile | [4]tile }

func loadTiles[Tiles tiles, T Half](s []T, stride int, transposed bool) (m Tiles) {
	checkFactor[tile](s, len(m), stride, transposed)
	row, col := Accumulator{}.Position(0)
	for i := range len(m) {
		m[i] = *unchecked[tile](s, tileStart(uint(i), len(m), stride, transposed)+row*stride+col)
		if transposed {
			m[i] = Asm[tile]("movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;", m[i])
		}
	}
	return m
}

// loadSharedTiles takes the end of an ldmatrix, in which each lane points to one row of one tile.
func loadSharedTiles[Tiles tiles, T Half](text string, s []T, stride int, transposed bool) (m Tiles) {
	checkFactor[[8]T](s, len(m), stride, transposed)
	lane := uint(Lane())
	row := unchecked[[8]T](s, tileStart(lane/8%uint(len(m)), len(m), stride, transposed)+int(lane%8)*stride)
	if transposed {
		return Asm[Tiles]("ldmatrix.sync.aligned.m8n8.trans"+text, row)
	}
	return Asm[Tiles]("ldmatrix.sync.aligned.m8n8"+text, row)
}

// tileStart returns the index of the first element of tile i of count.
func tileStart(i uint, count, stride int, transposed bool) int {
	down := uint(count / 2)
	row, col := int(i%down*8), int(i/down*8)
	if transposed {
		return col*stride + row
	}
	return row*stride + col
}

func checkFactor[Unit, T any](s []T, count, stride int, transposed bool) {
	if transposed {
		checkMatrix[Unit](s, 16, 4*count, stride)
	} else {
		checkMatrix[Unit](s, 4*count, 16, stride)
	}
}

// checkMatrix panics unless a row-major matrix fits in s, with every row aligned for a Unit.
// Each thread checks the whole matrix, so that all of a warp panic or none does: the instructions
// on matrices are undefined for part of a warp.
func checkMatrix[Unit, T any](s []T, rows, cols, stride int) {
	second := &s[stride] // With that in range, the next line cannot overflow.
	_ = &s[(rows-1)*stride+cols-1]
	mustBeAligned(unchecked[Unit](s, 0))
	mustBeAligned(pointerTo[Unit](second))
}

// unchecked returns the address of s[i], for an i that is known to be in range.
//
//cugo:nocheck
func unchecked[To, T any](s []T, i int) *To { return pointerTo[To](&s[i]) }
