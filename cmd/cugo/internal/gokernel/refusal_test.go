package gokernel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

// A comment such as "// want 7: the cause … the advice" expects an error at that column, with
// those parts in its text. The error is in the directive before the comment on its line, or else
// in the next line that is neither a directive nor the empty comment above one.
var wantComment = regexp.MustCompile(`(//cugo:.*)?// want (\d+): (.*)((?:\n//\n(?://cugo:.*\n)*)?)`)

// wants returns the parts of each error that a file expects, by its position.
func wants(file, text string) map[string][]string {
	all := map[string][]string{}
	for _, at := range wantComment.FindAllStringSubmatchIndex(text, -1) {
		line := 1 + strings.Count(text[:at[0]], "\n")
		if at[2] < 0 {
			line += max(1, strings.Count(text[at[8]:at[9]], "\n"))
		}
		all[fmt.Sprintf("%s:%d:%s", file, line, text[at[4]:at[5]])] = strings.Split(strings.TrimSpace(text[at[6]:at[7]]), " … ")
	}
	return all
}

// Each package fails in one phase of the compiler, since a failure stops the phases after it.
func TestRefusals(t *testing.T) {
	needGo(t)
	for _, dir := range gputest.Get(filepath.Glob("testdata/refused/*"))(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			_, err := gokernel.Compile(gokernel.Options{Dir: dir})
			if err == nil {
				t.Fatal("nothing was refused")
			}
			// The lines of a chain of calls are indented.
			refusals := strings.Split(strings.ReplaceAll(err.Error(), "\n\t", " "), "\n")
			for _, file := range gputest.Get(filepath.Glob(filepath.Join(dir, "*.go")))(t) {
				for position, parts := range wants(file, string(gputest.Get(os.ReadFile(file))(t))) {
					refusals = expect(t, refusals, position, parts)
				}
			}
			for _, r := range refusals {
				t.Errorf("unexpected: %s", r)
			}
		})
	}
}

// expect returns the refusals without the one at a position.
func expect(t *testing.T, refusals []string, position string, parts []string) []string {
	i := slices.IndexFunc(refusals, func(r string) bool { return strings.HasPrefix(r, position+": ") })
	if i < 0 {
		t.Errorf("%s: nothing was refused", position)
		return refusals
	}
	for _, part := range parts {
		if !strings.Contains(filepath.ToSlash(refusals[i]), part) {
			t.Errorf("%q is not in: %s", part, refusals[i])
		}
	}
	return slices.Delete(refusals, i, i+1)
}

func TestChangesInCodeThatKernelsDoNotUse(t *testing.T) {
	const (
		table  = `"` + module + `/scratch/table"`
		kernel = "\n\n//cugo:kernel\nfunc k(x []int) { x[0] = helper.At(x[1]) + own[x[1]] }\n\nvar own = [...]int{3, 4}\n"
	)
	for name, c := range map[string]struct{ pkg, file, text, want string }{
		"another package":          {"main", "ui/set.go", "package ui\nimport " + table + "\nfunc Set() { table.Values[0] = 5 }", "Values is changed at"},
		"a pointer in another":     {"main", "ui/set.go", "package ui\nimport " + table + "\nvar P = &table.Values", "Values could be changed"},
		"another that reads":       {"main", "ui/get.go", "package ui\nimport " + table + "\nfunc Get() int { return table.Values[0] }", ""},
		"the kernels' package":     {"main", "set.go", "package main\nimport " + table + "\nfunc set() { table.Values[0] = 5 }", "Values is changed at"},
		"a test":                   {"main", "set_test.go", "package main\nfunc set() { own[0]++ }", "own is changed at"},
		"a file for one system":    {"main", "set_amd64.go", "package main\nfunc init() { own[0] = 5 }", "set_amd64.go:2"},
		"a test's own variable":    {"main", "set_test.go", "package main\nfunc set() { own := own; own[0]++ }", ""},
		"importers that are to be": {"library", "empty.go", "package library", "other packages can change Values"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := gokernel.Compile(gokernel.Options{Dir: scratch(t, map[string]string{
				"k.go":             "package " + c.pkg + "\nimport (\n\"" + module + "/scratch/helper\"\n_ \"" + module + "/scratch/ui\"\n)" + kernel,
				"helper/helper.go": "package helper\nimport " + table + "\nfunc At(i int) int { return table.Values[i] }",
				"table/table.go":   "package table\nvar Values = [...]int{1, 2}",
				"ui/ui.go":         "package ui",
				c.file:             c.text,
			})})
			if c.want == "" {
				gputest.Do(t, err)
			} else {
				testenv.WantError(t, err, c.want)
			}
		})
	}
}

func TestExponentialInliningIsRefused(t *testing.T) {
	var source strings.Builder
	source.WriteString("package p\n\n//cugo:kernel\nfunc grows(x []int) { level0(x) }\n\nfunc level40(x []int) { x[x[0]]++ }\n")
	for i := range 40 {
		fmt.Fprintf(&source, "func level%d(x []int) { level%d(x); level%[2]d(x) }\n", i, i+1)
	}
	_, err := gokernel.Compile(gokernel.Options{Dir: scratch(t, map[string]string{"p.go": source.String()})})
	testenv.WantError(t, err, "p.go:4:6: grows has more than", "once its calls are inlined", "from one place")
}
