package cuda_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

var errBoom = errors.New("boom")

func fail() error { return errBoom }

func TestAFailureReachesEveryWaitThatCoversIt(t *testing.T) {
	dev, s := gt.Open(t)
	ctx, x := t.Context(), gt.Own(cuda.Upload(s, []int32{1}))(t)
	stream := func() *cuda.Stream { return gt.Own(dev.NewStream())(t) }
	before, after := gt.Own(dev.NewEvent())(t), gt.Own(dev.NewEvent())(t)
	early, second, third := stream(), stream(), stream()
	gt.Do(t, before.Record(s), early.WaitStream(s), s.Callback(fail), after.Record(s), second.WaitStream(s), third.WaitStream(second))

	for range 2 {
		gt.Refused(t, after.Synchronize(ctx), errBoom)
	}
	if done, err := after.Done(); !done || !errors.Is(err, errBoom) {
		t.Errorf("Done gave %t, %v", done, err)
	}
	gt.Refused(t, gt.Err(cuda.Elapsed(ctx, before, after)), errBoom)
	gt.Do(t, before.Synchronize(ctx), early.Synchronize(ctx))
	gt.Refused(t, gt.Err(cuda.Download(second, x)), errBoom)
	gt.Refused(t, cuda.Copy2D(third, cuda.Host([]int32{0}), 0, x, 0, 1, 1), errBoom)

	// Each stream hears of it once, even if it waits for that work again.
	gt.Do(t, second.WaitStream(s), second.Synchronize(ctx), third.Synchronize(ctx))
	gt.Refused(t, s.Synchronize(ctx), errBoom)
	gt.Do(t, s.Synchronize(ctx), after.Record(s), after.Synchronize(ctx), dev.Synchronize(ctx))
}

func TestAWaitIsNotToldOfLaterWork(t *testing.T) {
	dev, s := gt.Open(t)
	e, failed := gt.Own(dev.NewEvent())(t), gt.Own(dev.NewEvent())(t)
	gt.Do(t, s.Callback(func() error { return nil }), e.Record(s), s.Callback(fail), failed.Record(s))
	gt.Refused(t, failed.Synchronize(t.Context()), errBoom)
	gt.Do(t, e.Synchronize(t.Context()))
	gt.Refused(t, s.Synchronize(t.Context()), errBoom)
}

func TestTheDeviceNamesAFailureOnce(t *testing.T) {
	dev, s := gt.Open(t)
	other, closed := gt.Own(dev.NewStream())(t), gt.Get(dev.NewStream())(t)
	gt.Do(t, s.Callback(fail), other.WaitStream(s), closed.WaitStream(s), closed.Close())
	if err := dev.Synchronize(t.Context()); fmt.Sprint(err) != "cuda.Device.Synchronize: a host callback failed: boom" {
		t.Errorf("got %v", err)
	}
	gt.Do(t, dev.Synchronize(t.Context()), s.Synchronize(t.Context()), other.Synchronize(t.Context()))
}

// A producer's stream is never waited for. Its consumer must hear of each failure, and of no old one.
func TestAPipelineOutlivesItsFailures(t *testing.T) {
	dev, producer := gt.Open(t)
	consumer := gt.Own(dev.NewStream())(t)
	for i := range 300 {
		var want error
		if i%3 == 0 {
			want = fmt.Errorf("step %d", i)
		}
		gt.Do(t, producer.Callback(func() error { return want }), consumer.WaitStream(producer))
		if err := consumer.Synchronize(t.Context()); !errors.Is(err, want) {
			t.Fatalf("step %d gave %v", i, err)
		}
	}
	testenv.WantError(t, producer.Synchronize(t.Context()), "step 0 (and 99 later callbacks failed)")
}
