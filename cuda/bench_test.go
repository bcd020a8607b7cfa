package cuda_test

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/gputest"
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
