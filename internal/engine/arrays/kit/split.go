package kit

// A Split divides each of some rows into parts, each for one block or one warp. A part is a whole
// number of tiles, unless it ends the row, and the first parts may have one more than the others.
type Split struct {
	Rows, Length int
	Parts        uint32 // of a row
	Longer       uint32 // how many of them have one more tile
	Tiles, Tile  int    // in each of the others; the elements in one
}

// NewSplit divides rows that are not empty into about the wanted number of parts in all.
func NewSplit(rows, length, tile, wanted int) Split {
	const longest = 1 << 30 // A part's elements are counted in 32 bits.
	tiles := (length-1)/tile + 1
	parts := min(tiles, max(wanted/rows, length/longest+1))
	return Split{rows, length, uint32(parts), uint32(tiles % parts), tiles / parts, tile}
}

// Count returns the number of parts in all the rows.
func (s Split) Count() int { return s.Rows * int(s.Parts) }

// A Part is some neighbouring elements of a row.
type Part struct {
	Row, Index int // Index counts the row's parts.
	Start      int // within the row
	Len        int32
}

// Part returns one of the parts of all the rows.
//
//cugo:nocheck
func (s Split) Part(i int) Part {
	row, index := uint32(i)/s.Parts, uint32(i)%s.Parts
	start, tiles := (int(index)*s.Tiles+int(min(index, s.Longer)))*s.Tile, s.Tiles
	if index < s.Longer {
		tiles++
	}
	return Part{int(row), int(index), start, int32(min(tiles*s.Tile, s.Length-start))}
}

// Divide returns the quotient and the remainder of a position and an extent.
//
//cugo:nocheck
func Divide(i, n int) (quotient, remainder int) {
	quotient = int(uint(i) / uint(n))
	return quotient, i - quotient*n
}
