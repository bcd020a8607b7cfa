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
)

func eachPage(t *testing.T, test func(path, text string)) {
	paths, _ := filepath.Glob("../../../docs/*.md")
	for _, path := range append(paths, "../../../README.md", "../../../CHANGELOG.md", "../../../CONTRIBUTING.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		test(path, string(text))
	}
}

// A block of Go is a program, a function, or statements. The last two may use what
// testdata/docs.go.txt declares, and need not use what they declare.
func TestTheDocsCompile(t *testing.T) {
	prelude, err := os.ReadFile("testdata/docs.go.txt")
	if err != nil {
		t.Fatal(err)
	}
	block, checked := regexp.MustCompile("(?s)```go\n(.*?)```"), 0
	eachPage(t, func(path, text string) {
		for _, at := range block.FindAllStringSubmatchIndex(text, -1) {
			code := text[at[2]:at[3]]
			source, whole := fmt.Sprintf("\n//line %s:%d\n%s", path, 1+strings.Count(text[:at[2]], "\n"), code), strings.HasPrefix(code, "package ")
			if strings.HasPrefix(code, "func ") {
				source = string(prelude) + source
			} else if !whole {
				source = string(prelude) + "func _() {" + source + "}"
			}
			file, err := parser.ParseFile(files, "doc.go", source, 0)
			checked++
			if err != nil {
				t.Error(err)
				continue
			}
			config := types.Config{Importer: packages(t), Error: func(err error) {
				if e, _ := errors.AsType[types.Error](err); whole || !strings.Contains(e.Msg, "and not used") {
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

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n#-]`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	eachPage(t, func(path, text string) {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target := filepath.Join(filepath.Dir(path), m[1])
			if m[1] == "" {
				target = path
			}
			_, err := os.Stat(target)
			page, _ := os.ReadFile(target) // It may be a folder.
			anchors := punctuation.ReplaceAllString(strings.ReplaceAll(strings.ToLower(string(page)), " ", "-"), "")
			if err != nil || m[2] != "" && !strings.Contains(anchors, "#-"+m[2]+"\n") {
				t.Errorf("%s: the link %s is broken", path, m[0])
			}
		}
	})
}
