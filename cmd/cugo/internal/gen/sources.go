package gen

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	modules "golang.org/x/mod/module"

	"github.com/cugo/cugo/internal/cxx/csource"
)

// A watched file is a source or a header that the Go file embeds, so that its loader can
// tell whether the images were compiled from it as it is now.
type watched struct {
	embedded
	Digest string
}

// mostWatchedBytes keeps a large library in the package out of users' binaries.
const mostWatchedBytes = 1 << 20

// watch returns those of the kernels' files that the package can embed. texts has them by
// path, decoded. The file first, if there is one, is watched whatever its size.
func (r *run) watch(first string, texts map[string]string) (files []watched) {
	paths := map[string]string{} // by name
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if name := embeddable(r.dir, path); name != "" && (paths[name] == "" || path == first) {
			paths[name] = path
		}
	}
	names := slices.Sorted(maps.Keys(paths))
	if i := slices.IndexFunc(names, func(name string) bool { return paths[name] == first }); i > 0 {
		names = slices.Concat(names[i:i+1], names[:i], names[i+1:])
	}
	total := 0
	for _, name := range names {
		text := texts[paths[name]]
		if total += len(text); total > mostWatchedBytes && paths[name] != first {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: the sources pass 1 MiB, so the loader will not notice changes to %s and later ones; cugo gen --check does", r.goPath, name))
			break
		}
		files = append(files, watched{embedded{File: name}, csource.Digest(text)})
	}
	return files
}

// embeddable returns the name by which a package in dir embeds the file at path, or "" if
// the go command would refuse that.
func embeddable(dir, path string) string {
	resolve := func(path string) string {
		path, _ = filepath.EvalSymlinks(path) // A folder that is yet to be made holds no source.
		if path != "" {
			path, _ = filepath.Abs(path)
			path, _ = filepath.EvalSymlinks(path) // The working folder may be a link too.
		}
		return path
	}
	dir = resolve(dir)
	name, err := filepath.Rel(dir, resolve(path))
	if name = filepath.ToSlash(name); dir == "" || err != nil || modules.CheckFilePath(name) != nil || strings.ContainsAny(name, "[]") {
		return ""
	}
	for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
		_, err := os.Stat(filepath.Join(dir, folder, "go.mod"))
		if err == nil || slices.Contains([]string{"vendor", ".git", ".hg", ".svn", ".bzr"}, filepath.Base(folder)) {
			return ""
		}
	}
	return name
}
