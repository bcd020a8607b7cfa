package nccl_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/nccl"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// One goroutine sums a buffer over all the GPUs of the machine.
func ExampleGroup() {
	var devs []*cuda.Device
	var streams []*cuda.Stream
	var x []*cuda.Buffer[float32]
	for i := range must(cuda.DeviceCount()) {
		dev := must(cuda.Open(i))
		s := must(dev.NewStream())
		devs, streams, x = append(devs, dev), append(streams, s), append(x, must(cuda.Upload(s, []float32{1, 2})))
	}
	comms := must(nccl.NewComms(context.Background(), devs))
	must(0, nccl.Group(comms, func(comms []*nccl.Comm) error {
		for i, c := range comms {
			if err := nccl.AllReduce(streams[i], c, x[i], x[i], nccl.Sum); err != nil {
				return err
			}
		}
		return nil
	}))
	fmt.Println(must(cuda.Download(streams[0], x[0])))
}

// Each process of a job runs this with its own rank.
func ExampleNewCommFromFile() {
	const rank, size = 0, 2
	dev := must(cuda.Open(rank))
	s := must(dev.NewStream())
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	c := must(nccl.NewCommFromFile(ctx, dev, "job.id", rank, size))
	defer c.Close()

	gradient := must(cuda.Upload(s, []float32{1, 2, 3}))
	defer gradient.Close()
	must(0, nccl.AllReduce(s, c, gradient, gradient, nccl.Average))
	fmt.Println(must(cuda.Download(s, gradient)))
}
