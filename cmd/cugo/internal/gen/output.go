package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cugo/cugo/cmd/cugo/internal/compile"
	"github.com/cugo/cugo/internal/base/wholefile"
)

// addImages adds a unit's images to the files to write, and returns their names with the PTX last.
func (r *run) addImages(u *compile.Unit, source string) (names []string, err error) {
	images := append(slices.Clip(u.Cubins), u.PTX)
	if names, err = r.imageNames(images, source); err != nil {
		return nil, err
	}
	for i, name := range names {
		path := filepath.Join(r.dir, name)
		if r.files[path] != nil {
			return nil, fmt.Errorf("two sources would both be written to %s", name)
		}
		if err := checkOurs(path, "remove it, or choose another folder with -o"); err != nil {
			return nil, err
		}
		if i == len(images)-1 {
			r.files[path] = append([]byte(header+"\n"), images[i].Data...)
		} else { // An ELF file may have anything after its end.
			r.files[path] = append(images[i].Data, "\n"+header+"\n"...)
		}
	}
	return names, nil
}

// imageNames names the images after their source. If another run's Go file embeds such a
// name, it starts them with that of this run's, since the two may be compiled differently.
func (r *run) imageNames(images []compile.Image, source string) (names []string, err error) {
	embedders := r.otherEmbeds()
	for _, start := range []string{stem(source), strings.TrimSuffix(stem(r.goPath), "_gen") + "_" + stem(source)} {
		names, err = nil, nil
		for _, image := range images[:len(images)-1] {
			names = append(names, start+"."+image.Arch+".cubin")
		}
		names = append(names, start+".ptx")
		if i := slices.IndexFunc(names, func(name string) bool { return embedders[name] != "" }); i >= 0 {
			err = fmt.Errorf("%s belongs to %s, which would then run other code: choose another name or folder with -o", names[i], embedders[names[i]])
		}
		if err == nil || r.ImagesOnly {
			break
		}
	}
	return names, err
}

var embedLine = regexp.MustCompile(`(?m)^//go:embed (\S+)`)

// otherEmbeds returns the files that other runs' Go files in the folder embed, and which does.
func (r *run) otherEmbeds() map[string]string {
	embedders := map[string]string{}
	entries, _ := os.ReadDir(r.dir) // It may be yet to be made.
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".go") || e.Name() == filepath.Base(r.goPath) && !r.ImagesOnly {
			continue
		}
		if text, _ := os.ReadFile(filepath.Join(r.dir, e.Name())); bytes.Contains(text, []byte(header)) {
			for _, m := range embedLine.FindAllSubmatch(text, -1) {
				embedders[string(m[1])] = e.Name()
			}
		}
	}
	return embedders
}

// checkOurs refuses to replace a file that lacks the header.
func checkOurs(path, remedy string) error {
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && len(old) > 0 && !bytes.Contains(old, []byte(header)):
		return fmt.Errorf("%s is not from cugo gen, and would be lost: %s", path, remedy)
	}
	return err
}

// write replaces each file whole. The Go file comes last, so that after a failure its
// loader finds that it is out of date.
func (r *run) write() error {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	paths := slices.DeleteFunc(slices.Clone(r.Files), func(path string) bool { return path == r.goPath })
	if !r.ImagesOnly {
		paths = append(paths, r.goPath)
	}
	for _, path := range paths {
		if err := wholefile.Write(path, r.files[path]); err != nil {
			return err
		}
	}
	return nil
}

var compilerVersion = regexp.MustCompile(`(?m)^// Cuda compilation tools, release .*, V(\S+)`)

// check fails if writing the files would change any. It allows for other line ends, as git gives on Windows.
func (r *run) check() error {
	var stale []string
	cause := ""
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		want := r.files[path]
		if bytes.Equal(old, want) || bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), want) {
			continue
		}
		stale = append(stale, path)
		if was, is := compilerVersion.FindSubmatch(old), compilerVersion.FindSubmatch(want); was != nil && is != nil && !bytes.Equal(was[1], is[1]) {
			cause = fmt.Sprintf("; the PTX is from NVRTC %s, and this is %s", was[1], is[1])
		}
	}
	if stale != nil {
		return fmt.Errorf("out of date: %s: run go generate%s", strings.Join(stale, ", "), cause)
	}
	return nil
}
