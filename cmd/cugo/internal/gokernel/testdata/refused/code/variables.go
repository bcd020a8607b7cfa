package code

import (
	"math/rand/v2"
	"os"
)

var count int

//cugo:kernel
func writes(out []int) {
	// want 2: can only read the package-level variable count, and writes changes it … pass a pointer
	count++
}

var byInit [4]int

func init() { byInit[1] = 2 }

// want 44: byInit is changed at … variables.go: … pass it as a parameter
//
//cugo:kernel
func readsInit(out []int) { out[0] = byInit[out[1]] }

var setting = 1

func Set(v int) { setting = v }

// want 41: setting is changed at … variables.go: … pass it as a parameter
//
//cugo:kernel
func readsSetting(out []int) { out[0] = setting }

var weights = []int{1, 2, 3}

func SetWeight(i, v int) { weights[i] = v }

// want 41: weights is changed at … variables.go: … pass it as a parameter
//
//cugo:kernel
func readsWeights(out []int) { out[0] = weights[out[1]] }

var scratch = [2]int{1, 2}

//cugo:kernel
func writesThroughPointer(out []int) {
	s := scratch[:]
	if out[0] > 0 {
		s = out
	}
	// want 3: may write to scratch … pass a slice
	s[1] = 3
}

var process = os.Getpid()

// want 41: the value of process cannot be computed ahead … os.Getpid needs Go's runtime or the operating system
//
//cugo:kernel
func readsProcess(out []int) { out[0] = process }

var next = func() func() int {
	n := 0
	return func() int {
		// want 3: may write to next … pass a slice … in the value of next, at … in callsCounter, at
		n++
		return n
	}
}()

//cugo:kernel
func callsCounter(out []int) { out[0] = next() + next() }

var generator rand.Source = rand.NewPCG(1, 2)

// want 62: may write to generator … pass a slice … in (*rand.PCG).next, at … in (*rand.PCG).Uint64, at … in callsGenerator, at
//
//cugo:kernel
func callsGenerator(out []uint64) { out[0] = generator.Uint64() }

//cugo:kernel
func sharesGenerator(out []float64) {
	// want 23: the shared generator … rand.NewPCG(seed, thread) … in rand.Float64, at
	out[0] = rand.Float64()
}

var Gravity = 9.8

//cugo:kernel
func readsExported(out []float64) {
	// want 11: other packages can change Gravity … pass it as a parameter, or unexport it
	out[0] = Gravity
}

var Weights = [...]float64{1, 2}

//cugo:kernel
func readsExportedTable(out []float64) {
	// want 18: other packages can change Weights
	out[0] = Weights[int(out[1])]
}
