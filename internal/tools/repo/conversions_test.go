package repo

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"strings"
	"testing"
)

// Go converts between types of one underlying type without package unsafe. That must not
// change the element type of memory, or turn one kind of view into another.
func TestGenericTypesDoNotConvert(t *testing.T) {
	var instances []types.Type
	for _, path := range publicPackages(t) {
		pkg, err := packages(t).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			obj, _ := pkg.Scope().Lookup(name).(*types.TypeName)
			if obj == nil || !obj.Exported() || types.IsInterface(obj.Type()) {
				continue
			}
			if generic, ok := obj.Type().(*types.Named); ok && generic.TypeParams().Len() == 1 {
				for _, elem := range []types.Type{types.Typ[types.Float32], types.Typ[types.Float64]} {
					instance, err := types.Instantiate(nil, generic, []types.Type{elem}, false)
					if err != nil {
						t.Fatal(err)
					}
					instances = append(instances, instance)
				}
			}
		}
	}
	if len(instances) < 30 {
		t.Fatalf("found only %v", instances)
	}
	for i, a := range instances {
		for _, b := range instances[:i] {
			if types.ConvertibleTo(a, b) || types.ConvertibleTo(types.NewPointer(a), types.NewPointer(b)) {
				t.Errorf("%s converts to %s", a, b)
			}
		}
	}
}

func TestSmallFloatsAreNotTakenForIntegers(t *testing.T) {
	compiles := func(statement string) bool {
		source := fmt.Sprintf(`package p; import ("%s/cuda"; "%[1]s/half"); func f(s *cuda.Stream, b *cuda.Buffer[half.T], x half.T) { %s }`, module, statement)
		verdicts := map[bool]bool{}
		for name, sameSize := range map[string]string{"Float16": "BFloat16", "BFloat16": "Float16", "E4M3": "E5M2", "E5M2": "E4M3"} {
			file, err := parser.ParseFile(files, "p.go", strings.NewReplacer("half.T", "half."+name, "half.Other", "half."+sameSize).Replace(source), 0)
			if err != nil {
				t.Fatal(err)
			}
			_, err = (&types.Config{Importer: packages(t)}).Check("p", files, []*ast.File{file}, nil)
			verdicts[err == nil] = true
		}
		if len(verdicts) > 1 {
			t.Errorf("%s compiles for some of the types", statement)
		}
		return verdicts[true]
	}
	for statement, want := range map[string]bool{
		"cuda.Fill(s, b, half.From[half.T](1))": true, "x = half.T{Bits: x.Bits + 1}": true,
		"cuda.Fill(s, b, 1.0)": false, "x = half.T(1)": false, "x = half.T{1}": false, "x = x + x": false, "x = -x": false,
		"_ = x < x": false, "_ = float32(x)": false, "_ = half.Other(x)": false,
	} {
		if compiles(statement) != want {
			t.Errorf("%s: compiles is %t, want %t", statement, !want, want)
		}
	}
}
