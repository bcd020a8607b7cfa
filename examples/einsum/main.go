// Einsum contracts NumPy's .npy files by an expression, and prints the result or writes it
// as another. With no GPU, it runs on the simulator.
//
// Usage:
//
//	einsum [-o result.npy] [-engine auto|cutensor|cublas] [-plan] EXPRESSION FILE...
//
// For example, einsum -o c.npy 'ij,jk->ik' a.npy b.npy.
//
// The files may be in C or Fortran order, and little- or big-endian. The result has the
// smallest float or complex type that holds them all, where integers and booleans count as
// float64. It is written little-endian, in C order.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

type job struct {
	expr     string
	files    []string
	output   string
	engine   einsum.Engine
	showPlan bool
}

func main() {
	j, err := parseArgs(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	if err := j.run(os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "einsum:", err)
		os.Exit(1)
	}
}

// parseArgs takes flags before and after the other arguments. It reports its own errors.
func parseArgs(args []string, stderr io.Writer) (*job, error) {
	j, flags := new(job), flag.NewFlagSet("einsum", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: einsum [flags] EXPRESSION FILE.npy...\nas in: einsum -o c.npy 'ij,jk->ik' a.npy b.npy")
		flags.PrintDefaults()
	}
	flags.StringVar(&j.output, "o", "", "write the result to this `file`, and do not print it")
	flags.BoolVar(&j.showPlan, "plan", false, "print the steps")
	flags.Func("engine", "the `name` of the engine: auto, cutensor or cublas", func(name string) error {
		for j.engine = range einsum.CuBLAS + 1 {
			if strings.EqualFold(name, j.engine.String()) {
				return nil
			}
		}
		return errors.New("it is not auto, cutensor or cublas")
	})
	var rest []string
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		args = flags.Args()
		if len(args) > 0 {
			rest, args = append(rest, args[0]), args[1:]
		}
	}
	if len(rest) < 2 {
		flags.Usage()
		return nil, errors.New("too few arguments")
	}
	j.expr, j.files = rest[0], rest[1:]
	return j, nil
}

func (j *job) run(stdout, stderr io.Writer) error {
	var arrays []array
	for _, path := range j.files {
		a, err := open(path)
		if err != nil {
			return err
		}
		defer a.Close()
		arrays = append(arrays, a)
	}
	simulated, err := sim.EnableIfNoGPU()
	if err != nil {
		return err
	}
	if simulated {
		fmt.Fprintln(stderr, "Running on the CPU simulator.")
	}
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer dev.Close()
	s, err := dev.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()

	return map[npy.Type]func(*job, *cuda.Stream, []array, io.Writer) error{
		npy.Float16: contract[half.Float16], npy.Float32: contract[float32], npy.Float64: contract[float64],
		npy.Complex64: contract[complex64], npy.Complex128: contract[complex128],
	}[common(arrays)](j, s, arrays, stdout)
}

// evaluate returns the contraction of the arrays, which the caller closes. The operands
// close with the scope, and Own lets the result out of it.
func evaluate[T einsum.Element](j *job, s *cuda.Stream, arrays []array, stdout io.Writer) (*tensor.Tensor[T], error) {
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	var operands []*tensor.Tensor[T]
	for i, a := range arrays {
		t, err := load[T](s, a)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j.files[i], err)
		}
		operands = append(operands, t)
	}
	plan, err := einsum.NewPlan(s, j.expr, operands, einsum.WithEngine(j.engine))
	if err != nil {
		return nil, errors.Unwrap(err) // The function's name means nothing to the user.
	}
	if j.showPlan {
		fmt.Fprintln(stdout, plan)
	}
	result, err := plan.Eval(s, operands...)
	if err != nil {
		return nil, err
	}
	return result.Own(), nil
}

// contract evaluates the expression, and prints the result or writes it to a file.
func contract[T einsum.Element](j *job, s *cuda.Stream, arrays []array, stdout io.Writer) error {
	result, err := evaluate[T](j, s, arrays, stdout)
	if err != nil {
		return err
	}
	defer result.Close()

	if j.output == "" {
		text, err := tensor.Sprint(s, result)
		if err == nil {
			_, err = fmt.Fprintf(stdout, "%v\n%s\n", result, text)
		}
		return err
	}
	return save(s, j.output, result)
}
