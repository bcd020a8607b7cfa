// Cugo diagnoses a CUDA install, generates typed launchers for kernels, and shows
// and compares CUDA graphs.
//
// Usage:
//
//	cugo doctor
//	cugo gen .
//	cugo gen kernels.cu
//	cugo graph stats FILE
//	cugo graph show FILE [-o graph.svg]
//	cugo graph diff OLD NEW [-o diff.html]
//
// Each command has --help, and --json for its report. docs/command.md is the manual.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type commands struct {
	Doctor doctorCommand `cmd:"" help:"Check the driver, the GPUs and the libraries."`
	Gen    genCommand    `cmd:"" help:"Compile kernels in Go or CUDA C++, and write a typed method for each."`
	Graph  struct {
		Stats statsCommand `cmd:"" help:"Count a graph's nodes and edges."`
		Show  showCommand  `cmd:"" help:"List a graph's nodes, or draw it."`
		Diff  diffCommand  `cmd:"" help:"List what changed between two graphs, and predict whether an update would work."`
	} `cmd:"" help:"Read a snapshot's JSON or the driver's DOT. No GPU is needed."`

	JSON    bool             `help:"Print the report as JSON."`
	Version kong.VersionFlag `help:"Print the version."`
}

// An exitError ends the command with a status, after it has said all it has to.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

const (
	failed  exitError = 1
	trouble exitError = 2 // in the usage; for diff, any
)

func main() { os.Exit(int(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))) }

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return "cugo " + info.Main.Version
	}
	return "cugo"
}

// verbatim takes an argument as it is. Kong's own way goes through JSON, which spoils a
// file's name that is not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) exitError {
	var cli commands
	answered := false // by --help or --version
	parser := kong.Must(&cli, kong.Name("cugo"), kong.Description("Tools for CUDA programs in Go."), kong.Vars{"version": version()},
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }), kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}))
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(len(args), 1):], "--help")
	}
	if i := slices.Index(args, "--"); i >= 0 && slices.Contains(args[:i], "gen") {
		args, cli.Gen.flags = args[:i], args[i+1:]
	}
	ctx, err := parser.Parse(args)
	if answered {
		return 0
	} else if err != nil {
		fmt.Fprintf(stderr, "cugo: %v\nSee cugo --help, or --help after a command.\n", err)
		return trouble
	}
	c := newConsole(stdin, stdout, stderr, cli.JSON)
	err = ctx.Run(c)
	if flushErr := c.out.Flush(); flushErr != nil {
		err = flushErr
	}
	if status, ok := errors.AsType[exitError](err); ok || err == nil {
		return status
	}
	fmt.Fprintln(stderr, "cugo:", printable(err.Error()))
	if strings.HasPrefix(ctx.Command(), "graph diff") {
		return trouble
	}
	return failed
}
