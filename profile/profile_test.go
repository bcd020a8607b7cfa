package profile_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/stir"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/profile"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libcupti"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

type rig struct {
	t    *testing.T
	dev  *cuda.Device
	s    *cuda.Stream
	k    *stir.Kernels
	x, y *cuda.Buffer[uint32]
}

func newRig(t *testing.T) *rig {
	dev, s := gt.OpenWith(t, func() (int, int, error) { return 0, 0, libcupti.GetTimestamp(new(uint64)) })
	words := func() *cuda.Buffer[uint32] { return gt.Own(cuda.Upload(s, make([]uint32, 300)))(t) }
	r := &rig{t, dev, s, gt.Own(stir.LoadKernels(dev))(t), words(), words()}
	gt.Do(t, r.light(s), s.Synchronize(t.Context()))
	return r
}

func (r *rig) light(s *cuda.Stream) error { return r.k.Stir(s, cuda.Linear(300), r.x, r.y, 0) }

func (r *rig) heavy(s *cuda.Stream) error {
	return r.k.Stir(s, cuda.Linear(300), r.y, r.x, map[bool]int{true: 2000, false: 100_000}[sim.Enabled()])
}

func (r *rig) record(work func(*cuda.Stream) error) *profile.Profile {
	r.t.Helper()
	recorder := gt.Get(profile.Start())(r.t)
	err := work(r.s)
	p := gt.Get(recorder.Stop(r.t.Context()))(r.t)
	gt.Do(r.t, err)
	return p
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// story returns each event's name, its node and label, and the innermost function of the test that it came from.
func story(p *profile.Profile) (lines []string) {
	for _, e := range p.Events {
		words := []string{e.Name}
		if o := e.Origin; o != nil {
			i := slices.IndexFunc(o.Stack, func(f runtime.Frame) bool { return strings.HasSuffix(f.File, "_test.go") })
			function := strings.TrimPrefix(strings.TrimPrefix(path.Base(o.Stack[i].Function), "profile_test."), "(*rig).")
			if strings.HasPrefix(function, "Test") {
				function = "test"
			}
			words = append(words, o.Node.String(), o.Label, function)
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func TestEachEventHasItsStackAndItsLabel(t *testing.T) {
	r := newRig(t)
	pinned, side := gt.Own(cuda.AllocPinned[uint32](r.dev, 300))(t), gt.Own(r.dev.NewStream())(t)
	x := tensor.View(r.x, 300)
	double := func(s *cuda.Stream) error { return expr.Assign(s, x, expr.Add(x, x)) }
	gt.Do(t, double(r.s))
	p := r.record(func(s *cuda.Stream) error {
		return cmp.Or(
			cuda.Copy(s, r.x, pinned),
			graph.Label(s, "outer", func(s *cuda.Stream) error { return cmp.Or(r.light(s), graph.Label(s, "inner", r.heavy)) }),
			cuda.Fill(side, r.x, 1), double(s),
			s.Do(func(raw libcuda.CUstream) error { return libcuda.MemsetD32Async(r.x.Raw(), 0, 2, raw) }, r.x),
			libcuda.MemsetD32Async(r.x.Raw(), 0, 3, s.Raw()),
			cuda.Copy(s, pinned, r.x))
	})
	equal(t, story(p), []string{"copy to device test", "stir outer light", "stir outer/inner heavy", "fill test", "expr_add test", "fill test", "fill", "copy to host test"})
	if t.Failed() {
		return
	}
	upload, light, heavy, fill := p.Events[0], p.Events[1], p.Events[2], p.Events[3]
	equal(t, []any{upload.Kind, upload.Bytes, upload.Origin.Call}, []any{profile.Copy, 1200, "cuda.Copy"})
	equal(t, []any{light.Kind, light.Grid, light.Block}, []any{profile.Kernel, snapshot.Dim3{2, 1, 1}, snapshot.Dim3{256, 1, 1}})
	equal(t, path.Base(light.Origin.Stack[0].Function), "cuda.(*Kernel).Launch")
	equal(t, []any{fill.Kind, fill.Stream != heavy.Stream, light.Stream == heavy.Stream}, []any{profile.Fill, true, true})
	if light.Duration <= 0 || light.Start < 0 || fill.Start < heavy.Start+heavy.Duration {
		t.Errorf("the times are out of order: %+v", p.Events)
	}
	equal(t, p.Simulated, sim.Enabled())
	equal(t, strings.Contains(p.String(), "its times mean nothing"), sim.Enabled())
	if table := p.String(); !strings.Contains(table, "8 events") || !strings.Contains(table, "profile_test.(*rig).heavy (profile_test.go:") {
		t.Errorf("the table is\n%s", table)
	}
}

func TestALibrarysKernelsComeFromItsCaller(t *testing.T) {
	r := newRig(t)
	matrix := func() cublas.Matrix[float32] {
		return cublas.NewMatrix(gt.Own(cuda.Upload(r.s, make([]float32, 64*64)))(t), 64, 64)
	}
	a, c := matrix(), matrix()
	multiply := func(s *cuda.Stream) error { return cublas.Gemm(s, 1, a, a, 0, c) }
	gt.Do(t, multiply(r.s))
	p := r.record(multiply)
	if len(p.Events) == 0 || slices.ContainsFunc(p.Events, func(e profile.Event) bool { return e.Origin == nil || e.Origin.Call != "cublas.Gemm" }) {
		t.Errorf("the events are %q", story(p))
	}
}

// The graph is made before the recording begins, as in a service that is running.
func TestANodeHasTheStackThatCapturedIt(t *testing.T) {
	r := newRig(t)
	capture := func(label string) *graph.Graph {
		g := gt.Own(graph.Capture(r.s, func(s *cuda.Stream) error {
			return cmp.Or(cuda.Fill(s, r.x, 0), cuda.Fill(s, r.x, 1), r.light(s), graph.Label(s, label, r.heavy))
		}))(t)
		nodes := gt.Get(g.Nodes())(t)
		gt.Do(t, nodes[0].Remove()) // The nodes' numbers now differ from their indices.
		gt.Get(g.Add(r.k.StirNode(cuda.Linear(300), r.x, r.y, 0), nodes[3]))(t)
		return gt.Own(g.Optimize())(t)
	}
	first, second := capture("first"), capture("second")
	e := gt.Own(first.Instantiate())(t)
	gt.Do(t, e.Launch(r.s), r.s.Synchronize(t.Context()))
	launch := func(s *cuda.Stream) error { return e.Launch(s) }
	p := r.record(func(s *cuda.Stream) error {
		return cmp.Or(launch(s), launch(s), e.Update(second), graph.Label(s, "step", launch))
	})
	once := []string{"0 test", "1 light", "2 first heavy", "3 test"}
	equal(t, nameless(story(p)), slices.Concat(once, once, []string{"0 step test", "1 step light", "2 step/second heavy", "3 step test"}))
	if t.Failed() {
		return
	}

	timed := gt.Get(p.Snapshot(first))(t)
	equal(t, time.Duration(timed.Nodes[2].Time), (p.Events[2].Duration+p.Events[6].Duration)/2)
	equal(t, time.Duration(gt.Get(p.Snapshot(second))(t).Nodes[2].Time), p.Events[10].Duration)
	equal(t, timed.Simulated, sim.Enabled())
	equal(t, gt.Get(snapshot.Read(bytes.NewReader(gt.Get(json.Marshal(timed))(t))))(t), timed)
	gt.Refused(t, gt.Err(p.Snapshot(capture("unused"))), cuda.ErrInvalid, "no node of the graph ran")
}

// nameless drops the names, since the driver may run a graph's fill as a kernel of its own.
func nameless(lines []string) []string {
	for i := range lines {
		_, lines[i], _ = strings.Cut(lines[i], " ")
	}
	return lines
}

func TestTheBodyOfALoopCountsEachRound(t *testing.T) {
	r := newRig(t)
	rounds, add := gt.Own(cuda.Upload(r.s, []int32{3}))(t), gt.Load(t, r.dev).Add
	g := gt.Own(graph.Capture(r.s, func(s *cuda.Stream) error {
		return graph.While(s, graph.Value(rounds), func(s *cuda.Stream) error {
			return cmp.Or(r.heavy(s), add.Launch(s, cuda.Linear(1), rounds, int32(-1), int32(1)))
		})
	}))(t)
	p := r.record(gt.Own(g.Instantiate())(t).Launch)
	var total time.Duration
	var count int
	for _, e := range p.Events {
		if e.Name == "stir" && e.Origin != nil && e.Origin.Node.String() == "1/0/0" {
			total, count = total+e.Duration, count+1
		}
	}
	if count != 3 {
		t.Fatalf("the events are %q", story(p))
	}
	equal(t, time.Duration(gt.Get(p.Snapshot(g))(t).Nodes[1].Bodies[0].Nodes[0].Time), total)
}

// Each kernel's label is the size of its grid.
func TestNestedNodesAreToldApart(t *testing.T) {
	r := newRig(t)
	yes, no := gt.Own(cuda.Upload(r.s, []int32{1}))(t), gt.Own(cuda.Upload(r.s, []int32{0}))(t)
	blocks := 1
	kernel := func(s *cuda.Stream) error {
		blocks++
		return graph.Label(s, fmt.Sprint(blocks), func(s *cuda.Stream) error { return r.k.Stir(s, cuda.Blocks(blocks, 1), r.x, r.y, 0) })
	}
	two := func(s *cuda.Stream) error { return cmp.Or(kernel(s), kernel(s)) }
	nest := func(s *cuda.Stream) error {
		return cmp.Or(kernel(s), graph.If(s, graph.Value(yes), two, nil), kernel(s))
	}
	g := gt.Own(graph.Capture(r.s, func(s *cuda.Stream) error {
		return cmp.Or(kernel(s), graph.If(s, graph.Value(yes), nest, two), graph.If(s, graph.Value(no), two, nest), kernel(s))
	}))(t)
	inner := gt.Own(graph.Capture(r.s, two))(t)
	middle := gt.Own(graph.Capture(r.s, kernel))(t)
	gt.Get(middle.Add(graph.Child{Graph: inner}))(t)
	gt.Get(middle.Capture(r.s, kernel))(t)
	gt.Get(g.Add(graph.Child{Graph: middle}))(t)
	gt.Get(g.Add(graph.Child{Graph: gt.Own(graph.Capture(r.s, two))(t)}))(t)
	body := gt.Get(gt.Get(g.Nodes())(t)[2].Bodies())(t)[0]
	gt.Do(t, gt.Get(g.Add(graph.Empty{}))(t).Remove(), gt.Get(body.Add(graph.Empty{}))(t).Remove())
	gt.Get(body.Capture(r.s, kernel))(t)
	p, kernels := r.record(gt.Own(g.Instantiate())(t).Launch), 0
	for _, e := range p.Events {
		if e.Name == "stir" {
			kernels++
			equal(t, e.Origin.Label, fmt.Sprint(e.Grid[0]))
		}
	}
	equal(t, kernels, 17)
}

func TestARunnersStepsAndChildGraphsAreRecorded(t *testing.T) {
	r := newRig(t)
	runner, parent := gt.Own(new(graph.Runner), nil)(t), gt.Own(graph.New(r.dev))(t)
	gt.Get(parent.Add(graph.Child{Graph: gt.Own(graph.Capture(r.s, r.heavy))(t)}))(t)
	e := gt.Own(parent.Instantiate())(t)
	p := r.record(func(s *cuda.Stream) error { return cmp.Or(runner.Run(s, r.light), runner.Run(s, r.heavy), e.Launch(s)) })
	equal(t, story(p), []string{"stir 0 light", "stir 0 heavy", "stir 0/0/0 test"})
	equal(t, time.Duration(gt.Get(p.Snapshot(parent))(t).Nodes[0].Bodies[0].Nodes[0].Time), p.Events[len(p.Events)-1].Duration)
}

// CUPTI before 13.2 loses the device over this, unless it is helped.
func TestANewGraphAfterARecordedCopy(t *testing.T) {
	r := newRig(t)
	for i := range 60 {
		equal(t, len(r.record(func(s *cuda.Stream) error { return cuda.Copy(s, r.x, r.y) }).Events), 1)
		kernels := 3 + i%4
		e := gt.Own(gt.Own(graph.Capture(r.s, func(s *cuda.Stream) (err error) {
			for range kernels {
				err = cmp.Or(err, r.light(s))
			}
			return err
		}))(t).Instantiate())(t)
		equal(t, len(r.record(e.Launch).Events), kernels)
	}
}

func TestGoroutinesKeepTheirOwnStacksWhileRecordingsComeAndGo(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for i := range 4 {
		s := gt.Own(r.dev.NewStream())(t)
		x := gt.Own(cuda.Alloc[int32](s, 1+i))(t)
		fill := func(s *cuda.Stream) error {
			return graph.Label(s, fmt.Sprint(4+4*i), func(s *cuda.Stream) error { return cuda.Fill(s, x, 0) })
		}
		running.Go(func() {
			var runner graph.Runner
			defer runner.Close()
			for ctx.Err() == nil {
				if err := cmp.Or(fill(s), runner.Run(s, fill), s.Synchronize(t.Context())); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	defer running.Wait()
	defer cancel()
	for recordings, labelled := 0, 0; (recordings < 5 || labelled < 100) && !t.Failed(); recordings++ {
		for _, e := range r.record(func(*cuda.Stream) error { time.Sleep(10 * time.Millisecond); return nil }).Events {
			if e.Origin != nil && e.Origin.Label != "" && e.Kind == profile.Fill {
				labelled++
				equal(t, e.Origin.Label, fmt.Sprint(e.Bytes))
			}
		}
		if recordings == 1000 {
			t.Errorf("only %d events have a label", labelled)
		}
	}
	cancel()
	running.Wait()

	// CUPTI must still tell the calls of each thread apart.
	const threads = 32
	p := r.record(func(s *cuda.Stream) error {
		var locked sync.WaitGroup
		locked.Add(threads)
		for range threads {
			running.Go(func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				locked.Done()
				locked.Wait()
				if err := cmp.Or(r.light(s), cuda.Fill(s, r.x, 0)); err != nil {
					t.Error(err)
				}
			})
		}
		running.Wait()
		return nil
	})
	equal(t, len(slices.DeleteFunc(p.Events, func(e profile.Event) bool { return e.Origin == nil })), 2*threads)
}

func TestASecondClientIsRefused(t *testing.T) {
	r := newRig(t)
	var other libcupti.SubscriberHandle
	gt.Do(t, libcupti.Subscribe(&other, libcupti.CallbackFunc(ffi.NewCallback(func(uintptr) {})), nil))
	gt.Refused(t, gt.Err(profile.Start()), profile.ErrBusy, "another client of CUPTI")
	gt.Do(t, libcupti.Unsubscribe(other))

	recorder := gt.Get(profile.Start())(t)
	gt.Refused(t, gt.Err(profile.Start()), profile.ErrBusy)
	gt.Do(t, r.light(r.s))
	equal(t, len(gt.Get(recorder.Stop(t.Context()))(t).Events), 1)
	gt.Refused(t, gt.Err(recorder.Stop(t.Context())), cuda.ErrClosed, "has been stopped")
	gt.Refused(t, gt.Err(new(profile.Recorder).Stop(t.Context())), cuda.ErrInvalid)
	equal(t, len(r.record(func(*cuda.Stream) error { return nil }).Events), 0)
}

func TestAProgramMayEndWhileItRecordsGraphs(t *testing.T) {
	r := newRig(t)
	if !testenv.InChild(t) {
		if out, err := testenv.Child(t).CombinedOutput(); !strings.HasSuffix(string(out), "ending\n") || fmt.Sprint(err) != "exit status 3" {
			t.Errorf("%v:\n%s", err, out)
		}
		return
	}
	gt.Get(profile.Start())(t)
	gt.Do(t, gt.Get(gt.Get(graph.Capture(r.s, r.heavy))(t).Instantiate())(t).Launch(r.s))
	fmt.Println("ending")
	os.Exit(3)
}

func TestStopGivesUpOnWorkThatDoesNotEndAndHidesNoFailure(t *testing.T) {
	r := newRig(t)
	blocker, side := gt.Load(t, r.dev), gt.Own(r.dev.NewStream())(t)
	recorder := gt.Get(profile.Start())(t)
	gt.Do(t, r.light(r.s), r.s.Synchronize(t.Context()))
	release := blocker.Block(t, side)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	p, err := recorder.Stop(ctx)
	release()
	gt.Refused(t, err, context.DeadlineExceeded)
	equal(t, story(p), []string{"stir light"})
	gt.Do(t, side.Synchronize(t.Context()))

	short := gt.Get(r.y.Slice(0, 1))(t)
	equal(t, len(r.record(func(s *cuda.Stream) error { return r.k.Stir(s, cuda.Linear(300), r.x, short, 0) }).Events), 1)
	gt.Refused(t, r.s.Synchronize(t.Context()), cuda.ErrPanic)
}

// stacks returns the amount of each sample, by the names of its three innermost functions.
func stacks(t *testing.T, data *bytes.Buffer) (map[string]int64, *pprof.Profile) {
	p := gt.Get(pprof.Parse(data))(t)
	amounts := map[string]int64{}
	for _, s := range p.Sample {
		var names []string
		for _, l := range s.Location[:3] {
			names = append(names, path.Base(l.Line[0].Function.Name))
		}
		amounts[strings.Join(names, " < ")] += s.Value[1]
	}
	return amounts, p
}

func TestTheFilesHaveEveryEvent(t *testing.T) {
	r := newRig(t)
	const label = `a "label" <with> \ signs`
	p := r.record(func(s *cuda.Stream) error { return cmp.Or(r.light(s), r.light(s), graph.Label(s, label, r.heavy)) })
	var data bytes.Buffer
	gt.Do(t, p.WritePprof(&data))
	amounts, parsed := stacks(t, &data)
	equal(t, amounts, map[string]int64{
		"stir < cuda.(*Kernel).Launch < profile_test.(*rig).light": int64(p.Events[0].Duration + p.Events[1].Duration),
		"stir < cuda.(*Kernel).Launch < profile_test.(*rig).heavy": int64(p.Events[2].Duration),
	})
	equal(t, parsed.Sample[len(parsed.Sample)-1].Label, map[string][]string{"device": {"0"}, "label": {label}})
	equal(t, len(parsed.Comments) > 0, sim.Enabled())

	p.Events[1].Start = p.Events[0].Start // as if its launch were programmatic
	var timeline struct {
		TraceEvents []struct {
			Ph, Name string
			Tid      int
			Dur      float64
			Args     struct{ Name, Label string }
		}
	}
	gt.Do(t, p.WriteTimeline(&data), json.Unmarshal(data.Bytes(), &timeline))
	var lines []string
	for _, e := range timeline.TraceEvents {
		lines = append(lines, fmt.Sprint(e.Ph, " ", e.Name, " ", e.Tid, e.Args.Label))
	}
	equal(t, lines, []string{"M process_name 0", "M thread_name 1", "X stir 1", "M thread_name 2", "X stir 2", "X stir 1" + label})
	equal(t, timeline.TraceEvents[5].Dur, float64(p.Events[2].Duration)/1e3)
}

func allocate(s *cuda.Stream, bytes int) (*cuda.Buffer[byte], error) {
	return cuda.Alloc[byte](s, bytes)
}

func TestLiveMemoryIsShownByItsStack(t *testing.T) {
	dev, s := gt.Open(t)
	gt.Refused(t, profile.WriteMemory(new(bytes.Buffer)), cuda.ErrInvalid, "TrackMemory")
	profile.TrackMemory(true)
	defer profile.TrackMemory(false)
	live := func() (bytesBy map[string]int64) {
		var data bytes.Buffer
		gt.Do(t, dev.Synchronize(t.Context()), dev.Trim(), profile.WriteMemory(&data))
		bytesBy, _ = stacks(t, &data)
		return bytesBy
	}
	kept, held := gt.Own(allocate(s, 1000))(t), gt.Get(allocate(s, 20_000))(t)
	g := gt.Get(graph.Capture(s, func(s *cuda.Stream) error { return cuda.Fill(s, held, 0) }))(t)
	managed := gt.Get(cuda.AllocManaged[byte](dev, 4096))(t)
	gt.Do(t, gt.Get(allocate(s, 300_000))(t).Close(), held.Close())
	const byAlloc = "buffer < cuda.Alloc[...] < profile_test.allocate"
	equal(t, live(), map[string]int64{byAlloc: 21_000, "managed buffer < cuda.AllocManaged[...] < profile_test." + t.Name(): 4096})
	gt.Do(t, g.Close(), managed.Close())
	equal(t, live(), map[string]int64{byAlloc: int64(kept.Len())})
}
