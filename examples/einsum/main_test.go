package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func einsumCommand(args ...string) (string, error) {
	var out strings.Builder
	j, err := parseArgs(args, &out)
	if err == nil {
		err = j.run(&out, io.Discard)
	}
	return out.String(), err
}

func TestResultsAreNumPysFiles(t *testing.T) {
	gt.Open(t)
	out := filepath.Join(t.TempDir(), "out.npy")
	t.Chdir("testdata")
	for command, want := range map[string]string{
		"ijk,kl->lij a.npy b.npy":                            "want-c8.npy",
		"ijk,kl->lij a-fortran-big.npy b.npy -engine cuBLAS": "want-c8.npy",
		"ijk,kl->lij a-half.npy b.npy":                       "want-c8.npy",
		"ijk,kl->lij a-int.npy b.npy":                        "want-c16.npy",
		"ijk,kl->lij a-version-3.npy b.npy":                  "want-c16.npy",
		"ijk->k a-half.npy":                                  "want-f2.npy",
		"ijk,j-> a.npy mask.npy":                             "want-f8.npy",
		"ijk a-fortran-big.npy":                              "a.npy",
	} {
		gt.Get(einsumCommand(append(strings.Fields(command), "-o", out)...))(t)
		if got := gt.Get(os.ReadFile(out))(t); !bytes.Equal(got, gt.Get(os.ReadFile(want))(t)) {
			t.Errorf("%s wrote %q, not %s", command, got, want)
		}
	}
	text := gt.Get(einsumCommand("-plan", "ijk->i", "a.npy"))(t)
	if !strings.Contains(text, "24 operations") || !strings.HasSuffix(text, "float32(2)\n[-18 126]\n") {
		t.Errorf("printed %q", text)
	}
}

func TestBadInput(t *testing.T) {
	gt.Open(t)
	good := string(gt.Get(os.ReadFile("testdata/a.npy"))(t))
	t.Chdir(t.TempDir())
	gt.Do(t, os.WriteFile("out.npy", []byte("kept"), 0o644))
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(good) }
	for want, file := range map[string]string{
		"in.npy: npy.ReadHeader: it is not a .npy file": "1,2\n3,4\n",
		"takes 96 bytes, and only 95":                   good[:len(good)-1],
		"more bytes after its array":                    good + good,
		"it holds strings":                              edit("<f4", "<U1"),
		"integer beyond":                                edit("<f4", "<u8", "3, 4", "3, 2"),
		`operand 0 ("ijk", shape (6, 4)) n`:             edit("2, 3", "   6"),
	} {
		gt.Do(t, os.WriteFile("in.npy", []byte(file), 0o644))
		testenv.WantError(t, gt.Err(einsumCommand("-o", "out.npy", "ijk", "in.npy")), want)
	}
	gt.Do(t, os.WriteFile("in.npy", []byte(good), 0o644))
	testenv.WantError(t, gt.Err(einsumCommand("ijk", "in.npy", "-o", "no/out.npy")), "writing no/out.npy")
	testenv.WantError(t, gt.Err(einsumCommand("ijk", "missing.npy")), "missing.npy")
	testenv.WantError(t, gt.Err(einsumCommand("-engine", "x", "ijk", "in.npy")), "not auto, cutensor or cublas")
	testenv.WantError(t, gt.Err(einsumCommand("ijk")), "too few")
	if kept := gt.Get(os.ReadFile("out.npy"))(t); string(kept) != "kept" || len(gt.Get(os.ReadDir("."))(t)) != 2 {
		t.Errorf("a failure left %q, or another file", kept)
	}
}
