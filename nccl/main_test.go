package nccl_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/nccl"
	"github.com/cugo/cugo/sim"
)

func TestMain(m *testing.M) {
	if !testenv.IsChild() {
		for _, setting := range gt.Loopback(0) {
			name, value, _ := strings.Cut(setting, "=")
			_ = os.Setenv(name, value)
		}
	}
	_, _ = sim.EnableIfNoGPU() // Each test reports the error.
	m.Run()
}

// A member is one rank of a test.
type member struct {
	*testing.T
	rank, size int
	dev        *cuda.Device
	s          *cuda.Stream
	dir        string // that all share
}

// eachRank runs f as four goroutines on simulated devices, or as two processes on a GPU.
func eachRank(t *testing.T, f func(m *member)) {
	gt.NeedNCCL(t)
	size, dir := 2, os.Getenv("SHARED_FOLDER")
	if dir == "" {
		dir = t.TempDir()
	}
	var devs []*cuda.Device
	var streams []*cuda.Stream
	if sim.Enabled() {
		size = 4
		devs, streams = cudatest.OpenDevices(t, size)
	}
	var running sync.WaitGroup
	for rank := range size {
		running.Go(func() {
			t.Run(fmt.Sprint("rank", rank), func(t *testing.T) {
				switch env := append(gt.Loopback(rank), "SHARED_FOLDER="+dir); {
				case sim.Enabled():
					f(&member{t, rank, size, devs[rank], streams[rank], dir})
				case testenv.InChild(t):
					dev, s := gt.Open(t)
					f(&member{t, rank, size, dev, s, dir})
				default:
					if out, err := testenv.Child(t, env...).CombinedOutput(); err != nil && !strings.HasSuffix(string(out), lastWords) {
						t.Errorf("%v\n%s", err, strings.ReplaceAll(string(out), "--- ", "child: "))
					} else if !strings.Contains(string(out), "=== RUN   "+t.Name()) {
						t.Errorf("the rank did not run:\n%s", out)
					}
				}
			})
		})
	}
	running.Wait()
}

const lastWords = "this rank dies now\n"

// die ends a process without warning. A simulated rank can only abort.
func (m *member) die(c *nccl.Comm) {
	if sim.Enabled() || m.Failed() {
		gt.Do(m, c.Abort())
		return
	}
	fmt.Print(lastWords)
	gt.Do(m, gt.Get(os.FindProcess(os.Getpid()))(m).Kill())
	select {}
}

const patience = 40 * time.Second

func within(t testing.TB, span time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), span)
	t.Cleanup(cancel)
	return ctx
}

func (m *member) join(opts ...nccl.Option) *nccl.Comm {
	opts = append([]nccl.Option{nccl.WithTimeout(patience)}, opts...)
	return gt.Own(nccl.NewCommFromFile(within(m, patience), m.dev, filepath.Join(m.dir, "id"), m.rank, m.size, opts...))(m)
}

// meet waits until every rank has come to the same place, without NCCL.
func (m *member) meet(place string) {
	gt.Do(m, os.WriteFile(filepath.Join(m.dir, fmt.Sprint(place, m.rank)), nil, 0o644))
	for ctx := within(m, patience); len(gt.Get(filepath.Glob(filepath.Join(m.dir, place+"?")))(m)) < m.size; time.Sleep(time.Millisecond) {
		gt.Do(m, ctx.Err())
	}
}

func series[T any](n int, f func(i int) T) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = f(i)
	}
	return data
}

func upload[T any](m *member, data ...T) *cuda.Buffer[T] { return gt.Own(cuda.Upload(m.s, data))(m) }

func zeros[T any](m *member, n int) *cuda.Buffer[T] { return upload(m, make([]T, n)...) }

// alone returns the only rank of a communicator in this process.
func alone(t *testing.T) (*member, *nccl.Comm) {
	dev, s := gt.Open(t)
	gt.NeedNCCL(t)
	return &member{t, 0, 1, dev, s, t.TempDir()}, gt.Own(gt.Get(nccl.NewComms(within(t, patience), []*cuda.Device{dev}))(t)[0], nil)(t)
}
