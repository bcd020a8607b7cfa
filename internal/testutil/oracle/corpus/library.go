package corpus

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

//cugo:kernel
func bitCounts(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	u, u8, u16, u32, u64 := uint(a), uint8(a), uint16(a), uint32(a), uint64(a)
	r.put(bits.LeadingZeros(u), bits.LeadingZeros8(u8), bits.LeadingZeros16(u16), bits.LeadingZeros32(u32), bits.LeadingZeros64(u64))
	r.put(bits.TrailingZeros(u), bits.TrailingZeros8(u8), bits.TrailingZeros16(u16), bits.TrailingZeros32(u32), bits.TrailingZeros64(u64))
	r.put(bits.OnesCount(u), bits.OnesCount8(u8), bits.OnesCount16(u16), bits.OnesCount32(u32), bits.OnesCount64(u64))
	r.put(bits.Len(u), bits.Len8(u8), bits.Len16(u16), bits.Len32(u32), bits.Len64(u64))
	r.put(int(bits.Reverse(u)), int(bits.Reverse8(u8)), int(bits.Reverse16(u16)), int(bits.Reverse32(u32)), int(bits.Reverse64(u64)))
	r.put(int(bits.ReverseBytes(u)), int(bits.ReverseBytes16(u16)), int(bits.ReverseBytes32(u32)), int(bits.ReverseBytes64(u64)))
	r.put(int(bits.RotateLeft(u, b)), int(bits.RotateLeft8(u8, b)), int(bits.RotateLeft16(u16, b)), int(bits.RotateLeft32(u32, b)), int(bits.RotateLeft64(u64, b)))
}

func putTwo[T integer](r *recorder) func(x, y T) {
	return func(x, y T) { r.put(int(x), int(y)) }
}

//cugo:kernel
func wideArithmetic(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	x, y, put := uint(a), uint(b), putTwo[uint](r)
	x32, y32, put32 := uint32(a), uint32(b), putTwo[uint32](r)
	x64, y64, put64 := uint64(a), uint64(b), putTwo[uint64](r)
	put(bits.Add(x, y, x&1))
	put(bits.Sub(x, y, y&1))
	put(bits.Mul(x, y))
	put32(bits.Add32(x32, y32, 1))
	put32(bits.Sub32(x32, y32, 1))
	put32(bits.Mul32(x32, y32))
	put64(bits.Add64(x64, y64, 0))
	put64(bits.Sub64(x64, y64, 0))
	put64(bits.Mul64(x64, y64))
	if y32 != 0 {
		put(bits.Div(x%y, ^x, y))
		put32(bits.Div32(x32%y32, ^x32, y32))
		put64(bits.Div64(0, x64, y64))
		r.put(int(bits.Rem(x, x, y)), int(bits.Rem32(x32, x32, y32)), int(bits.Rem64(x64, 1, y64)))
	}
}

//cugo:kernel
func searches(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	x, y := float64(a)/float64(b), float64(b)
	r.put(cmp.Compare(a, b), cmp.Compare(x, y), cmp.Compare(label(a), label(b)), cmp.Or(0, a, b))
	r.flags(cmp.Less(a, b), cmp.Less(x, y), cmp.Less(y, x))
	r.put(sort.Search(max(a, 0), func(i int) bool { return i >= b }))
	at, found := slices.BinarySearch(primes[:], uint8(a))
	near, exact := slices.BinarySearchFunc(primes[b&3:], a, func(p uint8, a int) int { return cmp.Compare(int(p), a) })
	r.put(at, near, sort.SearchInts(triangle[3], b))
	r.flags(found, exact)

	s := []int{a, 3, b, -1}
	slices.Reverse(s[a&1:])
	r.put(slices.Index(s, 3), slices.Max(s), slices.Min(s), digestOf(s))
	for i, v := range slices.Backward(s) {
		r.put(i ^ v)
	}
	slices.Sort(s) // Its recursion is only for longer slices.
	r.put(s...)

	word := []byte("one")
	word[2] += byte(a & 1)
	r.put(bytes.IndexByte(word, 'e'), bytes.Compare(word[:b&3], word), strings.IndexByte(label(a), 'n'), strings.Compare(label(a), label(b)))
	r.flags(bytes.Equal(word, []byte("one")), strings.HasPrefix(label(a), label(b)))
}

func shuffleBytes(r *recorder, order binary.ByteOrder, a, at int) {
	var buffer [16]byte
	order.PutUint64(buffer[at:], uint64(a))
	order.PutUint32(buffer[9:], uint32(a))
	order.PutUint16(buffer[at+7:], uint16(a))
	r.put(int(order.Uint16(buffer[1:])), int(order.Uint32(buffer[at:])), int(order.Uint64(buffer[5:])))
}

//cugo:kernel
func encodings(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	shuffleBytes(r, binary.LittleEndian, a, b&7)
	shuffleBytes(r, binary.BigEndian, a, b&7)
	shuffleBytes(r, binary.NativeEndian, a, b&7)
	var buffer [binary.MaxVarintLen64]byte
	v, n := binary.Varint(buffer[:binary.PutVarint(buffer[:], int64(a))])
	c, size := utf8.DecodeRune(buffer[:utf8.EncodeRune(buffer[:], rune(b))])
	r.put(int(v), n, int(c), size)
}

//cugo:kernel
func randomNumbers(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var source rand.PCG
	source.Seed(uint64(a), uint64(b))
	r.put(int(source.Uint64()), int(source.Uint64()), int(rand.NewPCG(uint64(b), 1).Uint64()))
	random := rand.New(&source)
	r.put(random.IntN(1000), int(random.Uint32()), int(random.Float64()*0x1p53), int(random.Float32()*0x1p24))
}
