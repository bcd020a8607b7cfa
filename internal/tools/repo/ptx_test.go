package repo

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/ptx"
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

// flatten returns a block's labels and instructions, with those of the blocks within it.
func flatten(b *ptx.Block) (code []ptx.Stmt) {
	for _, s := range b.Stmts {
		if inner, ok := s.(*ptx.Block); ok {
			code = append(code, flatten(inner)...)
		} else {
			code = append(code, s)
		}
	}
	return code
}

// beforeWait returns an instruction that touches memory or returns, and that a thread can reach without having waited.
func beforeWait(kernel *ptx.Func) *ptx.Instr {
	code, labels := flatten(kernel.Body), map[string]int{}
	for i, s := range code {
		if label, ok := s.(*ptx.Label); ok {
			labels[label.Name] = i
		}
	}
	seen := map[int]bool{}
	for todo := []int{0}; len(todo) > 0; todo = todo[1:] {
		for i := todo[0]; !seen[i]; i++ {
			seen[i] = true
			in, ok := code[i].(*ptx.Instr)
			if !ok {
				continue
			}
			addresses := slices.ContainsFunc(in.Args, func(o ptx.Operand) bool { return o.Kind == ptx.Address })
			if addresses && !slices.Contains(in.Mods, "param") || slices.Contains([]string{"ret", "exit", "call"}, in.Opcode) {
				return in
			}
			if in.Opcode == "bra" {
				todo = append(todo, labels[in.Args[0].Name])
			}
			if in.Guard == nil && (in.Opcode == "bra" || in.Opcode == "griddepcontrol" && in.Mods[0] == "wait") {
				break
			}
		}
	}
	return nil
}

// A programmatic edge into a kernel that does anything before its wait would be a race, but for the loads that are marked as safe.
func TestEveryEarlyFormWaitsBeforeItDoesAnything(t *testing.T) {
	forms, settled := 0, regexp.MustCompile(regexp.QuoteMeta(abi.Settled)+`(ld|prefetch)\.[^;]*;`)
	eachPTX(t, func(path string, text []byte, fromGo bool) {
		if !fromGo || testing.Short() && len(text) > 100<<10 {
			return
		}
		for _, f := range ptx.Outline(string(text)).Funcs {
			if form := abi.EarlyForm(text, f.Name); form != nil {
				m, err := ptx.Parse(settled.ReplaceAllString(string(form), ""))
				if forms++; err != nil {
					t.Fatalf("%s: %s: %v", path, f.Name, err)
				}
				if in := beforeWait(m.Funcs[len(m.Funcs)-1]); in != nil {
					t.Errorf("%s: %s reaches %s before its wait", path, f.Name, in.Opcode)
				}
			}
		}
	})
	if forms < 50 {
		t.Errorf("there are only %d early forms", forms)
	}
}
