package main

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

//go:generate go tool cugo gen .

// diffuse makes one explicit step of the heat equation, with a thread for each cell.
//
//cugo:kernel
func diffuse(from, to []float64, torch float64) {
	if i := gpu.GlobalIdx().X; i < len(to) {
		to[i] = nextTemperature(from, i, torch)
	}
}

// nextTemperature returns what becomes of cell i, in a rod with insulated ends. A torch at
// position torch, in cells, adds heat around itself. The CPU runs this function too.
func nextTemperature(cells []float64, i int, torch float64) float64 {
	left, right := cells[max(i-1, 0)], cells[min(i+1, len(cells)-1)]
	return 0.5*cells[i] + 0.25*(left+right) + max(0, 1-math.Abs(float64(i)-torch)/8)
}
