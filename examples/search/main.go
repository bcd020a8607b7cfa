// Search is an HTTP service that finds the rows of a matrix that are nearest to a vector, by the cosine
// of their angle. It has no kernel of its own: package expr does the work. With no GPU, it runs on the simulator.
//
// Usage:
//
//	search [-addr host:port] [-streams n] MATRIX.npy
//
// The matrix holds float16, float32 or float64, with a vector in each row. A request gets the k best
// rows, 10 by default, with the lower row first where scores are equal:
//
//	$ curl localhost:8080/search -d '{"vector": [0, 3, 4], "k": 2}'
//	{"matches":[{"row":7,"score":1},{"row":2,"score":0.8}]}
//
// An interrupt or SIGTERM ends the service once the requests in progress are answered.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sim"
)

func main() {
	addr := flag.String("addr", "localhost:8080", "the `address` to listen on")
	streams := flag.Int("streams", 4, "the `number` of searches that the GPU works on at once")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: search [-addr host:port] [-streams 1..64] MATRIX.npy")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 || *streams < 1 || *streams > 64 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := run(ctx, flag.Arg(0), *addr, *streams, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "search:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, path, addr string, streams int, out io.Writer) error {
	simulated, err := sim.EnableIfNoGPU()
	if err != nil {
		return err
	}
	if simulated {
		fmt.Fprintln(out, "Running on the CPU simulator.")
	}
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer dev.Close()
	ix, err := openIndex(dev, path, streams)
	if err != nil {
		return err
	}
	defer ix.Close()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Searching %d rows of %d numbers at http://%s/search\n", ix.rows, ix.cols, listener.Addr())
	return serve(ctx, listener, newHandler(ix))
}

// serve returns once ctx has ended and the requests in progress have been answered.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	const patience = 30 * time.Second
	server := &http.Server{Handler: handler, ReadTimeout: patience / 3, WriteTimeout: patience}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return errors.Join(fmt.Errorf("waiting for the last requests: %w", err), server.Close())
	}
	return nil
}
