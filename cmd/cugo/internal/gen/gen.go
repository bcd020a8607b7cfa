// Package gen writes the Go file that embeds compiled kernels and launches them.
package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cugo/cugo/cmd/cugo/internal/compile"
)

// A Job is one run of the generator. The command's help describes its fields.
type Job struct {
	Sources []string
	// Compile's instances may name their methods, as in "Scale=scale<float, 4>".
	Compile compile.Options

	Output, Package, Name, Prefix string
	Skip                          []string
	ImagesOnly, Check             bool
}

// A Result is what a job made.
type Result struct {
	Files     []string   `json:"files"`
	Launchers []Launcher `json:"launchers"`
	Warnings  []string   `json:"warnings"`
}

// A run is a job in progress.
type run struct {
	Job
	Result
	dir, goPath string
	renamed     map[string]string // from an instance to its method
	unseen      []string          // of Skip
	files       map[string][]byte
}

// Run compiles the sources and writes the files. It writes nothing unless all of them could be made.
func (j Job) Run() (*Result, error) {
	r := &run{Job: j, Result: Result{Launchers: []Launcher{}, Warnings: []string{}}, unseen: slices.Clone(j.Skip), files: map[string][]byte{}}
	if err := r.prepare(); err != nil {
		return nil, err
	}
	if j.ImagesOnly {
		for _, path := range j.Sources {
			if _, _, err := r.build(path); err != nil {
				return nil, err
			}
		}
	} else if err := r.generate(); err != nil {
		return nil, err
	}
	r.Files = slices.Sorted(maps.Keys(r.files))
	if j.Check {
		return &r.Result, r.check()
	}
	return &r.Result, r.write()
}

var (
	notInFileName = regexp.MustCompile(`[^\pL\p{Nd}_-]+`)
	namedInstance = regexp.MustCompile(`(?s)^(\w+)=(.*)$`)
)

// stem returns a source's name in a form that the go command builds and embeds.
func stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return cmp.Or(strings.TrimLeft(notInFileName.ReplaceAllString(name, "_"), "_-"), "kernels")
}

func (r *run) prepare() error {
	switch {
	case len(r.Sources) == 0:
		return errors.New("there is no source file")
	case len(r.Sources) > 1 && (r.Name != "" || r.Compile.Instances != nil):
		return errors.New("--name and --instance need a single source; in one of several, instantiate a template in C++")
	}
	for _, name := range []string{r.Package, r.Name, r.Prefix} {
		if name != "" && !token.IsIdentifier(name) {
			return fmt.Errorf("%q is not a name in Go", name)
		}
	}
	r.goPath = r.Output
	if !strings.HasSuffix(r.Output, ".go") {
		r.goPath = filepath.Join(r.Output, stem(r.Sources[0])+"_gen.go")
	}
	r.dir, r.renamed = filepath.Dir(r.goPath), map[string]string{}
	r.Compile.Instances = slices.Clone(r.Compile.Instances)
	for i, instance := range r.Compile.Instances {
		if m := namedInstance.FindStringSubmatch(instance); m != nil {
			r.Compile.Instances[i], r.renamed[m[2]] = m[2], exported(m[1])
		}
	}
	return nil
}

// build compiles a source, and returns its images' names with the PTX last.
func (r *run) build(path string) (u *compile.Unit, names []string, err error) {
	if u, err = compile.File(path, r.Compile); err != nil {
		return nil, nil, err
	}
	if u.Warnings != "" {
		r.Warnings = append(r.Warnings, u.Warnings)
	}
	names, err = r.addImages(u, path)
	return u, names, err
}

func (r *run) generate() error {
	folder, err := readFolder(r.goPath)
	if err != nil {
		return err
	}
	f := &goFile{
		declarations: declarations{prefix: r.Prefix, names: scope{}, known: map[[2]string]string{}},
		Package:      cmp.Or(r.Package, folder.pkg, packageFor(r.dir)),
	}
	for _, path := range r.Sources {
		name := f.names.claim(cmp.Or(r.Name, typeFor(path)))
		load := "load" + withInitial(name, unicode.ToUpper)
		if token.IsExported(name) {
			load = "Load" + name
		}
		f.Modules = append(f.Modules, &module{Source: filepath.Base(path), Type: name, Load: f.names.claim(load)})
	}
	for i, m := range f.Modules {
		if err := r.fill(f, m, r.Sources[i]); err != nil {
			return err
		}
		r.Launchers = append(r.Launchers, m.Launchers...)
	}
	if len(r.unseen) > 0 {
		return fmt.Errorf("there is no kernel %q to skip", r.unseen[0])
	}
	if err := folder.checkNames(f.names); err != nil {
		return err
	}
	r.files[r.goPath], err = f.render()
	return err
}

// fill compiles a module's source, and gives it its images and its methods.
func (r *run) fill(f *goFile, m *module, path string) error {
	u, images, err := r.build(path)
	if err != nil {
		return err
	}
	for _, file := range images {
		kind := strings.Split(file, ".")[1]
		m.Images = append(m.Images, embedded{f.names.claim(withInitial(m.Type, unicode.ToLower) + strings.ToUpper(strings.ReplaceAll(kind, "_", ""))), file})
	}
	m.Watched = r.watch(path, u.Texts())
	for i := range m.Watched {
		m.Watched[i].Variable = f.names.claim(withInitial(m.Type, unicode.ToLower) + "Source")
	}
	kernels, err := u.Kernels()
	if err != nil {
		return err
	}
	if len(kernels) == 0 {
		return fmt.Errorf(`%s has no kernel: mark one __global__, and list a template's instances as in --instance "scale<float>"`, path)
	}
	for _, name := range slices.DeleteFunc(u.UnusedTemplates(kernels), r.skips) {
		r.Warnings = append(r.Warnings, fmt.Sprintf(`%s: the template %s has no method: list its instances, as in --instance "%[2]s<float>", or give --skip %[2]s`, path, name))
	}
	m.ReadOnly = findReadOnly(kernels) // Skipped kernels count too: cuda.Module.Kernel still finds them.
	return f.addLaunchers(m, slices.DeleteFunc(kernels, func(k compile.Kernel) bool { return r.skips(k.Name) }), r.renamed)
}

// skips reports whether a kernel is to have no method, and notes that there is such a kernel.
func (r *run) skips(kernel string) bool {
	r.unseen = slices.DeleteFunc(r.unseen, func(name string) bool { return name == kernel })
	return slices.Contains(r.Skip, kernel)
}

// typeFor returns Kernels for kernels.cu, and BlurKernels for blur.cu.
func typeFor(path string) string {
	name := exported(stem(path))
	return strings.TrimSuffix(strings.TrimSuffix(name, "Kernels"), "Kernel") + "Kernels"
}

// packageFor names the package of a folder that has no Go file that is built.
func packageFor(dir string) string {
	if name := os.Getenv("GOPACKAGE"); name != "" && dir == "." { // from go generate
		return name
	}
	dir, _ = filepath.Abs(dir)
	if name := strings.ToLower(strings.Join(word.FindAllString(filepath.Base(dir), -1), "")); token.IsIdentifier(name) {
		return name
	}
	return "main"
}
