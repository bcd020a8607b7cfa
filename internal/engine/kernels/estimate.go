package kernels

import (
	"slices"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// This file estimates the kernels' times in seconds, to choose between tiles and between kernels.
// The factors were fitted to timings of some 1,200 contractions on an H200, and the estimates
// are typically within a fifth of those.

const (
	warp   = 32
	sector = 32 // the fewest bytes that a GPU reads or writes

	launchTime     = 5e-6
	secondPassTime = 4.5e-6 // for adding the parts of a split sum
)

func estimateSum(kept, summed []Axis, s fusion.Sharing, size int) float64 {
	const (
		sectorTime     = 0.73e-12
		termLoopTime   = 1.07e-12 // for each loop that locates a term
		resultLoopTime = 1.7e-12  // for each loop that locates a thread's result
		serialTime     = 50e-9    // for each term of one thread, and each of its loops
	)
	along, results, terms := kept, strided.Count(kept), strided.Count(summed)
	if s.Along {
		along = summed
	}
	keptLoops, summedLoops := max(len(kept), 1), max(len(summed), 1)
	perTerm := (sectorsPerThread(along, inputA, size)+sectorsPerThread(along, inputB, size))*sectorTime + float64(summedLoops*max(size/4, 1))*termLoopTime
	time := launchTime + float64(results)*(float64(terms)*perTerm+float64(keptLoops*s.Parts*s.Lanes)*resultLoopTime)
	if s.Parts > 1 {
		time += secondPassTime
	}
	return time + float64(arith.CeilDiv(terms, s.Parts*s.Lanes)*(1+summedLoops))*serialTime
}

// sectorsPerThread returns the sectors of tensor x that a warp touches, divided by its threads,
// when those go along the given loops.
func sectorsPerThread(along []Axis, x, size int) float64 {
	offsets := make([]int, 1, warp)
	for _, l := range along {
		offsets = repeated(offsets, l.Extent, strideIn(l, x)*size, warp)
	}
	threads := len(offsets)
	for i := range offsets {
		offsets[i] /= sector
	}
	slices.Sort(offsets)
	return float64(len(slices.Compact(offsets))) / float64(threads)
}

// words returns the registers that a sum takes.
func (t *tiler) words() int { return t.elem.Sums().Size / 4 }

// blocksAtOnce returns how many blocks of the product kernel fill a large GPU. It is the
// same for every device, so that the order of a sum is too.
func (t *tiler) blocksAtOnce() int { return 132 * 4 / t.words() }

// run returns how many elements of tensor x follow each other in a box with the given sides.
func (t *tiler) run(sides *perAxis, x int) int {
	run := 1
	for _, i := range t.order[x] {
		run *= int(sides[i])
		if int(sides[i]) < t.axes[i].Extent {
			break
		}
	}
	return run
}

func (t *tiler) estimate(c *tile) float64 {
	time := launchTime + t.memoryTime(c) + t.instructionTime(c) + t.waitingTime(c)
	if c.parts > 1 {
		time += secondPassTime
	}
	return time
}

// visits returns how often a block reads or writes its part of tensor x.
func (c *tile) visits(x int) float64 {
	if x == output {
		return float64(c.blocks * c.parts)
	}
	return float64(c.blocks) * float64(c.steps)
}

// memoryTime is for moving the tensors, which is the slower the shorter a tile's contiguous runs are.
func (t *tiler) memoryTime(c *tile) (time float64) {
	const (
		inputByteTime  = 0.075e-12
		wastedByteTime = 0.24e-12 // for the unused part of a sector, in a tensor that the cache cannot hold
		cacheBytes     = 32 << 20
		warpRunTime    = 1e-12 // for each contiguous piece of a warp's store
	)
	runTimes := [tensors]float64{inputA: 2.4e-12, inputB: 2.4e-12, output: 5.1e-12}
	for x := range tensors {
		run, bytes := t.run(&c.sides, x), t.elements[x]*float64(t.elem.Size)
		runs := c.visits(x) * float64(c.sharings[x].elements/run)
		time += runs * runTimes[x]
		if bytes > cacheBytes {
			time += runs * float64(max(sector-run*t.elem.Size, 0)) * wastedByteTime
		}
		if x != output {
			time += bytes * inputByteTime
		}
	}
	results := &c.sharings[output]
	return time + c.visits(output)*float64(results.elements)/float64(min(warp, t.run(&results.across, output)))*warpRunTime
}

// accesses returns the loads or stores of a thread with so many slots.
func accesses(slots int) int { return arith.CeilDiv(slots, group) * group }

// sharedReads returns the words that a thread reads from shared memory for one tile.
func (t *tiler) sharedReads(c *tile) float64 {
	perTerm := 2 * accesses(c.sharings[output].slots)
	if c.square {
		perTerm = 2 * group
	} else if c.sharings[output].slots == 1 {
		perTerm = 2
	}
	return float64(perTerm * arith.CeilDiv(c.terms, c.lanes) * t.words())
}

// instructionTime is for what the multiprocessors execute.
func (t *tiler) instructionTime(c *tile) float64 {
	const (
		locateTime, tilingTime = 0.64e-9, 0.11e-9 // for a block to find a tile, and for each axis that takes several
		loadTime, storeTime    = 14e-12, 9e-12    // for a warp
		readTime, complexTime  = 2.7e-12, 3.4e-12 // for a warp to read and use a word of shared memory, and the extra for a complex product
	)
	locate := locateTime
	for i, a := range t.axes {
		if int(c.sides[i]) < a.Extent {
			locate += tilingTime
		}
	}
	results := &c.sharings[output]
	perStep, perBlock := locate, locate+float64(arith.CeilDiv(results.threads, warp)*accesses(results.slots))*storeTime
	for _, input := range c.sharings[:output] {
		perStep += float64(arith.CeilDiv(input.threads, warp)*accesses(input.slots)) * loadTime
	}
	read := readTime
	if t.elem.IsComplex() {
		read += complexTime
	}
	arithmetic := t.sharedReads(c) * float64(arith.CeilDiv(results.threads*c.lanes, warp)) * read
	return c.visits(inputA)*(perStep*float64(t.words())+arithmetic) + c.visits(output)*perBlock*float64(t.words())
}

// waitingTime is for the latency of the tiles that follow each other on one multiprocessor.
func (t *tiler) waitingTime(c *tile) float64 {
	const loadLatency, readLatency = 1e-6, 3.5e-9
	rounds := max(1, c.visits(output)/float64(t.blocksAtOnce())) * float64(arith.CeilDiv(c.steps, c.parts))
	return rounds * (loadLatency/float64(t.words()) + t.sharedReads(c)*readLatency)
}
