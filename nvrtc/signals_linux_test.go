package nvrtc_test

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/nvrtc"
)

func TestSignalsReachGoDuringAndAfterCompiles(t *testing.T) {
	if gt.NeedNVRTC(t); !testenv.InChild(t) {
		testenv.RunChild(t) // NVRTC's own handler would end the process.
		return
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	before := testenv.SignalHandlers()
	var compiles sync.WaitGroup
	var finished atomic.Int32
	for i := range 3 {
		compiles.Go(func() {
			defer finished.Add(1)
			for j := range 3 {
				if _, err := nvrtc.Compile(fmt.Sprintf("#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = %d.%d; }", i, j), "sm_80"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for done := false; !done; time.Sleep(5 * time.Millisecond) {
		done = finished.Load() == 3
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			gt.Do(t, syscall.Kill(os.Getpid(), sig))
			select {
			case <-signals:
			case <-time.After(time.Minute):
				t.Fatalf("%v was lost", sig)
			}
		}
	}
	if compiles.Wait(); testenv.SignalHandlers() != before {
		t.Errorf("the handlers were\n%s\nand are\n%s", before, testenv.SignalHandlers())
	}
}
