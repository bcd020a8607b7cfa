package scatter

import "github.com/cugo/cugo/internal/engine/arrays/kit"

// Group is how many sorted updates are summed beforehand, where they start at a multiple of it and
// have one target. That keeps a long run from being one thread's work, and makes its sum more accurate.
const Group = 1024

type float interface{ float32 | float64 }

// addInOrder adds some terms to a sum, and has the loads of several in flight.
func addInOrder[T float](sum T, from, to int, term func(i int) T) T {
	for ; from+kit.Batch <= to; from += kit.Batch {
		var held [kit.Batch]T
		for j := range kit.Batch {
			held[j] = term(from + j)
		}
		for _, x := range held {
			sum += x
		}
	}
	for ; from < to; from++ {
		sum += term(from)
	}
	return sum
}

// sortedUpdates returns a function that gives one word of the updates, in the order of their targets.
func sortedUpdates[T float](a *Args, outer, word int) func(entry int) T {
	updates := kit.Array[T](a.Updates).From(outer*a.Count*a.Width + word)
	return func(entry int) T { return updates.Get(kit.Array[int](a.Sources).Get(entry) * a.Width) }
}

// sumGroups stores the sum of each group that has one target.
//
//cugo:kernel
//cugo:block 256
//cugo:instance sumGroups[float32]
//cugo:instance sumGroups[float64]
func sumGroups[T float](a Args) {
	kit.Hide(&a)
	targets, groups := kit.Array[int](a.Targets), a.Count/Group
	for i := range kit.Share(a.Outer * groups * a.Width) {
		outer, group, word := a.coordinates(i, groups)
		if first := group * Group; targets.Get(first) == targets.Get(first+Group-1) {
			update := sortedUpdates[T](&a, outer, word)
			kit.Array[T](a.Sums).Set(i, addInOrder(update(first), first+1, first+Group, update))
		}
	}
}

// addRuns adds each run to its target, in order.
//
//cugo:kernel
//cugo:block 256
//cugo:instance addRuns[float32]
//cugo:instance addRuns[float64]
func addRuns[T float](a Args) {
	kit.Hide(&a)
	targets := kit.Array[int](a.Targets)
	for i := range kit.Share(a.Outer * a.Count * a.Width) {
		outer, entry, word := a.coordinates(i, a.Count)
		target := targets.Get(entry)
		if target == a.Places || entry > 0 && targets.Get(entry-1) == target {
			continue
		}
		out := kit.Array[T](a.Out).From((outer*a.Places+target)*a.Width + word)
		sums := kit.Array[T](a.Sums).From(outer*(a.Count/Group)*a.Width + word)
		sum := out.Get(0)
		for end := a.endOfRun(entry, target); entry < end; {
			if first, last := entry/Group, end/Group; entry%Group == 0 && first < last {
				sum, entry = addInOrder(sum, first, last, func(g int) T { return sums.Get(g * a.Width) }), last*Group
			} else {
				stop := min(end, (first+1)*Group)
				sum, entry = addInOrder(sum, entry, stop, sortedUpdates[T](&a, outer, word)), stop
			}
		}
		out.Set(0, sum)
	}
}

// endOfRun returns where the run ends that starts at an entry, in a time that is logarithmic in its length.
func (a *Args) endOfRun(entry, target int) int {
	within := func(i int) bool { return kit.Array[int](a.Targets).Get(entry+i) == target }
	reach := 1
	for entry+reach < a.Count && within(reach) {
		reach *= 2
	}
	known := reach/2 + 1
	return entry + known + kit.Leading(min(reach, a.Count-entry)-known, func(i int) bool { return within(known + i) })
}
