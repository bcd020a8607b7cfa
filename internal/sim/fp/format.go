// Package fp does IEEE 754 arithmetic in the formats and rounding modes of a GPU.
// Values are passed as float64, which holds those of every format exactly.
package fp

import (
	"math"
	"math/bits"
)

// A Mode is a way of rounding.
type Mode int

// The rounding modes.
const (
	Nearest Mode = iota // ties to even
	TowardZero
	Down
	Up
	NearestAway // ties away from zero
)

// shrinks reports whether the mode always rounds a value of that sign toward zero.
func (m Mode) shrinks(negative bool) bool {
	return m == TowardZero || m == Down && !negative || m == Up && negative
}

// Integer rounds x to a whole number.
func (m Mode) Integer(x float64) float64 {
	switch m {
	case TowardZero:
		return math.Trunc(x)
	case Down:
		return math.Floor(x)
	case Up:
		return math.Ceil(x)
	}
	return math.RoundToEven(x)
}

// A Format is a binary floating-point format.
type Format struct {
	exponent, fraction int  // their bits
	finite             bool // the top exponent holds numbers, and one NaN
}

// The formats.
var (
	Double = Format{exponent: 11, fraction: 52}
	Single = Format{exponent: 8, fraction: 23}
	TF32   = Format{exponent: 8, fraction: 10}
	Half   = Format{exponent: 5, fraction: 10}
	BFloat = Format{exponent: 8, fraction: 7}
	E5M2   = Format{exponent: 5, fraction: 2}
	E4M3   = Format{exponent: 4, fraction: 3, finite: true}
)

// Sign returns the sign bit.
func (f Format) Sign() uint64 { return 1 << (f.exponent + f.fraction) }

// NaN returns the NaN that a GPU produces in every format but Double.
func (f Format) NaN() uint64 { return f.Sign() - 1 }

// largest returns the bits of the largest number.
func (f Format) largest() uint64 {
	if f.finite {
		return f.NaN() - 1
	}
	return f.Sign() - 1<<f.fraction - 1
}

// quantum returns the exponent of the smallest subnormal number.
func (f Format) quantum() int { return 2 - 1<<(f.exponent-1) - f.fraction }

// Exponent returns the power of two in b's exponent field. A subnormal number has the least normal one.
func (f Format) Exponent(b uint64) int {
	return max(int(b&f.NaN()>>f.fraction), 1) - 1 + f.quantum() + f.fraction
}

// IsNaN reports whether b is a NaN.
func (f Format) IsNaN(b uint64) bool { return b&f.NaN() > min(f.largest()+1, f.NaN()-1) }

// Flush turns a subnormal number into a zero of the same sign.
func (f Format) Flush(b uint64) uint64 {
	if b&f.NaN() < 1<<f.fraction {
		return b & f.Sign()
	}
	return b
}

// Tiny reports whether x would be subnormal even if it were rounded to full precision.
func (f Format) Tiny(x float64, mode Mode) bool {
	return f.Round(2*x, mode)&f.NaN() < 2<<f.fraction
}

// ConvertNaN returns a NaN of another format in this one: quiet, with its sign and
// the top of its payload.
func (f Format) ConvertNaN(from Format, b uint64) uint64 {
	payload := b << (64 - from.fraction) >> (64 - f.fraction)
	return b&from.Sign()/from.Sign()*f.Sign() | (f.largest() + 1) | 1<<(f.fraction-1) | payload
}

// Saturate turns an infinity into the largest number of the same sign.
func (f Format) Saturate(b uint64) uint64 { return b&f.Sign() | min(b&f.NaN(), f.largest()) }

// Value returns the value of the low bits of b.
func (f Format) Value(b uint64) float64 {
	var x float64
	switch magnitude := b & f.NaN(); {
	case f.fraction == Double.fraction:
		return math.Float64frombits(b)
	case f.fraction == Single.fraction:
		return float64(math.Float32frombits(uint32(b)))
	case f.IsNaN(b):
		x = math.NaN()
	case magnitude > f.largest():
		x = math.Inf(1)
	default:
		binade := max(int(magnitude>>f.fraction)-1, 0)
		x = math.Ldexp(float64(magnitude-uint64(binade)<<f.fraction), f.quantum()+binade)
	}
	if b&f.Sign() != 0 {
		return -x
	}
	return x
}

// Round returns the bits of x in this format.
func (f Format) Round(x float64, mode Mode) uint64 {
	switch {
	case f.fraction == Double.fraction:
		return math.Float64bits(x)
	case math.IsNaN(x):
		return f.NaN()
	case math.IsInf(x, 0):
		return f.round(x < 0, 1, 1<<f.exponent, Nearest)
	}
	magnitude := math.Float64bits(x) & Double.NaN()
	binade := max(int(magnitude>>Double.fraction)-1, 0)
	return f.round(math.Signbit(x), magnitude-uint64(binade)<<Double.fraction, Double.quantum()+binade, mode)
}

// FromInt returns the bits of a whole number in this format.
func (f Format) FromInt(negative bool, magnitude uint64, mode Mode) uint64 {
	return f.round(negative, magnitude, 0, mode)
}

// round returns the bits of ±m·2ᵉ.
func (f Format) round(negative bool, m uint64, e int, mode Mode) (b uint64) {
	if negative {
		b = f.Sign()
	}
	if m == 0 {
		return b
	}
	quantum := max(e+bits.Len64(m)-1-f.fraction, f.quantum())
	if drop := quantum - e; drop <= 0 {
		m <<= -drop
	} else {
		drop = min(drop, 63) // Only a significand of 53 bits is ever shifted so far.
		rest, half := m&(1<<drop-1), uint64(1)<<(drop-1)
		m >>= drop
		switch {
		case rest == 0 || mode.shrinks(negative):
		case mode == Up || mode == Down, rest > half, rest == half && (mode == NearestAway || m&1 == 1):
			m++
		}
	}
	// The leading 1 of m carries into the exponent.
	m += uint64(quantum-f.quantum()) << f.fraction
	if mode.shrinks(negative) {
		return b | min(m, f.largest())
	}
	return b | min(m, f.largest()+1)
}
