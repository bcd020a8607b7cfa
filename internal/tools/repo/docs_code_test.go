package repo

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/testutil/testenv"
)

// A snippet is a fenced block in a page.
type snippet struct {
	code string
	line int
}

func snippets(text, language string) (list []snippet) {
	for _, at := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatchIndex(text, -1) {
		list = append(list, snippet{text[at[2]:at[3]], 1 + strings.Count(text[:at[2]], "\n")})
	}
	return list
}

func (s snippet) isFile() bool { return strings.HasPrefix(s.code, "package ") }

func (s snippet) isDeclarations() bool {
	return strings.HasPrefix(s.code, "func ") || strings.Contains(s.code, "//cugo:")
}

// guide is the page whose code is quoted from examples/tour.
const guide = "../../../docs/go-kernels.md"

// A block of Go is a file of the page's program, declarations, or statements. The last two may
// use what testdata/docs.go.txt declares, and need not use what they declare.
func TestTheDocsCompile(t *testing.T) {
	prelude, err := os.ReadFile("testdata/docs.go.txt")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	eachPage(t, func(path, text string) {
		if path == guide {
			return
		}
		for _, s := range snippets(text, "go") {
			if s.isFile() {
				continue // It needs generated code: see TestTheDocsKernelsGenerateAndRun.
			}
			source := fmt.Sprintf("\n//line %s:%d\n%s", path, s.line, s.code)
			if !s.isDeclarations() {
				source = "func _() {" + source + "}"
			}
			file, err := parser.ParseFile(files, "doc.go", string(prelude)+source, 0)
			checked++
			if err != nil {
				t.Error(err)
				continue
			}
			config := types.Config{Importer: packages(t), Error: func(err error) {
				if e, _ := errors.AsType[types.Error](err); !strings.Contains(e.Msg, "and not used") {
					t.Error(err)
				}
			}}
			_, _ = config.Check("doc", files, []*ast.File{file}, nil)
		}
	})
	if checked == 0 {
		t.Error("the docs have no Go")
	}
}

// The tour's tests run its code, and hold what the guide says that it prints.
func TestTheGuideQuotesTheTour(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	page, errPage := os.ReadFile(guide)
	tests, errTests := os.ReadFile("../../../examples/tour/main_test.go")
	if err := errors.Join(errPage, errTests); err != nil {
		t.Fatal(err)
	}
	for language, original := range map[string]string{"go": sources(t, "examples/tour/*.go"), "text": string(tests)} {
		list := snippets(string(page), language)
		if list == nil {
			t.Errorf("the guide has no block of %s", language)
		}
		for _, s := range list {
			if !strings.Contains(squeeze(original), squeeze(s.code)) {
				t.Errorf("%s:%d: examples/tour does not have this", guide, s.line)
			}
		}
	}
}

// kernelFile starts a file for a block that has only kernels. Its directive starts no line here, where go generate would run it.
const kernelFile = `package main

import (
	"` + module + `/gpu"
	"` + module + `/half"
)

` + "//go:generate go tool cugo gen ." + `

var _, _ = gpu.Lane, half.Float16{}

func main() {}
`

// Each page's program goes through the steps that a user takes. It must print what the comments
// after its calls of Println say.
func TestTheDocsKernelsGenerateAndRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command and several programs")
	}
	module, outputs := map[string]string{}, map[string][]string{}
	printed := regexp.MustCompile(`fmt\.Println\(.*\) // (.*)`)
	eachPage(t, func(path, text string) {
		page := strings.ToLower(strings.TrimSuffix(filepath.Base(path), ".md"))
		for _, s := range snippets(text, "go") {
			if s.isFile() {
				module[fmt.Sprintf("%s/line%d.go", page, s.line)] = s.code
				for _, m := range printed.FindAllStringSubmatch(s.code, -1) {
					outputs[page] = append(outputs[page], m[1])
				}
			} else if path != guide && strings.Contains(s.code, "//cugo:kernel") {
				module[fmt.Sprintf("%s-%d/kernels.go", page, s.line)] = kernelFile + s.code
			}
		}
	})
	if outputs["readme"] == nil {
		t.Error("the README has no program")
	}
	dir := testenv.UserModule(t, module)
	for _, command := range []string{"generate", "vet"} {
		if out, err := testenv.Go(dir, command, "./..."); err != nil {
			t.Fatalf("go %s: %v\n%s", command, err, out)
		}
	}
	for page, want := range outputs {
		if out, err := testenv.Go(dir, "run", "./"+page); err != nil || !strings.Contains(out, strings.Join(want, "\n")) {
			t.Errorf("the program in %s should print %q: %v\n%s", page, want, err, out)
		}
	}
}
