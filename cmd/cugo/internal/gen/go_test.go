package gen

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel"
	"github.com/cugo/cugo/internal/compiler/abi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestLaunchersForAHandMadePackage(t *testing.T) {
	const source = `package app
import "image"
type vector []float32
type grid[T any] struct { cells []T; _ int; size image.Point; more [2]*T }
func saxpy(a float32, x vector, y []float32) {}
func step[T any](g grid[T], s struct{ a, b int }, u struct{ v []int }, _ *image.Point) {}`
	dir, set := t.TempDir(), token.NewFileSet()
	path := filepath.Join(dir, "k.go")
	gt.Do(t, os.WriteFile(path, []byte(source), 0o644))
	pkg := gt.Get((&types.Config{Importer: importer.Default()}).Check("example.com/app", set, []*ast.File{gt.Get(parser.ParseFile(set, path, nil, 0))(t)}, nil))(t)
	saxpy, step := pkg.Scope().Lookup("saxpy").(*types.Func), pkg.Scope().Lookup("step").(*types.Func)
	args, slice := []types.Type{types.Typ[types.Int8]}, &abi.Type{Kind: abi.Slice}
	defer func() { compileGo = gokernel.Compile }()
	compileGo = func(gokernel.Options) (*gokernel.Package, error) {
		return &gokernel.Package{Types: pkg, Sources: map[string]string{path: source}, Kernels: []gokernel.Kernel{
			{Func: saxpy, Signature: saxpy.Signature(), Doc: []string{"saxpy adds."}, Kernel: abi.Kernel{
				Name: "saxpy", Symbol: "saxpy", Block: [3]int{32, 8, 1},
				Params: []abi.Param{{Type: &abi.Type{Kind: "float32"}}, {Type: slice}, {Type: slice, Writes: []int{0}}},
			}},
			{Func: step, TypeArgs: args, Signature: gt.Get(types.Instantiate(nil, step.Type(), args, true))(t).(*types.Signature), Kernel: abi.Kernel{Name: "step[int8]", Symbol: "step_int8"}},
		}}, nil
	}
	for range 2 {
		gt.Get(Job{Sources: []string{dir}}.Run())(t)
	}
	code := string(gt.Get(os.ReadFile(filepath.Join(dir, "kernels_gen.go")))(t))
	t.Log(code)
	for _, want := range []string{"a float32, x, y *cuda.Buffer[float32]) error", "It may write to y.", "32×8 threads", "StepInt8(", "g gridInt8Arg", "= step[int8]", `//go:embed "k.go"`} {
		if !strings.Contains(code, want) {
			t.Errorf("the code lacks %q", want)
		}
	}
}
