package gokernel_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/lower"
	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler"
	"github.com/cugo/cugo/internal/testutil/gputest"
)

var survey = flag.String("survey", "", "compile the standard library, and write each function's result to this `file`")

// reasons sorts refusals by their text. One that is not here fails the survey.
var reasons = []struct{ name, pattern string }{
	{"the runtime, the system, fmt or reflect", `Go's runtime|needs the heap and the operating system`},
	{"sync", `works only between goroutines`},
	{"the heap", `needs? the heap`},
	{"a function or an interface that is not known", `not known until the kernel runs`},
	{"a variable that changes", `is changed at|could be changed|can only read|gets its value when|changes the variable`},
	{"defer or recover", `cannot defer|cannot recover`},
	{"maps", `cannot use a map`},
	{"channels or goroutines", `cannot use a channel|start a goroutine`},
	{"recursion", `calls itself|depends on itself|lead in a circle`},
	{"assembly, or code in the runtime", `is not written in Go`},
	{"size", `more than \d+ operations|bytes of variables|is larger than|takes too`},
	{"print", `prints with gpu.Printf`},
}

// Each function is called with arguments that the compiler knows nothing about.
func TestStandardLibrary(t *testing.T) {
	if *survey == "" {
		t.Skip("takes minutes: give -survey a file")
	}
	probes, text := probeStandardLibrary(t)
	program := gputest.Get(source.Load(scratch(t, map[string]string{"probes.go": text}), ""))(t)
	var report strings.Builder
	byReason, total, compiled := map[string]int{}, map[string]int{}, map[string]int{}
	for i, p := range probes {
		reason, detail := "compiles", ""
		if ptx, err := compileAlone(program, program.Kernels[i]); err == nil {
			compiled[p.pkg]++
			t.Run(p.name, func(t *testing.T) { assemble(t, ptx) })
		} else {
			detail, _, _ = strings.Cut(err.Error(), "\n")
			if reason = reasonOf(detail); reason == "" {
				t.Errorf("%s: %v", p.name, err)
			}
		}
		byReason[reason]++
		total[p.pkg]++
		fmt.Fprintf(&report, "%s\t%s\t%s\n", p.name, reason, detail)
	}
	gputest.Do(t, os.WriteFile(*survey, []byte(report.String()), 0o666))

	fmt.Printf("%5d functions and methods in %d packages\n", len(probes), len(total))
	for _, reason := range slices.SortedFunc(maps.Keys(byReason), func(a, b string) int { return cmp.Or(byReason[b]-byReason[a], cmp.Compare(a, b)) }) {
		fmt.Printf("%5d %4.1f%% %s\n", byReason[reason], 100*float64(byReason[reason])/float64(len(probes)), reason)
	}
	for _, pkg := range slices.Sorted(maps.Keys(compiled)) {
		fmt.Printf("%4d of %4d in %s\n", compiled[pkg], total[pkg], pkg)
	}
}

func compileAlone(program *source.Program, k source.Kernel) (ptx []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the compiler crashed: %v", r)
		}
	}()
	c := lower.New(program)
	f, err := c.Kernel(k)
	if err := cmp.Or(err, c.CheckTables()); err != nil {
		return nil, err
	}
	ptx, _, err = compiler.Compile([]compiler.Kernel{{Func: f, Symbol: "probe"}}, nil)
	return ptx, err
}

func reasonOf(refusal string) string {
	for _, r := range reasons {
		if regexp.MustCompile(r.pattern).MatchString(refusal) {
			return r.name
		}
	}
	return ""
}
