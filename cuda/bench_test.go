package cuda_test

import (
	"cmp"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func BenchmarkLaunch(b *testing.B) {
	dev, s := gt.Open(b)
	k := gt.Load(b, dev)
	x := gt.Own(cuda.Upload(s, make([]float32, 256)))(b)
	b.ReportAllocs()
	for b.Loop() {
		if err := k.Saxpy.Launch(s, cuda.Linear(256), float32(2), x, x, int32(256)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkLaunchAndWait(b *testing.B) {
	dev, s := gt.Open(b)
	k := gt.Load(b, dev)
	x := gt.Own(cuda.Upload(s, make([]float32, 256)))(b)
	b.ReportAllocs()
	for b.Loop() {
		if err := cmp.Or(k.Saxpy.Launch(s, cuda.Linear(256), float32(2), x, x, int32(256)), s.Synchronize(b.Context())); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAlloc(b *testing.B) {
	_, s := gt.Open(b)
	b.ReportAllocs()
	for b.Loop() {
		x, err := cuda.Alloc[byte](s, 1<<20)
		if err := cmp.Or(err, x.Close()); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkChecks times all of a launch but the driver's part.
func BenchmarkChecks(b *testing.B) {
	dev, s := gt.Open(b)
	k := gt.Load(b, dev)
	x, y := gt.Own(cuda.Upload(s, make([]float32, 256)))(b), gt.Own(cuda.Upload(s, make([]float32, 256)))(b)
	gt.SkipLaunches(b)
	b.ReportAllocs()
	for b.Loop() {
		if err := k.Saxpy.Launch(s, cuda.Linear(256), float32(2), x, y, int32(256)); err != nil {
			b.Fatal(err)
		}
	}
}
