package gokernel_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel"
	"github.com/cugo/cugo/internal/compiler/abi"
)

// A usualLaunch has a number for each word of the parameters that is not an address or a
// capacity: a slice's length, an integer, or 0 for anything else.
type usualLaunch struct {
	grid, block [3]int64
	words       []int64
	checks      bool // The fast entry must keep some, since an index comes from data or is awkward.
}

func (l usualLaunch) meets(k *abi.Kernel) bool {
	type place struct{ param, offset int }
	words, given := map[place]int64{}, l.words
	var fill func(t *abi.Type, at place)
	fill = func(t *abi.Type, at place) {
		for _, f := range t.Fields {
			fill(f.Type, place{at.param, at.offset + f.Offset})
		}
		if t.Kind == abi.Slice {
			words[at], at.offset = min(given[0], 1)<<40, at.offset+8
		}
		if t.Kind != abi.Struct {
			words[at], given = given[0], given[1:]
		}
	}
	for i, p := range k.Params {
		fill(p.Type, place{i, 0})
	}
	values := make([]int64, k.Guard.Size())
	for i, in := range k.Guard.Inputs {
		values[i] = map[abi.Source]int64{
			abi.Argument: words[place{in.Index, in.Offset}], abi.SharedBytes: 4 * l.block[0],
			abi.BlockDim: cmp.Or(l.block[in.Index%3], 1), abi.GridDim: cmp.Or(l.grid[in.Index%3], 1),
		}[in.Source]
	}
	return k.Guard.Holds(values)
}

// The general entry can take twice as long, so a guard must not turn away what is right.
func TestUsualLaunchesGetTheFastEntry(t *testing.T) {
	needGo(t)
	line := func(threads int64, words ...int64) usualLaunch {
		return usualLaunch{grid: [3]int64{(threads + 255) / 256}, block: [3]int64{256}, words: words}
	}
	square := func(w, h, side int64, words ...int64) usualLaunch {
		return usualLaunch{grid: [3]int64{(w + side - 1) / side, (h + side - 1) / side}, block: [3]int64{side, side}, words: words}
	}
	checked := func(l usualLaunch) usualLaunch {
		l.checks = true
		return l
	}
	const n = 1000
	launches := map[string]usualLaunch{
		"strided":      line(512, n, n, n, n),
		"naiveProduct": square(70, 50, 16, 50*70, 50*9, 9*70, 50, 70, 9),
		"rowProduct":   line(n, n, n*7, 7, 7),
		"tiled":        square(96, 96, 32, 96*96, 96*96, 96*96, 96),
		"treeSum":      line(n, 4, n),
		"stepScan":     line(1024, 1024, 1024),
		"treeScan":     checked(line(512, 1024, 1024)),
		"stencil3":     {grid: [3]int64{2, 2, 2}, block: [3]int64{8, 8, 8}, words: []int64{9 * 10 * 11, 9 * 10 * 11, 9, 10, 11}},
		"life":         line(n, n, n, 40, 25),
		"filter":       line(n, n, n, 9),
		"layerNorm":    line(3*256, 3*n, 3*n, n, 0, n),
		"warpRows":     checked(line(32*n, n, n+1, 5000, 5000, n)),
		"tiledBodies":  line(1024, 1024, 1024),
		"nearest":      line(n, n, 3*n, 3*7, 3),
		"search":       checked(line(n, n, 77, n)),
		"darts":        line(1024, 1024, -1, 100),
		"hash":         line(n, n, n),
		"grey":         line(n, n, 3*n),
		"embed":        checked(line(n, n, 5000, 20, 50)),
		"columnSums":   line(n, n, 7*n, 7),
		"chunks":       line(143, 143, n, 7),
		"accumulate":   square(50, 50, 16, 2500, 2500, 2500, 50),
		"bitonic":      checked(line(1024, 1024, 4, 8)),
		"binned":       line(512, 10, n, 0, 0),
		"narrow":       square(40, 25, 16, n, n, 40, 25),
		"lookUp":       line(n, n, n),

		"packed":       checked(square(50, 50, 16, 50*51/2, 2500, 50)),
		"masked":       checked(line(n, n, n, n, 40)),
		"pairs":        checked(line(n, n)),
		"quads":        line(128, n, n),
		"interleaved":  checked(line(1024, 4, 1024)),
		"halo":         checked(square(40, 25, 16, n, n, 40, 25)),
		"edges":        line(n, n, n),
		"reversed":     line(n, n, n),
		"causal":       line(n, n, 8*n, 8*n, 8),
		"partialTiles": {grid: [3]int64{2}, block: [3]int64{128}, words: []int64{256, n}},
		"layout":       line(840, 840, 840, 4, 5, 6, 7),
		"pool":         square(13, 8, 16, 13*8, n, 40, 25, 3),
		"butterfly":    line(512, 1024, 16),
		"optional":     line(n, n, n, 0, 0, 0),
		"unsigned":     line(n, n, n, n),
		"wideUnsigned": line(512, n, n, n),
		"seeded":       line(n, n, 1<<62),
		"diagonal":     checked(line(50, 2500, 50, 60)),
		"consume":      line(n, n, 6*n, 6),
		"insertion":    line(n/8, n),
	}
	p, err := gokernel.Compile(gokernel.Options{Dir: "testdata/usual"})
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range p.Kernels {
		l := launches[k.Name]
		if k.Guard == nil || !l.meets(&k.Kernel) {
			t.Errorf("%s does not get a fast entry", k.Name)
			continue
		}
		entry := regexp.MustCompile(`(?s)\.entry ` + regexp.QuoteMeta(k.FastSymbol()) + `\(.*?\n\}\n`).FindString(string(p.PTX))
		if strings.Contains(entry, "membar.sys") && !l.checks {
			t.Errorf("the fast entry of %s has checks", k.Name)
		}
		if strings.Contains(entry, ".local") && k.Name != "insertion" {
			t.Errorf("%s keeps a variable in memory", k.Name)
		}
		// With the first slice too short, a check must be left somewhere.
		l.words = slices.Concat([]int64{0}, l.words[1:])
		if writesAll := k.Name == "strided" || k.Name == "tiled" || k.Name == "pool"; writesAll && l.meets(&k.Kernel) {
			t.Errorf("%s gets its fast entry for an empty slice", k.Name)
		}
	}
}
