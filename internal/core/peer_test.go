package core_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/cugo/cugo/internal/base/leaks"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/device"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/internal/transfer"
)

// A second Device on the same GPU has its own pool and streams, so it takes the
// paths for two GPUs as far as one GPU can.
func TestTwoDevices(t *testing.T) {
	first, check := core.OpenFirst(t)
	n, err := device.Count()
	check(err)
	second, err := core.NewDevice(min(1, n-1))
	check(err)

	tracker := leaks.Track(false)
	defer tracker.Stop()
	var streams [2]*core.Stream
	var spans [2]*core.Span
	for i, d := range []*core.Device{first, second} {
		check(d.Do("test", func() (err error) { streams[i], err = core.NewStream(d, 0); return err }))
		spans[i], err = transfer.Upload(streams[i], "test", core.GoSpan(bytes.Repeat([]byte{byte(i), 2, 3, 4}, 1<<20)))
		check(err)
	}
	err = streams[0].Submit("test", func(op *core.Op) error { _, err := op.Span(spans[1], core.Read); return err })
	testenv.WantError(t, err, "the buffer is on device", "EnablePeerAccess")

	check(transfer.Copy(streams[1], "test", spans[1], spans[0]))
	check(transfer.CopyBox(streams[1], "test", transfer.Box{Span: spans[1], Pitch: 2, Rows: 2}, transfer.Box{Span: spans[0], Pitch: 5, Rows: 2}, transfer.Extent{Width: 2, Height: 2, Depth: 1}))
	check(spans[0].Close())
	got := make([]byte, 4<<20)
	check(transfer.Copy(streams[1], "test", core.GoSpan(got), spans[1]))
	if want := append([]byte{0, 2, 2, 3}, bytes.Repeat([]byte{0, 2, 3, 4}, 1<<20-1)...); !bytes.Equal(got, want) {
		t.Errorf("got %v...", got[:8])
	}
	check(errors.Join(spans[1].Close(), streams[0].Handle().Close(), streams[1].Handle().Close(), first.Synchronize(t.Context()), second.Synchronize(t.Context())))
	if core.Reap(); tracker.Leaks() != nil {
		t.Errorf("leaks: %v", tracker.Leaks())
	}
}
