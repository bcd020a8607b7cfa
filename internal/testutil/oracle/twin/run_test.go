package twin

import (
	"errors"
	"testing"

	"github.com/cugo/cugo/gpu"
)

func TestRunRejectsRacesAndEndlessLoops(t *testing.T) {
	exchange := func(wait func()) func([]int) {
		return func(s []int) {
			i := GlobalIdx().X
			s[Write(s, i)] = 1
			wait()
			_ = s[Read(s, i^1)]
		}
	}
	for name, c := range map[string]struct {
		blocks, threads int
		kernel          func([]int)
		want            error
	}{
		"own elements":           {2, 2, func(s []int) { s[Write(s, GlobalIdx().X)] = s[Read(s, 4)] }, nil},
		"one element":            {1, 2, func(s []int) { s[Write(s, 0)] = 1 }, ErrRace},
		"no barrier":             {1, 2, exchange(func() {}), ErrRace},
		"barrier":                {1, 2, exchange(SyncThreads), nil},
		"barrier between blocks": {2, 1, exchange(SyncThreads), ErrRace},
		"endless": {1, 1, func([]int) {
			for {
				Step()
			}
		}, ErrTooLong},
	} {
		_, err := Run(gpu.Index{X: c.blocks, Y: 1, Z: 1}, gpu.Index{X: c.threads, Y: 1, Z: 1}, c.kernel, make([]int, 5))
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
