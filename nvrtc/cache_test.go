package nvrtc

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libnvrtc"
)

// cacheRig compiles with a cache of its own, and counts the compiler's runs.
type cacheRig struct {
	t    *testing.T
	dir  string
	runs atomic.Int32
}

func newCacheRig(t *testing.T) *cacheRig {
	if _, _, err := Version(); err != nil && os.Getenv("CUGO_DEVICE") != "gpu" {
		t.Skip("needs NVRTC")
	}
	r := &cacheRig{t: t, dir: t.TempDir()}
	destroy := &ffi.Proc{Lib: &ffi.NVRTC, Name: "real", Symbol: "nvrtcDestroyProgram"}
	ffi.NVRTC.Install(&ffi.Table{Overlay: true, Funcs: map[string]any{"nvrtcDestroyProgram": func(p *libnvrtc.Program) error {
		r.runs.Add(1)
		_, err := destroy.Call4(uintptr(unsafe.Pointer(p)), 0, 0, 0)
		return err
	}}})
	t.Cleanup(func() { ffi.NVRTC.Install(nil) })
	return r
}

// want compiles a kernel that stores VALUE, and checks the value and whether
// the compiler ran.
func (r *cacheRig) want(value string, compiled bool, prefix string, opts ...Option) {
	r.t.Helper()
	before := r.runs.Load()
	p, err := Compile(prefix+"\n__global__ void k(int *x) { *x = VALUE; }", "compute_75", append([]Option{WithCacheDir(r.dir)}, opts...)...)
	if err != nil {
		r.t.Fatal(err)
	}
	if ran := r.runs.Load() > before; ran != compiled || !bytes.Contains(p.PTX, []byte(value+";")) {
		r.t.Errorf("compiled: %v, want %v; want %s in:\n%s", ran, compiled, value, p.PTX)
	}
}

func write(t *testing.T, path, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestKeyCoversTheOptions(t *testing.T) {
	r := newCacheRig(t)
	for _, fresh := range []bool{true, false} {
		r.want("1001", fresh, "#define VALUE 1001")
		r.want("1002", fresh, "#define VALUE 1002")
		r.want("1002", fresh, "#define VALUE 1002", WithFlags("-arch=compute_80"))
		r.want("1002", fresh, "#define VALUE 1002", WithFileName("other.cu"))
		r.want("1002", fresh, "#define VALUE 1002", WithInstances("k"))
		r.want("1003", fresh, "", WithFlags("-DVALUE=1003"))
		r.want("1004", fresh, "", WithFlags("-DVALUE=1004"))
		r.want("1005", fresh, `#include "v.h"`, WithHeader("v.h", "#define VALUE 1005"))
		r.want("1006", fresh, `#include "v.h"`, WithHeader("v.h", "#define VALUE 1006"))
		r.want("1001", true, "#define VALUE 1001", WithCacheDir(""))
		r.want("1007", true, "#define VALUE (1007 + 0 * sizeof(__TIME__))")
	}
}

func TestKeyCoversHeadersOnDisk(t *testing.T) {
	r := newCacheRig(t)
	early, late := t.TempDir(), t.TempDir()
	t.Chdir(t.TempDir())
	paths := WithFlags("-I", early, "--include-path="+late)
	write(t, filepath.Join(late, "sub/outer.h"), "  #  include \\\n \"inner.h\"")
	for _, value := range []string{"2001", "2002"} {
		write(t, filepath.Join(late, "sub/inner.h"), "#define VALUE "+value)
		write(t, "here.h", "#define VALUE "+value)
		for _, fresh := range []bool{true, false} {
			r.want(value, fresh, "#include <sub/outer.h>", paths)
			r.want(value, fresh, "", paths, WithFlags("--pre-include=sub/outer.h"))
			r.want(value, fresh, `#include "here.h"`)
			r.want(value, true, "#define NAME <sub/outer.h>\n#include NAME", paths)
		}
	}
	write(t, filepath.Join(early, "sub/outer.h"), "#define VALUE 2003")
	r.want("2003", true, "#include <sub/outer.h>", paths)

	const optional = "#if __has_include(<opt.h>)\n#define VALUE 2005\n#else\n#define VALUE 2004\n#endif"
	r.want("2004", true, optional, paths)
	write(t, filepath.Join(late, "opt.h"), "")
	r.want("2005", true, optional, paths)
}

func TestKeyFindsHeadersAsTheCompilerDoes(t *testing.T) {
	r := newCacheRig(t)
	t.Chdir(t.TempDir())
	write(t, "lib/include/filter.h", `#include "../settings.h"`)
	write(t, "lib/include/loop.h", "#pragma once\n#include \"../include/loop.h\"\n#include \"filter.h\"")
	write(t, "settings.h", "#error This is not the one.")
	if err := os.Symlink("lib/include", "headers"); err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"4001", "4002"} {
		write(t, "lib/settings.h", "#define VALUE "+value)
		for _, fresh := range []bool{true, false} {
			r.want(value, fresh, `#include "loop.h"`, WithFlags("-Iheaders"))
			r.want(value, fresh, `#include "settings.h"`, WithFileName("headers/../k.cu"))
			for _, directive := range []string{"# /* c */ include", "#include /* c */", "%:include", "/* c */ #\\\ninclude"} {
				r.want(value, fresh, directive+` "lib/settings.h"`)
			}
			r.want(value, true, "#inc\\\nlude \"lib/settings.h\"")
			r.want(value, true, "#define NAME \"lib/settings.h\"\n# /* c */ include NAME")
		}
	}
}

func TestTheLeastRecentlyUsedEntriesMakeRoom(t *testing.T) {
	c := cache(t.TempDir())
	for i := range byte(4) { // Together they fill the cache, though they take no space on the disk.
		write(t, c.path(key{i}), "")
		if err := errors.Join(os.Truncate(c.path(key{i}), mostBytes/4), os.Chtimes(c.path(key{i}), time.Time{}, time.Now().Add(time.Duration(int(i)-9)*time.Hour))); err != nil {
			t.Fatal(err)
		}
	}
	c.put(key{4}, new(entry))
	for i := range byte(5) {
		if exists(c.path(key{i})) != (i > 0) {
			t.Errorf("entry %d is there: %t", i, i == 0)
		}
	}
}

func TestDamagedEntryIsReplaced(t *testing.T) {
	r := newCacheRig(t)
	r.want("3001", true, "#define VALUE 3001")
	paths, _ := filepath.Glob(filepath.Join(r.dir, "*"))
	good, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(good)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{nil, good[:10], good[:len(good)-1], flipped} {
		write(t, paths[0], string(damaged))
		r.want("3001", true, "#define VALUE 3001")
		r.want("3001", false, "#define VALUE 3001")
	}
	r.want("3001", true, "#define VALUE 3001", WithCacheDir(filepath.Join(paths[0], "not a folder")))
}

func TestConcurrentWritersNeverMix(t *testing.T) {
	c, k := cache(t.TempDir()), key{1}
	var wg sync.WaitGroup
	for id := range 8 {
		wg.Go(func() {
			for range 30 {
				c.put(k, &entry{Program: Program{PTX: bytes.Repeat([]byte{byte(id)}, 50_000+id)}})
				if p := c.get(k); p == nil || !bytes.Equal(p.PTX, bytes.Repeat(p.PTX[:1], 50_000+int(p.PTX[0]))) {
					t.Error("the entry is missing or mixed")
				}
			}
		})
	}
	wg.Wait()
	if entries, _ := os.ReadDir(string(c)); len(entries) != 1 {
		t.Errorf("%d files remain", len(entries))
	}
}

func TestOnlyOurOldEntriesArePruned(t *testing.T) {
	c := cache(t.TempDir())
	old, recent, foreign := c.path(key{1}), c.path(key{2}), filepath.Join(string(c), "notes.txt")
	for path, age := range map[string]time.Duration{old: 2 * keepFor, recent: keepFor / 2, foreign: 2 * keepFor} {
		write(t, path, "")
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	if c.put(key{3}, new(entry)); exists(old) || !exists(recent) || !exists(foreign) {
		t.Errorf("kept: old %v, recent %v, foreign %v", exists(old), exists(recent), exists(foreign))
	}
}

func TestChooseArch(t *testing.T) {
	for device, want := range map[int32]string{90: "sm_90", 89: "compute_80", 130: "compute_90", 61: ""} {
		if got, err := chooseArch(device, []int32{75, 80, 90}); got != want || (err != nil) != (want == "") {
			t.Errorf("device %d: %q, %v", device, got, err)
		}
	}
}
