package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// The mix has equally many contractions of each kind. Their sizes, in multiplications, are
// spread evenly on a logarithmic scale, except that no tensor is larger than 256 MiB.
const (
	casesOfEachKind     = 30
	leastBits, mostBits = 10, 30
	mostElementBits     = 26
)

// A role says which of the two operands and the result have an index.
type role uint8

const (
	inFirst role = 1 << iota
	inSecond
	inResult

	row    = inFirst | inResult
	column = inSecond | inResult
	summed = inFirst | inSecond
	batch  = inFirst | inSecond | inResult
)

// An index is one loop of a contraction.
type index struct {
	role   role
	extent int
}

// A kind draws the indices of a contraction with about 2^bits multiplications.
type kind struct {
	name     string
	mostBits float64
	draw     func(rng *rand.Rand, bits float64) []index
}

var kinds = []kind{
	// A tensor is multiplied by a scalar, or by a tensor with some or all of its axes.
	{"scaling", mostElementBits, func(rng *rand.Rand, bits float64) []index {
		roles := slices.Repeat([]role{row}, 1+rng.IntN(4))
		for i := range rng.IntN(len(roles) + 1) {
			roles[i] = batch
		}
		return share(rng, bits, roles...)
	}},
	// Nothing is summed, and the operands have no index in common.
	{"outer", mostElementBits, func(rng *rand.Rand, bits float64) []index {
		return share(rng, bits, slices.Concat(some(rng, row), some(rng, column))...)
	}},
	// A batch has products of matrices, of which either may be a vector.
	{"batched", mostBits, func(rng *rand.Rand, bits float64) []index {
		roles := append(some(rng, batch), summed)
		for _, r := range []role{row, column} {
			if rng.IntN(4) > 0 {
				roles = append(roles, r)
			}
		}
		return share(rng, bits, roles...)
	}},
	// One or two of a matrix product's three sides are at most 16.
	{"skinny", mostBits, func(rng *rand.Rand, bits float64) (indices []index) {
		sides, short := []role{row, column, summed}, 1+rng.IntN(2)
		rng.Shuffle(len(sides), func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
		for _, r := range sides[:short] {
			extent := int(math.Round(math.Exp2(4 * rng.Float64())))
			if bits -= math.Log2(float64(extent)); extent > 1 {
				indices = append(indices, index{r, extent})
			}
		}
		var long []role
		for _, r := range sides[short:] {
			long = append(long, some(rng, r)...)
		}
		return append(indices, share(rng, bits, long...)...)
	}},
	// There are 6 to 20 short axes, as in a tensor network. One in ten is a batch.
	{"many-axis", mostBits, func(rng *rand.Rand, bits float64) []index {
		roles := []role{row, column, summed}
		for count := 6 + rng.IntN(min(20, int(bits))-5); len(roles) < count; {
			roles = append(roles, []role{row, column, summed, batch}[rng.IntN(10)/3])
		}
		return share(rng, bits, roles...)
	}},
}

// some returns a role once or twice.
func some(rng *rand.Rand, r role) []role { return slices.Repeat([]role{r}, 1+rng.IntN(2)) }

// share gives each role an extent of at least 2, so that their product is about 2^bits.
// Every way to divide the bits is equally likely.
func share(rng *rand.Rand, bits float64, roles ...role) (indices []index) {
	weights, total := make([]float64, len(roles)), 0.0
	for i := range weights {
		weights[i] = rng.ExpFloat64()
		total += weights[i]
	}
	spare := max(bits-float64(len(roles)), 0)
	for i, r := range roles {
		indices = append(indices, index{r, int(math.Round(math.Exp2(1 + spare*weights[i]/total)))})
	}
	return indices
}

// A sample is one contraction of the mix, as [bench.withContraction] takes it.
type sample struct {
	kind, expr, extents string
}

// drawMix returns the same contractions for the same seed.
func drawMix(seed uint64) (mix []sample) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for _, k := range kinds {
		for i := range casesOfEachKind {
			bits := leastBits + (k.mostBits-leastBits)*(float64(i)+rng.Float64())/casesOfEachKind
			indices := k.draw(rng, bits)
			for !fits(indices) {
				indices = k.draw(rng, bits)
			}
			expr, extents := spell(rng, indices)
			mix = append(mix, sample{k.name, expr, extents})
		}
	}
	return mix
}

var tensorsOfAContraction = [...]role{inFirst, inSecond, inResult}

// fits reports whether no tensor has too many elements.
func fits(indices []index) bool {
	for _, tensor := range tensorsOfAContraction {
		elements := 1
		for _, x := range indices {
			if x.role&tensor != 0 {
				elements *= x.extent
			}
		}
		if elements > 1<<mostElementBits {
			return false
		}
	}
	return true
}

// spell names the indices, and puts each tensor's axes and the two operands in a random order.
func spell(rng *rand.Rand, indices []index) (expr, extents string) {
	var terms [len(tensorsOfAContraction)]string
	for t, tensor := range tensorsOfAContraction {
		for _, i := range rng.Perm(len(indices)) {
			if indices[i].role&tensor != 0 {
				terms[t] += string(rune('a' + i))
			}
		}
	}
	var pairs []string
	for i, x := range indices {
		pairs = append(pairs, fmt.Sprintf("%c=%d", 'a'+i, x.extent))
	}
	first := rng.IntN(2)
	return terms[first] + "," + terms[1-first] + "->" + terms[2], strings.Join(pairs, ",")
}
