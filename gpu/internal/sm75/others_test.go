package sm75

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func testVectors[T comparable](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[T], *cuda.Buffer[T], int, int) error, width int, value func(int) T) {
	t.Helper()
	const threads = 40
	x := list((threads+1)*width, value)
	src, dst, cfg := upload(t, s, x...), zeros[T](t, s, len(x)), cuda.Blocks(1, threads)
	gt.Do(t, launch(s, cfg, dst, src, width, 0))
	for vector := range slices.Chunk(x, width) {
		slices.Reverse(vector)
	}
	gt.Holds(t, s, dst, append(x[width:], make([]T, width)...)...)

	short := gt.Own(src.Slice(0, len(x)-1))(t)
	beyond := fmt.Sprintf("index out of range [%d] with length %[1]d", len(x)-1)
	for _, c := range []struct {
		dst, src *cuda.Buffer[T]
		from, to int
		want     string
	}{
		{dst, src, 1, 0, "not a multiple of"},
		{dst, src, 0, 1, "not a multiple of"},
		{dst, short, width, 0, beyond},
		{short, dst, 0, width, beyond},
		{dst, src, -width, 0, fmt.Sprintf("index out of range [%d]", -width)},
	} {
		gt.Do(t, launch(s, cfg, c.dst, c.src, c.from, c.to))
		testenv.WantError(t, s.Synchronize(t.Context()), "others.go:", c.want)
	}
}

func TestVectors(t *testing.T) {
	s, k := open(t)
	testVectors(t, s, k.ReverseBytes, 16, func(i int) uint8 { return uint8(i % 251) })
	testVectors(t, s, k.ReverseHalves, 2, func(i int) half.Float16 { return half.Float16{Bits: uint16(i)} })
	testVectors(t, s, k.ReversePairs, 2, func(i int) int32 { return int32(-i) })
	testVectors(t, s, k.ReverseFloats, 4, func(i int) float32 { return float32(i) })
	testVectors(t, s, k.ReverseDoubles, 2, func(i int) float64 { return float64(i) / 3 })
}

func TestAsm(t *testing.T) {
	s, k := open(t)
	out := zeros[assembled](t, s, 1)
	gt.Do(t, k.Assemble(s, cuda.Blocks(1, 1), out, [2]uint32{1<<32 - 1, 5}, [2]uint32{3, 10}, 1.25))
	gt.Holds(t, s, out, assembled{[2]uint32{2, 16}, true, 2.5})
}

func TestPrintfAgreesWithTheCPU(t *testing.T) {
	s, k := open(t)
	if !testenv.InChild(t) { // The driver writes to the descriptor, not to os.Stdout.
		parts := strings.Split(testenv.RunChild(t), "next\n")
		if len(parts) != 4 || parts[1] != parts[2] || !strings.Contains(parts[1], "text") {
			t.Errorf("the CPU and then the device printed %q", parts)
		}
		return
	}
	const n, small, x = 1<<40 + 0xabc, -5, 12.25
	fmt.Println("next")
	report(n, small, x)
	fmt.Println("next")
	gt.Do(t, k.Report(s, cuda.Blocks(1, 1), n, small, x), s.Synchronize(t.Context()))
	fmt.Println("next")
}

func TestAKernelEndsAWhileNode(t *testing.T) {
	s, k := open(t)
	n, steps := upload(t, s, 27), zeros[int](t, s, 1)
	g := gt.Own(graph.Capture(s, func(s *cuda.Stream) error {
		more, err := graph.NewConditionalHandle(s, 1)
		if err != nil {
			return err
		}
		return graph.While(s, more, func(s *cuda.Stream) error { return k.Collatz(s, cuda.Blocks(1, 1), more, n, steps) })
	}))(t)
	gt.Do(t, gt.Own(g.Instantiate())(t).Launch(s))
	gt.Holds(t, s, steps, 111)
}
