package randprog

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/oracle"
	"github.com/cugo/cugo/internal/testutil/oracle/twin"
)

// A Program is a generated kernel, as its package's test lists it.
type Program struct {
	Name string
	Seed uint64
	Try  Trial
}

// A Trial launches one kernel with the arguments that suit its flavour.
type Trial func(*bench)

// A bench is what a trial works with.
type bench struct {
	dice
	t      *testing.T
	stream *cuda.Stream
	kernel *cuda.Kernel
	*tally
}

// A tally counts launches.
type tally struct{ compared, panicked, rejected int }

// Test runs each program as plain Go and from the PTX, and fails where they differ.
func Test(t *testing.T, ptx []byte, programs []Program) {
	dev, s := gputest.Open(t)
	module := gputest.Own(dev.LoadModule(ptx))(t)
	var count tally
	for _, p := range programs {
		t.Run(p.Name, func(t *testing.T) {
			p.Try(&bench{dice{rand.New(rand.NewPCG(p.Seed, 1))}, t, s, gputest.Get(module.Kernel(p.Name))(t), &count})
		})
	}
	fmt.Printf("%d programs: %d launches compared, of which %d panicked; %d rejected for a race or their length\n",
		len(programs), count.compared, count.panicked, count.rejected)
}

// compare ends the test if a launch differs from plain Go.
func (b *bench) compare(f any, config cuda.LaunchConfig, args ...any) {
	result, err := oracle.Compare(b.stream, b.kernel, f, config, args...)
	switch {
	case errors.Is(err, twin.ErrRace), errors.Is(err, twin.ErrTooLong):
		b.rejected++
		return
	case err != nil:
		b.t.Fatal(err)
	case len(result.Panics) > 0:
		b.panicked++
	}
	b.compared++
}

// Words are the input or the output of one thread of the flavour "language".
type Words = [8]uint64

// Language returns the trial of a kernel of that flavour.
func Language(kernel func(out, in []Words)) Trial {
	return func(b *bench) {
		oracle.NeedUnfusedHost(b.t)
		// A launch reports one panic, so single threads bring out more of them.
		for _, threads := range []int{64, 1, 1, 1} {
			in := make([]Words, threads)
			for i := range in {
				for j := range in[i] {
					in[i][j] = oneOf(b.dice, b.edgy(), b.edgy(), b.edgy(), math.Float64bits(b.NormFloat64()))
				}
			}
			b.compare(kernel, cuda.Blocks(1, threads), oracle.Zeros[Words](threads), oracle.Of(in))
		}
	}
}
