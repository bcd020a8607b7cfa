package randprog

import (
	"errors"
	"math"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/testutil/oracle"
	"github.com/cugo/cugo/internal/testutil/oracle/twin"
)

type element interface {
	uint8 | int16 | int32 | uint32 | int64 | float32 | float64
}

type indexingKernel[T element] = func(out, sums, x, y []T, index []int32, n, m int, p int32, q uint32)

// arguments describe a launch of the flavour "indexing".
type arguments struct {
	grid, block gpu.Index
	numbers     [4]int // n, m, p and q
	slices      [4]part
	index       []int32
}

// A part is where a slice lies in one of the launch's memories.
type part struct{ memory, start, length int }

// Indexing returns the trial of a kernel of that flavour, whose block has a fixed size unless
// that is 0.
//
// A guard goes wrong at its boundary. So the trial looks for arguments with which nothing
// panics, cuts each slice to what the kernel touches, and then changes one thing at a time.
func Indexing[T element](kernel indexingKernel[T], block int) Trial {
	return func(b *bench) {
		for round := range len(arguments{}.numbers) {
			base := snugArguments(b.dice, kernel, block)
			launch(b, kernel, base)
			for i := range base.slices {
				if shorter := base; shorter.slices[i].length > 0 {
					shorter.slices[i].length--
					launch(b, kernel, shorter)
				}
			}
			wild := base
			wild.numbers[round] = huge(b.dice, base.numbers[round])
			launch(b, kernel, wild)
			launch(b, kernel, base.misindexed(b.dice))
			for range 4 {
				launch(b, kernel, base.varied(b.dice))
			}
			// A guard that asks for too much at one end may hide its mistake at the other.
			for i := range base.slices {
				base.slices[i].length += 1000
			}
			for range 3 {
				launch(b, kernel, base.varied(b.dice))
			}
		}
	}
}

func randomArguments(d dice, block int) arguments {
	a := arguments{
		grid:  gpu.Index{X: d.between(1, 3), Y: oneOf(d, 1, 1, 2), Z: 1},
		block: gpu.Index{X: oneOf(d, 1, 2, 3, 4, 7, 8, 16, 32, 33), Y: oneOf(d, 1, 1, 3), Z: 1},
		index: make([]int32, 200),
	}
	if block != 0 {
		a.block.X, a.block.Y = block, 1
	}
	for i := range a.numbers {
		a.numbers[i] = oneOf(d, d.between(1, 5), d.between(1, 12), d.between(0, 40), 4*d.between(1, 8))
	}
	for i := range a.slices {
		a.slices[i] = part{memory: i, length: oneOf(d, 2000, 2000, d.between(50, 200))}
	}
	for i := range a.index {
		a.index[i] = int32(d.IntN(30))
	}
	return a
}

// snugArguments returns arguments whose slices are just long enough, if it can find any.
func snugArguments[T element](d dice, kernel indexingKernel[T], block int) (best arguments) {
	best, fewest := randomArguments(d, block), math.MaxInt
	for try := 0; try < 6 && fewest > 0; try++ {
		a := randomArguments(d, block)
		panics, err := trim(&a, kernel)
		if errors.Is(err, twin.ErrRace) {
			a.grid.Y, a.block.Y = 1, 1
			panics, err = trim(&a, kernel)
		}
		if err != nil {
			a.grid.X, a.block.X = 1, max(block, 1)
			panics, err = trim(&a, kernel)
		}
		if err == nil && panics < fewest {
			best, fewest = a, panics
		}
	}
	return best
}

// trim runs a kernel as plain Go, and shortens the slices to what it has touched.
func trim[T element](a *arguments, kernel indexingKernel[T]) (panics int, err error) {
	var s [len(a.slices)][]T
	for i := range s {
		s[i] = contents[T](i, a.slices[i].length)
	}
	result, err := twin.Run(a.grid, a.block, kernel,
		s[0], s[1], s[2], s[3], a.index, a.numbers[0], a.numbers[1], int32(a.numbers[2]), uint32(a.numbers[3]))
	if err != nil {
		return 0, err
	}
	for i := range s {
		a.slices[i].length = twin.Extent(result, s[i])
	}
	return len(result.Panics), nil
}

// contents returns the first elements of one of the memories.
func contents[T element](memory, length int) []T {
	s := make([]T, length)
	for i := range s {
		s[i] = T((i*i*31 + i*(7+memory) + memory) % 113)
	}
	return s
}

// varied returns the arguments with a change or a few.
func (a arguments) varied(d dice) arguments {
	number, slice := &a.numbers[oneOf(d, 0, 0, 1, 1, 2, 3)], &a.slices[d.IntN(len(a.slices))]
	switch d.IntN(10) {
	case 0, 1:
		*number += oneOf(d, -1, 1, 1, 2)
	case 2:
		*number = oneOf(d, 0, -1, -*number, d.between(-40, 0))
	case 3:
		*number = huge(d, *number)
	case 4:
		slice.length = oneOf(d, 0, 1, slice.length/2, max(slice.length-2, 0), slice.length+1)
	case 5:
		for i := range a.slices {
			a.slices[i].start = d.IntN(4)
		}
	case 6, 7:
		// An input is the output, or overlaps it. One block of threads races less often.
		input := &a.slices[d.between(2, 3)]
		input.memory, input.start, a.slices[0].start = 0, oneOf(d, 0, 0, 1, 4), oneOf(d, 0, 0, 1, 4)
		a.grid = oneOf(d, a.grid, gpu.Index{X: 1, Y: 1, Z: 1})
	case 8:
		a.grid.X++
	case 9:
		a.index = a.index[:d.IntN(len(a.index)+1)]
	}
	if d.chance(25) {
		return a.varied(d)
	}
	return a
}

// misindexed returns the arguments with bad values among the indices that the kernel loads.
func (a arguments) misindexed(d dice) arguments {
	a.index = slices.Clone(a.index)
	for i := range a.index {
		if d.chance(15) {
			a.index[i] = oneOf[int32](d, -1, 30, 100_000, math.MaxInt32, math.MinInt32)
		}
	}
	return a
}

// huge returns a number at the edge of a type, or one that wraps to n or near it.
func huge(d dice, n int) int {
	return oneOf(d, 1<<31, -1<<31, 1<<32, 1<<30, 1<<16, 1<<62, math.MinInt) + oneOf(d, -2, -1, 0, 1, n, -n)
}

func launch[T element](b *bench, kernel indexingKernel[T], a arguments) {
	const margin = 4 // It shows a store beyond the end of a slice.
	var sizes [len(a.slices)]int
	for _, p := range a.slices {
		sizes[p.memory] = max(sizes[p.memory], p.start+p.length+margin)
	}
	var memories [len(sizes)]oracle.View[T]
	for i, size := range sizes {
		memories[i] = oracle.Of(contents[T](i, size))
	}
	var args []any
	for _, p := range a.slices {
		args = append(args, memories[p.memory].Slice(p.start, p.start+p.length))
	}
	args = append(args, oracle.Of(a.index), a.numbers[0], a.numbers[1], int32(a.numbers[2]), uint32(a.numbers[3]))
	b.compare(kernel, cuda.LaunchConfig{Grid: cuda.Dim3(a.grid), Block: cuda.Dim3(a.block)}, args...)
}
