package repo

import (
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
