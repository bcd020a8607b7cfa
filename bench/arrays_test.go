package main

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/cugo/cugo/cudatest"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

func TestShapesDependOnlyOnTheSeedAndFitTheirPool(t *testing.T) {
	const n = 1 << 26
	for seed := range uint64(100) {
		cases := drawShapes(seed, n)
		if !reflect.DeepEqual(cases, drawShapes(seed, n)) {
			t.Fatalf("seed %d gives two sets of cases", seed)
		}
		for _, c := range cases {
			for i, v := range c.Views {
				last, size := v.Offset, 1
				for axis, extent := range v.Shape {
					last, size = last+(extent-1)*v.Strides[axis], size*extent
				}
				if last >= c.Pool || size > n || i == 0 && size < n/2 {
					t.Errorf("seed %d gives %v", seed, c)
				}
			}
		}
	}
}

func TestTheHostsNoiseIsTheKernels(t *testing.T) {
	dev, s := cudatest.Open(t)
	a := arrays{bench: &bench{kernels: gt.Own(LoadKernels(dev))(t)}}
	if got := gt.Get(tensor.Download(s, gt.Own(a.noise(s, 2, 100))(t)))(t); !slices.Equal(got, hostNoise(2, 100, 0)) {
		t.Errorf("the kernel gives %v", got)
	}
}

func TestUniformNumbersDoNotPassForNormal(t *testing.T) {
	r, normal, uniform := rand.New(rand.NewPCG(1, 2)), make([]float32, 10000), make([]float32, 10000)
	for i := range normal {
		normal[i], uniform[i] = float32(r.NormFloat64()), (r.Float32()-0.5)*3.464 // Both have a variance of 1.
	}
	gt.Do(t, checkNormal(normal))
	testenv.WantError(t, checkNormal(uniform), "moment 4")
}
