package sim_test

import (
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sim"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func ExampleEnable() {
	check(sim.Enable())
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()
	x, err := cuda.Alloc[float32](s, 2)
	check(err)
	defer x.Close()

	unwritten, err := cuda.Download(s, x)
	check(err)
	fmt.Println(dev.Name(), unwritten)
	// Output: cugo simulated GPU [NaN NaN]
}

func ExampleEnableIfNoGPU() {
	simulated, err := sim.EnableIfNoGPU()
	check(err)
	if simulated {
		fmt.Println("running on the simulator")
	}
}
