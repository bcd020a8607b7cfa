package repo

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"
)

var files = token.NewFileSet()

var imported types.Importer

// packages returns an importer of the module's packages and of all that they
// import. It reads what the compiler has left in the build cache, which is many times faster
// than checking their source again.
func packages(t *testing.T) types.Importer {
	t.Helper()
	if imported != nil {
		return imported
	}
	exports := map[string]string{}
	for _, line := range goList(t, "-deps", "-export", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}", "./...") {
		fields := strings.Split(line, "\t")
		path, export, dir := fields[0], fields[1], fields[2]
		exports[path] = export
		// go test reuses a result until a file that the test itself has looked at changes.
		if strings.HasPrefix(path, module) {
			if _, err := os.ReadDir(dir); err != nil {
				t.Fatal(err)
			}
		}
	}
	imported = importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return imported
}
