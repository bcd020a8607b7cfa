package conformance

import (
	"math"
	"strconv"
	"strings"

	"github.com/cugo/cugo/internal/sim/fp"
)

// An instruction is tried on every pair of edge cases, and on as many random
// operands again.
const (
	edgeCount = 32
	trials    = 2 * edgeCount * edgeCount
)

// A class is a kind of operand: a PTX type, or one of those below.
type class string

const (
	count class = "n"     // a small number of bits
	index class = "i"     // 0 to 31
	angle class = "angle" // a float32 between -π and π
	truth class = "p"
)

var formats = map[class]fp.Format{
	"f16": fp.Half, "bf16": fp.BFloat, "f32": fp.Single, "f64": fp.Double, angle: fp.Single, "e4m3": fp.E4M3, "e5m2": fp.E5M2,
}

// element returns the class of each half of a pair, or c itself.
func (c class) element() class { return class(strings.TrimSuffix(string(c), "x2")) }

func (c class) bits() int {
	switch {
	case c != c.element():
		return 2 * c.element().bits()
	case c == "e4m3" || c == "e5m2":
		return 8
	}
	if n, err := strconv.Atoi(strings.TrimLeft(string(c), "bfsut")); err == nil {
		return n
	}
	return 32
}

// registerBits is the width of the register that holds one.
func (c class) registerBits() int { return max(c.bits(), 16) }

func (c class) edges() (edges []uint64) {
	n := c.bits()
	f, isFloat := formats[c]
	switch {
	case c == count:
		for i := range uint64(edgeCount - 10) {
			edges = append(edges, i*i/7+i%2)
		}
		return append(edges, 31, 32, 33, 63, 64, 65, 255, 256, 257, math.MaxUint32)
	case !isFloat:
		for _, x := range []uint64{0, 1, 2, 3, 7, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 1<<24 + 1, 1<<(n-1) - 1, 1 << (n / 2), 0x8001_7ffe_80ff_7f01} {
			edges = append(edges, x, ^x)
		}
		return edges
	}
	round := func(x float64) uint64 { return f.Round(x, fp.Nearest) }
	one, inf, leastNormal := round(1), round(math.Inf(1)), round(2)-round(1)
	for _, x := range []uint64{
		0, 1, leastNormal - 1, leastNormal, round(0.5), one - 1, one, one + 1, round(1.5), round(2.5), round(255.5),
		round(0x1p31), inf - 1, inf, inf + 1, inf + leastNormal/2 + 2,
	} {
		edges = append(edges, x&f.NaN(), x|f.Sign())
	}
	return edges
}

// values returns the class's operands for one place in an instruction.
func (c class) values(place int) []uint64 {
	values, g := make([]uint64, trials), generator(1000*place+c.bits())
	if e := c.element(); e != c {
		upper := e.values(place + 1)
		for i, lower := range e.values(place) {
			values[i] = lower | upper[i]<<e.bits()
		}
		return values
	}
	edges := c.edges()
	for i := range values {
		f, isFloat := formats[c]
		switch x := g.next(); {
		case c == truth:
			values[i] = x & 1
		case c == index:
			values[i] = x % 32
		case c == angle:
			values[i] = f.Round(g.unit()*math.Pi, fp.Nearest)
		case i < edgeCount*edgeCount:
			values[i] = edges[[]int{i, i / edgeCount, int(x >> 1)}[min(place, 2)]%edgeCount]
		case c == count:
			values[i] = x % 40
		case i%4 == 0:
			values[i] = x
		case isFloat: // Near enough to each other to cancel and to round.
			values[i] = f.Round(math.Ldexp(g.unit(), []int{1: 0, 2: int(x%16) - 4, 3: int(x%80) - 10}[i%4]), fp.Nearest)
		default:
			values[i] = uint64(int64(g.next()) >> (x % 64))
		}
		values[i] &= math.MaxUint64 >> (64 - c.bits())
	}
	return values
}
