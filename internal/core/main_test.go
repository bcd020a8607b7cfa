package core

import (
	"errors"
	"os"
	"testing"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/device"
	"github.com/cugo/cugo/internal/sim/driver"
	"github.com/cugo/cugo/internal/sim/system"
)

// openFirst returns device 0, and a function that ends the test on an error.
func openFirst(t *testing.T) (*Device, func(error)) {
	// Package cudatest imports this one, so its choice is made again here.
	if _, err := device.Count(); os.Getenv("CUGO_DEVICE") == "sim" || os.Getenv("CUGO_DEVICE") == "" && errors.Is(err, fault.ErrNoDevice) {
		BeforeFirstOpen(func() { system.Install(driver.New()) })
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, err := Open(0)
	check(err)
	return d, check
}

// newTestStream returns a stream that is closed with the test.
func newTestStream(t *testing.T, d *Device) (s *Stream) {
	t.Helper()
	if err := d.Do("test", func() (err error) { s, err = NewStream(d, 0); return err }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.h.Close() })
	return s
}
