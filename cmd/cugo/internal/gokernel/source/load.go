// Package source reads the Go code that a package's kernels can reach, and gives it as SSA.
//
// The rest of the package need not compile, and its other imports are read only if they could change a table.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/device"
)

// The packages that the compiler knows.
const (
	GPU    = "github.com/cugo/cugo/gpu"
	CUDA   = "github.com/cugo/cugo/cuda"
	Half   = "github.com/cugo/cugo/half"
	Device = "cugo/device" // It is read from the compiler's own copy.
)

// Files are chosen as for this system, so that the output is the same everywhere. It has the
// sizes and the byte order of a GPU, and almost no assembly in the standard library.
const goos, goarch = "linux", "mips64le"

// The go command gets these when it lists files.
var (
	BuildFlags  = []string{"-tags=purego,math_big_pure_go"}
	Environment = []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0", "GOPACKAGESDRIVER=off"}
)

// Sizes lays types out, for the GPU and for every host that cugo supports.
var Sizes = types.SizesFor("gc", goarch)

// A Program is a package with kernels, and what those import.
type Program struct {
	*ssa.Program
	Root    *Package
	Kernels []Kernel

	info     *types.Info
	packages map[*packages.Package]*Package
	loaded   []*Package // Each comes after its imports.
	files    map[*token.File]*File
	named    []token.Pos // the constants that directives refer to
	// leftOut has the assignments to Root's variables in its tests, and in its files for other systems.
	leftOut map[types.Object][]Use
}

// A Package is one that has been type-checked.
type Package struct {
	Types   *types.Package
	Library bool // It is part of the standard library or of cugo's support for kernels.
	Host    bool // It needs Go's runtime or the system, so its functions have not been read.

	files  []*File
	errors []types.Error
	ssa    *ssa.Package
	broken map[types.Object]error // the declarations that do not compile
	// initializers has a function for each variable that sets it to its first value.
	initializers map[*types.Var]*types.Func
	uses         map[types.Object][]Use
	built        func() error
}

// A File is one source file.
type File struct {
	*ast.File
	Package *Package
	Path    string // absolute
	Name    string // the same on any machine
	Text    string
	err     error
}

// Load reads the package in a folder, apart from the file ignore.
func Load(dir, ignore string) (*Program, error) {
	listed, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule,
		Dir:  dir, BuildFlags: BuildFlags, Env: append(os.Environ(), Environment...),
	}, append([]string{"."}, device.Imports...)...)
	if err != nil {
		return nil, fmt.Errorf("listing the package in %s: %w", dir, err)
	}
	p := &Program{Program: ssa.NewProgram(token.NewFileSet(), ssa.InstantiateGenerics|ssa.GlobalDebug|ssa.BareInits|ssa.BuildSerially),
		packages: map[*packages.Package]*Package{}, files: map[*token.File]*File{}, info: newInfo()}
	support := &packages.Package{PkgPath: Device, Imports: map[string]*packages.Package{}}
	var root *packages.Package
	for _, l := range listed {
		if support.Imports[l.PkgPath] = l; !slices.Contains(device.Imports, l.PkgPath) {
			root = l
		}
	}
	if root == nil || len(root.GoFiles) == 0 {
		return nil, noPackage(dir, root)
	}
	if err := p.loadRoot(root, ignore); err != nil {
		return nil, err
	}
	p.load(support)
	return p, nil
}

func noPackage(dir string, listed *packages.Package) error {
	if listed != nil && len(listed.Errors) > 0 {
		return fmt.Errorf("%s has no Go package that can be read: %s", dir, listed.Errors[0].Msg)
	}
	return fmt.Errorf("%s has no Go package that can be read", dir)
}

func newInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}
}

func (p *Program) loadRoot(listed *packages.Package, ignore string) error {
	ignored, _ := os.Stat(ignore) // It may be yet to be written.
	listed.GoFiles = slices.DeleteFunc(listed.GoFiles, func(name string) bool {
		stat, _ := os.Stat(name)
		return os.SameFile(stat, ignored)
	})
	p.Root = &Package{}
	p.parse(p.Root, listed, "")
	roots, err := p.findKernels()
	leftOut := p.parseLeftOut(listed)
	if err := errors.Join(err, p.unseenKernels(leftOut)); err != nil {
		return err
	}
	reached, imports := reach(p.Root.files, roots, listed)
	used := usedPackages(listed, imports)
	p.check(p.Root, listed, func(path string) bool { return imports[path] || used[listed.Imports[path]] })
	p.create(p.Root, func(node ast.Node) bool { return reached[node] })
	p.loadImporters(listed)
	p.findLeftOutChanges(leftOut)
	return p.resolveKernels()
}

// hostPackages need Go's runtime or the system, as do those below them.
var hostPackages = strings.Fields("runtime reflect syscall os fmt log net sync testing internal/poll internal/runtime internal/syscall internal/reflectlite internal/godebug internal/sync")

func (p *Program) load(listed *packages.Package) *Package {
	if pkg := p.packages[listed]; pkg != nil {
		return pkg
	}
	name, standard := listed.PkgPath, listed.Module == nil
	pkg := &Package{Library: standard || name == GPU || name == Half}
	pkg.Host = standard && name != "sync/atomic" && slices.ContainsFunc(hostPackages, func(host string) bool { return strings.HasPrefix(name+"/", host+"/") })
	p.packages[listed] = pkg
	p.parse(pkg, listed, name)
	p.check(pkg, listed, func(string) bool { return true })
	p.create(pkg, func(ast.Node) bool { return true })
	return pkg
}

func (p *Program) parse(pkg *Package, listed *packages.Package, prefix string) {
	paths, read, mode := listed.GoFiles, os.ReadFile, parser.SkipObjectResolution
	if listed.PkgPath == Device {
		paths, _ = fs.Glob(device.Source, "*.go") // The pattern is valid.
		paths = slices.DeleteFunc(paths, func(name string) bool { return name == "embed.go" || strings.HasSuffix(name, "_test.go") })
		read = device.Source.ReadFile
	}
	if !pkg.Host {
		mode |= parser.ParseComments
	}
	var parsing sync.WaitGroup
	for _, name := range paths {
		f := &File{Package: pkg, Path: name, Name: path.Join(prefix, filepath.Base(name))}
		pkg.files = append(pkg.files, f)
		parsing.Go(func() {
			text, err := read(name)
			f.Text = string(text)
			f.File, f.err = parser.ParseFile(p.Fset, name, text, mode)
			if list, ok := errors.AsType[scanner.ErrorList](f.err); ok {
				list[0].Pos.Filename = Relative(name)
				f.err = list[0]
			}
			f.err = cmp.Or(err, f.err)
		})
	}
	parsing.Wait()
	for _, f := range pkg.files {
		p.files[p.Fset.File(f.FileStart)] = f
	}
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

// check type-checks a package, with an empty one for each import that is not needed.
func (p *Program) check(pkg *Package, listed *packages.Package, needed func(path string) bool) {
	config := types.Config{Sizes: Sizes, IgnoreFuncBodies: pkg.Host, DisableUnusedImportCheck: true, FakeImportC: true}
	if m := listed.Module; m != nil && m.GoVersion != "" {
		config.GoVersion = "go" + m.GoVersion
	}
	config.Error = func(err error) {
		if e, ok := errors.AsType[types.Error](err); ok {
			pkg.errors = append(pkg.errors, e)
		}
	}
	config.Importer = importer(func(name string) (*types.Package, error) {
		imported := listed.Imports[name]
		switch {
		case name == "unsafe":
			return types.Unsafe, nil
		case imported != nil && len(imported.GoFiles) > 0 && needed(name):
			return p.load(imported).Types, nil
		}
		empty := types.NewPackage(name, importName(name, listed))
		empty.MarkComplete()
		return empty, nil
	})
	var syntax []*ast.File
	for _, f := range pkg.files {
		syntax = append(syntax, f.File)
	}
	// Checking an import in between would disturb the order of initialisation, which is all that is not shared.
	info := *p.info
	pkg.Types, _ = config.Check(listed.PkgPath, p.Fset, syntax, &info) // The errors have been collected.
	p.info.InitOrder, p.loaded = info.InitOrder, append(p.loaded, pkg)
	for _, f := range pkg.files {
		for _, spec := range f.Imports {
			name := strings.Trim(spec.Path.Value, "\"`")
			if imported := listed.Imports[name]; imported != nil && len(imported.GoFiles) == 0 && len(imported.Errors) > 0 && needed(name) {
				f.err = cmp.Or(f.err, p.Errorf(spec.Pos(), "%s", imported.Errors[0].Msg))
			}
		}
	}
}

// importName returns the name that an imported package gives itself.
func importName(name string, by *packages.Package) string {
	if imported := by.Imports[name]; imported != nil && imported.Name != "" {
		return imported.Name
	}
	return path.Base(name)
}

// File returns the file of a position, or nil.
func (p *Program) File(pos token.Pos) *File { return p.files[p.Fset.File(pos)] }

// Position returns a place in a file, whatever //line comments say.
func (p *Program) Position(pos token.Pos) token.Position { return p.Fset.PositionFor(pos, false) }

// Where returns a position as file:line:column, for a message.
func (p *Program) Where(pos token.Pos) string {
	at := p.Position(pos)
	at.Filename = Relative(at.Filename)
	return at.String()
}

// Errorf returns an error that starts with a position.
func (p *Program) Errorf(pos token.Pos, format string, args ...any) error {
	return fmt.Errorf("%s: %s", p.Where(pos), fmt.Sprintf(format, args...))
}

// Relative returns a path from the working folder if the file is below that.
func Relative(name string) string {
	dir, _ := os.Getwd()
	if short, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(short) {
		return short
	}
	return name
}
