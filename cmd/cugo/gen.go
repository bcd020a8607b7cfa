package main

import (
	"fmt"

	"github.com/cugo/cugo/cmd/cugo/internal/compile"
	"github.com/cugo/cugo/cmd/cugo/internal/gen"
)

type genCommand struct {
	Sources []string `arg:"" name:"source" help:"The .cu files. Flags for NVRTC may follow, after --."`

	Include  []string `short:"I" sep:"none" placeholder:"DIR" help:"Look for headers in a folder."`
	Define   []string `short:"D" sep:"none" placeholder:"NAME[=VALUE]" help:"Define a macro."`
	Instance []string `short:"t" sep:"none" placeholder:"[METHOD=]EXPR" help:"Instantiate a template kernel, as in scale<float,4>."`
	Arch     []string `placeholder:"ARCH" help:"Embed a cubin for each sm_NN, and PTX for compute_NN. The default PTX is for the oldest cubin, or compute_75."`
	Skip     []string `sep:"none" placeholder:"KERNEL" help:"Write no method for a kernel."`

	Output     string `short:"o" placeholder:"PATH" help:"The Go file, or its folder. The default for x.cu is ./x_gen.go."`
	Package    string `placeholder:"NAME" help:"The Go package, if not that of the folder."`
	Name       string `placeholder:"TYPE" help:"The type with the methods. The default is Kernels for kernels.cu, and BlurKernels for blur.cu."`
	Prefix     string `placeholder:"TEXT" help:"Start the names of structs and enums with this."`
	ImagesOnly bool   `help:"Write the PTX and the cubins, and no Go."`
	Check      bool   `env:"CUGO_GEN_CHECK" help:"Write nothing, and fail if a file is out of date."`

	flags []string // for NVRTC
}

func (*genCommand) Help() string {
	return `It needs NVRTC, but no GPU. A program built with its output needs only the driver.

	//go:generate go tool cugo gen kernels.cu
	//go:generate go tool cugo gen -t scale<float,4> --arch sm_90 more.cu -- --use_fast_math

	k, err := LoadKernels(dev)
	err = k.Saxpy(s, cuda.Linear(n), 2, x, y, int32(n))`
}

func (g *genCommand) Run(c *console) error {
	job := gen.Job{
		Sources: g.Sources,
		Compile: compile.Options{Archs: g.Arch, Includes: g.Include, Defines: g.Define, Instances: g.Instance, Flags: g.flags},
		Output:  g.Output, Package: g.Package, Name: g.Name, Prefix: g.Prefix, Skip: g.Skip, ImagesOnly: g.ImagesOnly, Check: g.Check,
	}
	result, err := job.Run()
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		fmt.Fprintln(c.warnings, printable(warning))
	}
	if c.json {
		return writeJSON(c.out, result)
	}
	return nil
}
