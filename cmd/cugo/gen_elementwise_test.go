package main

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestGenForOnlyElementwiseFunctions(t *testing.T) {
	longGoProject(t, files{"app/f.go": `package app

type Celsius float64

type float interface{ float32 | ~float64 }

//cugo:elementwise
func Warm(t Celsius, bool byte) bool { return t > Celsius(bool) }

//cugo:elementwise
func half[T float](x T) T { return x / 2 }
`, "app/use.go": "package app\n\nvar use = HalfFloat64Expr\n"})
	written, _ := generate(t, "app")
	if got := fmt.Sprint(slices.Sorted(maps.Keys(written))); got != "[app/kernels_gen.go]" {
		t.Errorf("it wrote %s", got)
	}
	contains(t, written["app/kernels_gen.go"], "func WarmExpr(t expr.Expr[float64], bool2 expr.Expr[uint8]) expr.Expr[bool]", "func HalfFloat32Expr(", `cuda.CheckSource("f.go"`)
	generate(t, "app", "-o", "other/f_gen.go")
	compiles(t)
}

func TestGenRefusesElementwiseFunctions(t *testing.T) {
	// A failure stops the phases after it, so each has a package.
	phases := map[string][][2]string{
		"directives": {
			{"func a(x int) {}", "takes one or more numbers, and returns one"},
			{"//cugo:kernel\nfunc b(x int) int { return x }", "either a kernel or element-wise"},
			{"func c[T any](x T) T { return x }", "a line for each of its instances"},
		},
		"code": {
			{"func a(x int) int { return x + gpu.ThreadIdx().X }", "f.go:4:45: a is element-wise"},
			{"func b(x int) int { gpu.SyncThreads(); return x }", "f.go:6:36: b is element-wise"},
			{"func c(x int) int { return gpu.Shared[[4]int]()[x] }", "c is element-wise"},
			{"func d(x []int) int { return x[0] }", "f.go:10:8: a tensor cannot hold a []int"},
			{"func e(x int) string { return `` }", "cannot hold a string"},
			{"func f(x int) int { panic(x) }", "f never returns"},
		},
		"names": {{"func f(x int) int { return x }\nvar FExpr int", "FExpr is already declared"}},
	}
	content := files{}
	for dir, cases := range phases {
		content[dir+"/f.go"] = "package app\nimport \"github.com/cugo/cugo/gpu\"\n"
		for _, c := range cases {
			content[dir+"/f.go"] += "//cugo:elementwise\n" + c[0] + "\n"
		}
	}
	longGoProject(t, content)
	for dir, cases := range phases {
		result := cugo(t, "", "gen", dir)
		for _, c := range cases {
			result.fails(failed, c[1])
		}
	}
}
