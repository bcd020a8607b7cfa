package repo

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// eachPTX calls test for each PTX file that is compiled from CUDA C++ or from Go. fromGo says which.
func eachPTX(t *testing.T, test func(path string, text []byte, fromGo bool)) {
	count := map[bool]int{}
	err := filepath.WalkDir("../../..", func(path string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".ptx" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		manifest, err := abi.Read(text)
		if _, noSource := os.Stat(strings.TrimSuffix(path, ".ptx") + ".cu"); manifest != nil || noSource == nil {
			count[manifest != nil]++
			test(path, text, manifest != nil)
		}
		return err
	})
	if err != nil || len(count) != 2 {
		t.Errorf("found %d files from Go and %d from C++: %v", count[true], count[false], err)
	}
}

var ptxVersion = regexp.MustCompile(`(?m)^\.version (\d\.\d)\b`)

// A driver refuses PTX from a compiler newer than itself. The oldest is for CUDA 12.4, and takes PTX 8.4.
func TestOurPTXSuitsTheOldestDriver(t *testing.T) {
	eachPTX(t, func(path string, text []byte, fromGo bool) {
		if !fromGo && !bytes.Contains(text, []byte("\n.version 8.4\n")) {
			t.Errorf("%s is not from NVRTC 12.4: run scripts/generate.sh", path)
		} else if m := ptxVersion.FindSubmatch(text); m == nil || string(m[1]) > "8.4" {
			t.Errorf("%s needs a newer driver than that of CUDA 12.4", path)
		}
	})
}

var ptxTarget = regexp.MustCompile(`(?m)^\.target sm_(\d+)`)

// NVIDIA's assembler is the one that the driver has, so what it accepts a GPU can load.
func TestPtxasAcceptsOurGoKernels(t *testing.T) {
	sdk := os.Getenv("CUGO_SDK")
	if sdk == "" || testing.Short() {
		t.Skip("needs ptxas and some time: set CUGO_SDK (see scripts/sdk.sh), and leave out -short")
	}
	eachPTX(t, func(path string, text []byte, fromGo bool) {
		if !fromGo {
			return
		}
		own, _ := strconv.Atoi(string(ptxTarget.FindSubmatch(text)[1]))
		const oldest = 75 // that this ptxas writes code for
		for arch := range map[int]bool{max(own, oldest): true, max(own, 90): true} {
			t.Run(strings.TrimPrefix(path, "../../../")+"/sm_"+strconv.Itoa(arch), func(t *testing.T) {
				t.Parallel()
				run(t, ".", filepath.Join(sdk, "bin/ptxas"), "--warning-as-error", "-arch=sm_"+strconv.Itoa(arch), "-o", filepath.Join(t.TempDir(), "out.cubin"), path)
			})
		}
	})
}
