// Package kernels has what runs around cuDNN's attention when a batch is padded.
package kernels

import (
	_ "embed"

	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

// Counts is a vector of int32, with the positions in each item of a batch.
type Counts struct {
	Data   kit.Address // or 0 if every item has the most
	Stride int
	Most   int
}

func (c Counts) at(item int) (n int, inRange bool) {
	if c.Data == 0 {
		return c.Most, true
	}
	n = int(kit.Array[int32](c.Data).Get(item * c.Stride))
	return n, n >= 0 && n <= c.Most
}

// Lengths are those of a batch, as the user gave them.
type Lengths struct {
	Batch         int
	Queries, Keys Counts
	Causal        int // 0 or 1
}

// at returns an item's lengths. Both are 0 if either is, or if they are wrong.
func (l Lengths) at(item int) (queries, keys int) {
	queries, queriesFit := l.Queries.at(item)
	keys, keysFit := l.Keys.at(item)
	if !queriesFit || !keysFit || queries == 0 || keys == 0 || l.Causal != 0 && queries > keys {
		return 0, 0
	}
	return queries, keys
}

// A Measurement says where cuDNN reads the lengths.
type Measurement struct {
	Lengths
	ToQueries, ToKeys kit.Address
}

// measure gives cuDNN lengths that are safe, even if it panics. cuDNN takes no length of 0, so an empty item gets 1.
//
//cugo:kernel
//cugo:block 256
func measure(m Measurement) {
	kit.Hide(&m)
	var outOfRange, tooFewKeys bool
	for item := range kit.Share(m.Batch) {
		queries, keys := m.at(item)
		kit.Array[int32](m.ToQueries).Set(item, int32(max(queries, 1)))
		kit.Array[int32](m.ToKeys).Set(item, int32(max(keys, 1)))

		queries, queriesFit := m.Queries.at(item)
		keys, keysFit := m.Keys.at(item)
		outOfRange = outOfRange || !queriesFit || !keysFit
		tooFewKeys = tooFewKeys || m.Causal != 0 && keys > 0 && queries > keys
	}
	if outOfRange {
		panic("a length in cudnn.WithLengths is negative, or more than the positions of its tensor")
	}
	if tooFewKeys {
		panic("cudnn.WithLengths gives causal attention more queries than keys")
	}
}

// A Table is the user's pages of each item, and the copy for cuDNN, which is contiguous and may be wider.
type Table struct {
	Lengths
	From            kit.Address
	Strides         [2]int
	To              kit.Address
	Width           int
	Pages, PageSize int
}

// listPages copies the entries that are in use and in range, and sets the others to the first page.
//
//cugo:kernel
//cugo:block 256
func listPages(t Table) {
	kit.Hide(&t)
	outOfRange := false
	for i := range kit.Share(t.Batch * t.Width) {
		item, column := kit.Divide(i, t.Width)
		var page int32
		if _, keys := t.at(item); column*t.PageSize < keys {
			page = kit.Array[int32](t.From).Get(item*t.Strides[0] + column*t.Strides[1])
		}
		if page < 0 || int(page) >= t.Pages {
			page, outOfRange = 0, true
		}
		kit.Array[int32](t.To).Set(i, page)
	}
	if outOfRange {
		panic("the table in cudnn.WithPages lists a page that k and v do not have")
	}
}

// WordSize is the bytes that [Rows] counts in.
const WordSize = 4

// Rows is a tensor with a row for each item, head and position.
type Rows struct {
	Lengths
	OfKeys           int // 1 if the positions are those of keys, and 0 for queries
	Data             kit.Address
	Heads, Positions int
	Strides          [3]int
	Words            int // in a row
}

// Count returns the number of rows.
func (r Rows) Count() int { return r.Batch * r.Heads * r.Positions }

// clearPadding fills the rows beyond each item's length with zeros.
//
//cugo:kernel
//cugo:block 256
func clearPadding(r Rows) {
	kit.Hide(&r)
	for i := range kit.Share(r.Count()) {
		rest, position := kit.Divide(i, r.Positions)
		item, head := kit.Divide(rest, r.Heads)
		length, keys := r.at(item)
		if r.OfKeys != 0 {
			length = keys
		}
		row := kit.Array[uint32](r.Data).From(item*r.Strides[0] + head*r.Strides[1] + position*r.Strides[2])
		for word := 0; word < r.Words && position >= length; word++ {
			row.Set(word, 0)
		}
	}
}

var _, _, _, _ = measure, listPages, clearPadding, mend // The host launches the kernels by their names.
