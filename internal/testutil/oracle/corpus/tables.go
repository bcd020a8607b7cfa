package corpus

import (
	"errors"
	"io"
	"math"
	"unicode"
)

var (
	primes  = [...]uint8{2, 3, 5, 7, 11, 13, 17, 19}
	jagged  = [][]int16{{-1}, nil, {2, 3, 4}, {5: 6}}
	numbers = []string{"zero", "one", "two", "three"}
	entries = [2]struct {
		name   string
		at     *point
		weight float32
		turn   complex128
	}{{"first", &origin, 0.1, 1i}, {"second", &point{7, 8}, -2.5, 2 - 3i}}
	origin   = point{-4, 9}
	tail     = primes[5:]
	untold   [4]int
	scale    = 3 * len(tail)
	rootTwo  = math.Sqrt(2)
	checksum = makeChecksumTable(0xedb88320)

	triangle, triangleSum = func() (rows [][]int, sum int) {
		rows = make([][]int, 4)
		for n := range rows {
			rows[n] = make([]int, n+1, len(rows))
			for k := range rows[n] {
				rows[n][k] = n*scale + k
				sum += rows[n][k]
			}
		}
		return rows, sum
	}()
)

func makeChecksumTable(polynomial uint32) *[256]uint32 {
	table := new([256]uint32)
	for i := range table {
		sum := uint32(i)
		for range 8 {
			sum = sum>>1 ^ sum&1*polynomial
		}
		table[i] = sum
	}
	return table
}

//cugo:kernel
func tables(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	r.put(int(primes[a&7]), int(primes[2]), digestOf(tail), cap(tail), digestOf(jagged[a&3]), digestOfText(numbers[b&3]))
	e := entries[a&1]
	r.put(len(e.name), e.at.Y, int(math.Float32bits(e.weight)), int(imag(e.turn)))
	r.flags(e.at == &origin, jagged[b&3] == nil, &tail[0] == &primes[5])
	r.put(untold[a&3], scale, int(math.Float64bits(rootTwo)), int(checksum[uint8(a)]), digestOf(triangle[b&3]), triangleSum)
	copied := primes
	copied[a&7] = 0
	r.put(digestOf(copied[:]), digestOf(primes[:]))
}

var (
	errSmall       = errors.New("too small")
	errSame        = errors.New("too small")
	halve          = shifter(1)
	stages         = []operation{{negate, 1}, {shifter(3), 2}}
	patch    shape = square(3)
	noop     func()
)

func shifter(by int) func(int) int { return func(v int) int { return v >> by } }

func complain(v int) error {
	if v < 3 {
		return errSmall
	}
	return nil
}

// dynamicTables reads variables that hold functions and interfaces.
//
//cugo:kernel
func dynamicTables(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	r.put(halve(a), stages[1].apply(b), stages[a&1].times, patch.area(), digestOfText(errSmall.Error()))
	for _, stage := range stages {
		a = stage.apply(a)
	}
	r.put(a, int(unicode.ToUpper(rune(uint8(b))*5)))
	r.flags(complain(b) != nil, complain(0) == errSmall, errSmall == errSame, complain(1) == io.EOF, noop == nil, unicode.IsLetter(rune(b)))
}
