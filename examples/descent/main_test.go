package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
)

// check runs the job, and compares each rank's answer with that of a QR factorisation.
func check(t *testing.T, o options) {
	gt.Open(t)
	gt.NeedNCCL(t)
	o.problem = problem{rows: 1001, cols: 6, steps: 80}
	a, b := o.shard(0, o.rows)
	var want mat.VecDense
	gt.Do(t, want.SolveVec(mat.NewDense(o.rows, o.cols, a), mat.NewVecDense(o.rows, b)))
	for _, x := range gt.Get(run(t.Context(), o, io.Discard))(t) {
		if !floats.EqualApprox(x, want.RawVector().Data, 1e-12) {
			t.Errorf("%d ranks gave %v, want %v", o.ranks, x, want.RawVector().Data)
		}
	}
}

func TestInOneProcess(t *testing.T) {
	for _, setting := range gt.Loopback(0) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	if check(t, options{ranks: 1}); sim.Enabled() {
		check(t, options{ranks: 3})
		check(t, options{ranks: 4})
	}
}

func TestInTwoProcesses(t *testing.T) {
	if gt.Get(sim.EnableIfNoGPU())(t) {
		testenv.WantError(t, gt.Err(run(t.Context(), options{ranks: 2, file: "id"}, io.Discard)), "only the ranks of one process")
		return
	}
	var running sync.WaitGroup
	file := filepath.Join(t.TempDir(), "id")
	for rank := range 2 {
		running.Go(func() {
			t.Run(fmt.Sprint(rank), func(t *testing.T) {
				if testenv.InChild(t) {
					check(t, options{ranks: 2, rank: rank, file: os.Getenv("ID_FILE")})
				} else {
					testenv.RunChild(t, append(gt.Loopback(rank), "ID_FILE="+file)...)
				}
			})
		})
	}
	running.Wait()
}
