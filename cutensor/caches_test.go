package cutensor_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cutensor"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcutensor"
)

func TestCachesPassBetweenProcesses(t *testing.T) {
	e := open(t)
	p, dir := newProduct[float32](e), cmp.Or(os.Getenv("CACHES"), t.TempDir())
	plans, kernels := filepath.Join(dir, "plans"), filepath.Join(dir, "kernels")
	jit, tuned := &cutensor.Plan{Algorithm: cutensor.GETT, JIT: true}, &cutensor.Plan{Candidates: 3}
	if testenv.InChild(t) {
		again := filepath.Join(dir, "again")
		gt.Do(t, cutensor.LoadKernelCache(e.dev, kernels), cutensor.SaveKernelCache(e.dev, again), gt.Err(cutensor.LoadPlanCache(e.dev, plans)))
		if first, second := gt.Get(os.Stat(kernels))(t).Size(), gt.Get(os.Stat(again))(t).Size(); first < 100 || second != first {
			t.Errorf("loaded %d bytes of kernels, and saved %d", first, second)
		}
		gt.Do(t, e.replay(func() error { return p.run(cutensor.WithPlan(tuned)) })) // It could not be timed here.
		if p.check(); fmt.Sprint(tuned.LastChoice()) != os.Getenv("CHOICE") {
			t.Errorf("the choice is %v, and was %s", tuned.LastChoice(), os.Getenv("CHOICE"))
		}
	}
	gt.Refused(t, e.replay(func() error { return p.run(cutensor.WithPlan(jit)) }), cuda.ErrCapturing, "use the plan once beforehand")
	for _, plan := range []*cutensor.Plan{jit, tuned} {
		gt.Do(t, p.run(cutensor.WithPlan(plan)))
		p.check()
	}
	gt.Do(t, e.replay(func() error { return p.run(cutensor.WithPlan(jit)) }))
	if p.check(); !testenv.InChild(t) {
		gt.Do(t, cutensor.SavePlanCache(e.dev, plans), cutensor.SaveKernelCache(e.dev, kernels))
		testenv.RunChild(t, "CACHES="+dir, fmt.Sprint("CHOICE=", tuned.LastChoice()))
	}
}

func TestPlanCacheFormat1(t *testing.T) {
	e, path := open(t), filepath.Join(t.TempDir(), "plans")
	version := fmt.Sprint(gt.Get(libcutensor.GetVersion())(t))
	good := planCacheFor(t, e.dev, string(gt.Get(os.ReadFile("testdata/plans-1.json"))(t)))
	load := func(text string) (int, error) {
		gt.Do(t, os.WriteFile(path, []byte(text), 0o644))
		return cutensor.LoadPlanCache(e.dev, path)
	}
	for want, text := range map[string]string{
		"not a whole plan cache":          good[:len(good)/2],
		"plans is not a plan cache":       `{"nodes": []}`,
		"is not a plan cache":             strings.Replace(good, `"algorithm": 2`, `"algorithm": 9`, 1),
		"format 2, from a newer cugo":     `{"cugoPlanCache": 2, "choices": []}`,
		`on "other", and this is`:         strings.Replace(good, e.dev.Name(), "other", 1),
		"was tuned with cuTENSOR 7 on \"": strings.Replace(good, version, "7", 1),
	} {
		gt.Refused(t, gt.Err(load(text)), cuda.ErrInvalid, want)
	}
	p, plan := newProduct[float32](e), &cutensor.Plan{Algorithm: cutensor.GETT, Candidates: 5}
	n := gt.Get(load("\ufeff" + strings.ReplaceAll(good, "\n", "\r\n")))(t)
	gt.Do(t, p.run(cutensor.WithPlan(plan)))
	if p.check(); n != 1 || plan.LastChoice().Time != 12345 {
		t.Errorf("loaded %d choices, and chose %+v", n, plan.LastChoice())
	}
}

// planCacheFor makes the text of testdata/plans-1.json name the device and the library that are in use.
func planCacheFor(t *testing.T, dev *cuda.Device, text string) string {
	return strings.NewReplacer("DEVICE", dev.Name(), "20500", fmt.Sprint(gt.Get(libcutensor.GetVersion())(t))).Replace(text)
}

// A file is refused, or leaves the contraction that it speaks of right.
func FuzzPlanCache(f *testing.F) {
	f.Add(string(gt.Get(os.ReadFile("testdata/plans-1.json"))(f)))
	f.Fuzz(func(t *testing.T, text string) {
		e, path := open(t), filepath.Join(t.TempDir(), "plans")
		gt.Do(t, os.WriteFile(path, []byte(planCacheFor(t, e.dev, text)), 0o644))
		if _, err := cutensor.LoadPlanCache(e.dev, path); err != nil {
			gt.Refused(t, err, cuda.ErrInvalid, path)
			return
		}
		p := newProduct[float32](e)
		gt.Do(t, p.run(cutensor.WithPlan(&cutensor.Plan{Algorithm: cutensor.GETT, Candidates: 5})))
		p.check()
	})
}

func TestBadCacheFiles(t *testing.T) {
	e, dir := open(t), t.TempDir()
	path := filepath.Join(dir, "cache")
	gt.Do(t, cutensor.SaveKernelCache(e.dev, path), cutensor.LoadKernelCache(e.dev, path), os.WriteFile(path, []byte(strings.Repeat("hello world", 50)), 0o644))
	testenv.WantError(t, cutensor.LoadKernelCache(e.dev, path), path, "not a whole kernel cache", "CUTENSOR_STATUS")
	gt.Refused(t, cutensor.LoadKernelCache(e.dev, path+"s"), fs.ErrNotExist, "caches")
	gt.Refused(t, gt.Err(cutensor.LoadPlanCache(e.dev, path+"s")), fs.ErrNotExist, "caches")
	gt.Refused(t, gt.Err(cutensor.LoadPlanCache(e.dev, "/dev/zero")), cuda.ErrInvalid, "64 MiB")
	gt.Refused(t, cutensor.LoadKernelCache(e.dev, dir), cuda.ErrInvalid, "is a folder")
	gt.Refused(t, cutensor.SavePlanCache(e.dev, filepath.Join(dir, "no", "cache")), fs.ErrNotExist, "no/cache")
	gt.Refused(t, cutensor.SavePlanCache(e.dev, ""), cuda.ErrInvalid)
	gt.Refused(t, cutensor.SaveKernelCache(nil, path), cuda.ErrInvalid, "device")

	before := gt.Get(os.ReadFile(path))(t)
	gt.Replace(t, &ffi.CUTENSOR, "cutensorWriteKernelCacheToFile", func(_ libcutensor.Handle, path *byte) error {
		return cmp.Or(os.WriteFile(ffi.GoString(path), []byte("half"), 0o644), error(cutensor.StatusIOError))
	})
	gt.Refused(t, cutensor.SaveKernelCache(e.dev, path), cutensor.StatusIOError, path)
	if after := gt.Get(os.ReadFile(path))(t); string(after) != string(before) || len(gt.Get(os.ReadDir(dir))(t)) != 1 {
		t.Errorf("a failed save left %q, or another file", after)
	}
}
