package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/profile"
)

//go:embed peer/times.py
var timesPython string

// profileCases come last, since CUPTI stays in the process once it has been used.
func (b *bench) profileCases(try func(string, func() error)) {
	try("profile-off profile-on", b.profileCost)
	try("profile-times", b.profileTimes)
}

// recording returns the result of batch while a profile is being recorded, and that profile.
func recording(batch side) (int64, *profile.Profile, error) {
	recorder, err := profile.Start()
	if err != nil {
		return 0, nil, err
	}
	ns, batchErr := batch()
	p, err := recorder.Stop(context.Background())
	return ns, p, cmp.Or(batchErr, err)
}

// profileCost compares a replayed graph of 25 µs kernels with and without recording, and the
// host's time for a launch before the first recording and after the last.
func (b *bench) profileCost() error {
	const length, replayed, launched = 13 << 19, 20, 500
	p := chains(1, scheduleSteps)
	p.size = length
	for i := range p.steps {
		p.steps[i].length = length
	}
	c, err := b.captureSchedule(p)
	if err != nil {
		return err
	}
	defer c.Close()
	small, smallErr := b.newSaxpy(b.s)
	exec, err := c.plain.Instantiate()
	if err = cmp.Or(smallErr, err, c.Add(exec)); err != nil {
		return err
	}
	launches := func() (int64, error) {
		start := time.Now()
		err := launch(small, launched)
		return time.Since(start).Nanoseconds(), cmp.Or(err, wait(b.s))
	}
	replay := func() (int64, error) {
		_, _ = replays(exec, b.s, 1) // The first launch after a change prepares the graph again. An error would recur.
		return replays(exec, b.s, replayed)
	}
	before, err := alternate(51, launches, replay)
	if err != nil {
		return err
	}
	during, err := alternate(11, func() (int64, error) {
		ns, p, err := recording(replay)
		if want := (1 + replayed) * scheduleSteps; err == nil && len(p.Events) != want {
			err = fmt.Errorf("the profile has %d events, not %d", len(p.Events), want)
		}
		return ns, err
	})
	if err != nil {
		return err
	}
	after, err := alternate(51, launches, replay)
	if err = errors.Join(err, small.check()); err == nil {
		fmt.Fprintf(b.log, "a replayed kernel: %.0f ns before, %.0f during, %.0f after\n", before[1]/replayed/scheduleSteps, during[0]/replayed/scheduleSteps, after[1]/replayed/scheduleSteps)
		report("profile-on", "not recording", during[0]/replayed/scheduleSteps, before[1]/replayed/scheduleSteps)
		report("profile-off", "never recorded", after[0]/launched, before[0]/launched)
	}
	return err
}

// profileTimes reports the kernel, of three from 50 µs up, on whose time we and PyTorch's profiler disagree most.
func (b *bench) profileTimes() error {
	dir, err := os.MkdirTemp("", "cugo-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ptx := filepath.Join(dir, "kernels.ptx")
	if err := os.WriteFile(ptx, kernelsPTX, 0o644); err != nil {
		return err
	}
	peer, err := start(exec.Command("python3", "-uc", timesPython, ptx))
	if err != nil {
		return err
	}
	defer peer.in.Close()
	var ours, theirs, worst float64
	for _, n := range []int{1 << 24, 1 << 26, 1 << 28} {
		other, peerErr := query[float64](peer, n)
		own, err := b.kernelTime(n)
		if err = cmp.Or(peerErr, err); err != nil {
			return err
		}
		fmt.Fprintf(b.log, "%d elements: %.0f ns against %.0f\n", n, own, other)
		if gap := math.Abs(own/other - 1); gap >= worst {
			ours, theirs, worst = own, other, gap
		}
	}
	report("profile-times", "PyTorch's profiler", ours, theirs)
	return nil
}

// kernelTime returns the mean of saxpy's times in a profile.
func (b *bench) kernelTime(n int) (float64, error) {
	scope := b.s.NewScope()
	defer scope.Close()
	s := scope.Stream()
	x, _ := cuda.Alloc[float32](s, n) // The scope keeps the first error.
	y, _ := cuda.Alloc[float32](s, n)
	_, _ = cuda.Fill(s, x, 1), cuda.Fill(s, y, 1)
	const launches = 50
	_, p, err := recording(func() (int64, error) {
		for range launches {
			_ = b.kernels.Saxpy(s, cuda.Linear(n), 1, x, y, int32(n))
		}
		return 0, scope.Err()
	})
	if err != nil {
		return 0, err
	}
	var total time.Duration
	for _, e := range p.Events {
		total += e.Duration
	}
	return float64(total) / launches, nil
}
