package kernels

import (
	_ "embed"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

//go:generate go tool cugo gen --arch compute_60 --images-only product.cu

//go:embed product.ptx
var productPTX string

// productPrograms has a program for each kernel, by its name. Most users need one type, and
// the driver would otherwise compile all six at the first call.
var productPrograms = sync.OnceValue(func() map[string]*launch.Program {
	const entry = ".visible .entry "
	pieces, programs := strings.Split(productPTX, entry), map[string]*launch.Program{}
	for _, kernel := range pieces[1:] {
		name, _, _ := strings.Cut(kernel, "(")
		programs[name] = &launch.Program{PTX: pieces[0] + entry + kernel}
	}
	return programs
})

// The types from here to productArgument mirror those of product.cu, which explains them.

type position struct {
	global int
	shared [2]int32
}

func (p position) plus(steps int, stride position) position {
	return position{p.global + steps*stride.global, [2]int32{p.shared[0] + int32(steps)*stride.shared[0], p.shared[1] + int32(steps)*stride.shared[1]}}
}

type digit struct {
	extent, magic uint32
	stride        position
}

type spread struct {
	threads     int
	rank, slots int32
	digits      [mostDigits]digit
	slot        [mostSlots]position
}

type tiling struct {
	tiles, magic, shift, side uint32
	last, to, a, b, term      int
}

type sharedCopy struct {
	start, termStride, elementStride, width int32
}

type productArgument struct {
	to                       libcuda.CUdeviceptr
	from                     [2]libcuda.CUdeviceptr
	alpha                    float64
	partBytes                int
	kept, rank, steps, terms int32
	laneBits, square         int32
	narrowing                int
	copies                   [2]sharedCopy
	spreads                  [tensors]spread
	tilings                  [mostTilings]tiling
}

// narrowings are the values of the enum Narrowing in element.h, by the type of the result.
var narrowings = map[*dtype.Type]int{dtype.F16: 1, dtype.BF16: 2}

// A Product computes to = alpha·ΣA·B, always in the same order. Unlike a [Sum], it passes
// tiles of the inputs through shared memory. So it reads and writes whole lines of memory
// whatever the order of the axes, and reuses what it reads.
type Product struct {
	kernel        string
	argument      productArgument
	blocks, parts int
	time          float64
	workspace     int
	finish        *Sum // adds the parts, if there are several
	finishAt      int  // where its own workspace starts
}

// NewProduct plans a sum over the axes whose stride in the result is 0. Both inputs have each
// of those, some input has every other, and no extent is 0. A is the larger input.
// It reports false if the product has too many tiles for the kernel.
func NewProduct(axes []Axis, elem *dtype.Type, alpha float64) (*Product, bool) {
	if !countable(axes) {
		return nil, false
	}
	t := newTiler(strided.Merge(slices.Clone(axes), byResultThenInput), elem)
	c := t.search()
	p := &Product{kernel: "product_" + elem.Tag, blocks: c.blocks, parts: c.parts, time: c.time}
	arg, sizes := &p.argument, [tensors]int{elem.Size, elem.Size, elem.Size}
	arg.alpha, arg.narrowing, arg.steps, arg.terms, arg.laneBits = alpha, narrowings[elem], int32(c.steps), int32(c.terms), int32(bits.TrailingZeros(uint(c.lanes)))
	if c.parts > 1 {
		kept := make([]*Axis, len(t.order[output]))
		for k, i := range t.order[output] {
			kept[k] = &t.axes[i]
		}
		p.finish, arg.partBytes = addParts(kept, c.parts, elem, elem, alpha)
		arg.alpha, arg.narrowing, p.workspace, sizes[output] = 1, 0, c.parts*arg.partBytes, elem.Sums().Size
		p.finishAt = arith.CeilDiv(p.workspace, 256) * 256
		if more := p.finish.Workspace(); more > 0 {
			p.workspace = p.finishAt + more
		}
	}
	if max(c.blocks, c.steps) > math.MaxInt32 || !arg.setTilings(t, &c, sizes) {
		return nil, false
	}
	arg.setSpreads(t, &c, sizes)
	return p, true
}

// setTilings lists the axes that take several tiles, and reports whether there is room for them.
// sizes are those of the tensors' elements.
func (arg *productArgument) setTilings(t *tiler, c *tile, sizes [tensors]int) bool {
	terms := t.termStrides(c)
	summed := slices.DeleteFunc(slices.Clone(t.order[inputA]), func(i int) bool { return t.axes[i].Strides[To] != 0 })
	for _, i := range slices.Concat(t.order[output], summed) {
		a, side := t.axes[i], int(c.sides[i])
		if side == a.Extent {
			continue
		}
		if arg.rank == mostTilings {
			return false
		}
		// With these, n/tiles is the high word of n·magic, shifted, for every n below 2³¹.
		tiles := arith.CeilDiv(a.Extent, side)
		shift := bits.Len(uint(tiles-1)) - 1
		arg.tilings[arg.rank] = tiling{
			tiles: uint32(tiles), magic: uint32(arith.CeilDiv(1<<(32+shift), tiles)), shift: uint32(shift), side: uint32(side),
			last: a.Extent - side, to: a.Strides[To] * sizes[output], a: a.Strides[A] * sizes[inputA], b: a.Strides[B] * sizes[inputB], term: terms[i],
		}
		arg.rank++
		if a.Strides[To] != 0 {
			arg.kept++
		}
	}
	return true
}

// setSpreads lays out shared memory, and gives each thread its elements of the three tensors.
func (arg *productArgument) setSpreads(t *tiler, c *tile, sizes [tensors]int) {
	word := t.elem.Sums().Size
	room, needA, needB := sharedBytes/word, c.sharings[inputA].elements, c.sharings[inputB].elements
	b := t.stage(c, inputB, needB+(room-needA-needB)/2)
	a := t.stage(c, inputA, room-b.size)
	arg.copies[inputA] = sharedCopy{0, int32(a.termStride * word), int32(a.elementStride * word), int32(a.width)}
	arg.copies[inputB] = sharedCopy{int32(a.size * word), int32(b.termStride * word), int32(b.elementStride * word), int32(b.width)}

	for x := range tensors {
		s := &arg.spreads[x]
		// The slots of a square are those along each input's own axes. Others are all in the first list.
		slots := [2][]position{{{}}, {{}}}
		for _, i := range t.order[x] {
			stride := position{strideIn(t.axes[i], x) * sizes[x], [2]int32{int32(a.strides[i] * word), int32(b.strides[i] * word)}}
			across, list := int(c.sharings[x].across[i]), 0
			if across > 1 {
				// With this, n/across is n·magic shifted by 16, for every thread n of a block.
				s.digits[s.rank] = digit{uint32(across), uint32(1<<16/across + 1), stride}
				s.rank++
			}
			if x == output && c.square {
				list, _ = owner(t.axes[i])
			}
			slots[list] = extend(slots[list], int(c.sides[i]), across, stride)
		}
		s.threads = c.sharings[x].threads
		if x == output && c.square {
			arg.setSquare(slots[inputA], slots[inputB])
			continue
		}
		// The kernel takes slots in groups, and those that fill the last one repeat the first slot.
		s.slots = int32(copy(s.slot[:], slots[0]))
	}
}

// extend repeats slots along one side of a tile, of which the threads cover across elements
// at a time. The last repeat is moved back to end with the side.
func extend(slots []position, side, across int, stride position) []position {
	first := slots
	for start := across; start < side; start += across {
		for _, p := range first {
			slots = append(slots, p.plus(min(start, side-across), stride))
		}
	}
	return slots
}

// setSquare gives each thread a result for every row and column. If there are too few
// of either, they are repeated.
func (arg *productArgument) setSquare(rows, columns []position) {
	s := &arg.spreads[output]
	arg.square, s.slots = 1, mostResults
	for k := range mostResults {
		s.slot[k] = rows[k/group%len(rows)].plus(1, columns[k%group%len(columns)])
	}
}

// Time returns an estimate of the seconds that the product takes.
func (p *Product) Time() float64 { return p.time }

// Workspace returns the bytes that [Product.Run] needs.
func (p *Product) Workspace() int { return p.workspace }

// Run queues the product.
func (p *Product) Run(op *core.Op, to, a, b, workspace libcuda.CUdeviceptr) error {
	args := core.Local[arguments](op)
	args.product = p.argument
	args.product.to, args.product.from = to, [2]libcuda.CUdeviceptr{a, b}
	if p.finish != nil {
		args.product.to = workspace
	}
	if err := productPrograms()[p.kernel].Launch(op, p.kernel, launch.Dim3{X: p.blocks, Y: p.parts}, block, launch.Bytes(dtype.BytesOf(&args.product))); err != nil || p.finish == nil {
		return err
	}
	return p.finish.Run(op, to, workspace, 0, workspace+libcuda.CUdeviceptr(p.finishAt))
}
